// --http, in the event loop: gives the node the calls that the gateway's thread has read, and sends the
// replies back. Keys take turns, so one that floods the node delays only itself.
#pragma once

#include "node/core/node.hpp"
#include "node/server/http/gateway.hpp"
#include "node/server/http/options.hpp"
#include "node/server/watched_files.hpp"

namespace raa::server {

class HttpClients {
public:
    HttpClients(const HttpOptions& options, const net::ClientList& clients, Node& node, Poller& poller,
                Log& log);

    void set_list(net::ClientList list);
    void send(std::vector<Outbox::Reply>& replies);  // it takes those for its own clients
    void run_due();
    [[nodiscard]] Instant next_due() const { return unread_.empty() ? never : at_once; }
    void check_files();  // call it now and then

private:
    void serve(const Gateway::ToLoop& mail);

    Node& node_;
    FairQueue<std::string, Gateway::ToLoop> unread_;  // by the key's name
    std::optional<WatchedFiles> certificate_files_;
    std::optional<Gateway> gateway_;
};

}  // namespace raa::server
