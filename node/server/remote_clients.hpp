// Connections of clients on other hosts, which share the ROUTER with the peers.
//
// A frame holds whole messages of the client protocol, and an empty one closes the connection. Keys take
// turns, so one that floods the node delays only its own clients.
#pragma once

#include <deque>
#include <set>
#include <unordered_map>

#include "common/fair_queue.hpp"
#include "node/core/node.hpp"
#include "node/server/listener.hpp"

namespace raa::server {

inline Origin origin_of_key(const net::Admitted& key) {
    return {.privileged = key.role == KeyRole::admin,
            .remote = true,
            .only_watches = key.role == KeyRole::watch,
            .prefixes = key.prefixes};
}

class RemoteClients {
public:
    RemoteClients(Listener& router, Node& node, Log& log) : router_{&router}, node_{&node}, log_{&log} {}

    // A monitor's question starts with a map, and a client's with a length far below 2^24.
    static bool is_for_us(std::string_view frame) { return frame.empty() || frame.front() == '\0'; }

    // The clients of a key that has been taken out are told so. The listener closes their connections later.
    void set_list(net::ClientList list);
    [[nodiscard]] bool lists(std::string_view key) const { return list_.contains(key); }
    [[nodiscard]] bool has_prefixes(std::string_view listed_key) const {
        return list_.find(listed_key)->second.prefixes.has_value();
    }

    void receive(std::string_view key, const net::Message& message);  // the ROUTER's latest
    void send(const std::vector<Outbox::Reply>& replies);
    void run_due();
    [[nodiscard]] Instant next_due() const;
    void close_silent();  // call it now and then; ZeroMQ does not say when a connection ends

    [[nodiscard]] std::size_t size() const { return connections_.size(); }

private:
    struct Outgoing {
        std::string frame;
        std::vector<std::uint64_t> grants;  // in it
    };
    struct Connection {
        std::string route;
        std::string key;
        std::string name;
        Instant heard;
        std::deque<Outgoing> unsent;
    };
    // What the connections with one name have together.
    struct Usage {
        std::size_t connections{};
        std::size_t unread{};  // bytes
        std::size_t unsent{};
    };
    struct Frame {
        ClientId from{};
        std::string bytes;
    };

    std::optional<ClientId> accept(std::string_view route, std::string_view key, const net::Admitted& client);
    void serve(const std::string& name, const Frame& frame);
    bool write(Connection& client);  // false if the connection has gone
    void refuse(std::string_view route, call::Error error, const std::string& why);
    void evict(ClientId id, call::Error error, const std::string& why);
    void close(ClientId id);

    Listener* router_;
    Node* node_;
    Log* log_;
    net::ClientList list_;
    std::unordered_map<ClientId, Connection> connections_;
    std::map<std::string, ClientId, std::less<>> by_route_;
    std::map<std::string, Usage> usage_;
    FairQueue<std::string, Frame> unread_;  // by name
    std::set<ClientId> blocked_;            // they have frames that ZeroMQ had no room for
    std::set<ClientId> gone_;               // to tell the node of, when we are not reading its outbox
    Instant write_again_at_ = never;
    std::uint64_t accepted_ = std::uint64_t{1} << 62U;  // local connections count from 1
};

}  // namespace raa::server
