// Connections of local clients. One that is slow, silent or sends junk harms only itself.
#pragma once

#include <deque>
#include <set>
#include <unordered_map>

#include "node/core/node.hpp"
#include "node/server/client_socket.hpp"
#include "node/server/log.hpp"
#include "node/server/requesters.hpp"

namespace raa::server {

class Clients {
public:
    // `reserved` descriptors are left for the rest of the node, so that clients cannot cut it off from its
    // peers.
    Clients(const ClientSocket& socket, std::size_t reserved, Node& node, Poller& poller, Log& log);
    Clients(const Clients&) = delete;
    Clients& operator=(const Clients&) = delete;
    ~Clients();

    // One write for each client, whatever the number of its replies.
    void send(const std::vector<Outbox::Reply>& replies);

    void run_due();
    [[nodiscard]] Instant next_due() const;

private:
    struct Connection {
        Descriptor socket;
        Instant since;
        std::string input;    // read, and not handled yet
        std::string sending;  // what the kernel has not taken yet; it may start inside a message
        std::string queued;   // whole messages, to follow
        bool spoke{};
        bool unfinished{};  // its input was too much for one turn
        bool blocked{};     // we wait for room to write
        bool evicted{};     // we wait only for its end
    };

    void listen();
    void accept();
    bool make_room(Instant now);
    void admit(ClientId id, Requester who);
    void on_ready(ClientId id);
    void handle(ClientId id, Connection& client, std::string_view bytes);
    void enqueue(ClientId id, Connection& client, const call::Reply& reply);
    void write(Connection& client);
    void evict(ClientId id, Connection& client, call::Error error, const std::string& why);
    void close(ClientId id);

    const ClientSocket* socket_;
    std::size_t reserved_;
    Node* node_;
    Poller* poller_;
    Log* log_;
    std::unordered_map<ClientId, Connection> connections_;
    std::set<ClientId> mute_;  // have sent no whole message yet, and so hold nothing
    std::deque<ClientId> unfinished_;
    std::vector<ClientId> evicted_;  // to tell the node of, when we are not reading its outbox
    std::vector<Connection*> to_write_;
    std::uint64_t accepted_{};
    std::size_t unsent_bytes_{};  // for all together
    Instant listen_again_at_ = never;
    Requesters requesters_;
};

}  // namespace raa::server
