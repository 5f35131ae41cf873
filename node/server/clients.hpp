// Connections of local clients. One that is slow, silent or sends junk harms only itself.
//
// Each turn of the loop first serves the clients that have just spoken, a few calls each, and then those with
// more to say, round-robin. So a renewal does not wait behind other clients' floods.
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
    Clients(ClientSocket& socket, std::size_t reserved, Node& node, Poller& poller, Log& log);

    // One write for each client, whatever the number of its replies.
    void send(const std::vector<Outbox::Reply>& replies);
    [[nodiscard]] bool has(ClientId id) const { return connections_.contains(id); }

    void reserve(std::size_t descriptors) { reserved_ = descriptors; }
    void run_due();
    [[nodiscard]] Instant next_due() const;

private:
    struct Connection {
        ClientId id{};
        Descriptor socket;
        Instant since;
        std::string input;      // read; the client is in `fresh_` or `backlogged_` while `unfinished`
        std::size_t handled{};  // of the input
        std::string sending;    // what the kernel has not taken yet; it may start inside a message
        std::string queued;     // whole messages, to follow
        bool spoke{};
        bool unfinished{};  // its input may hold another call, so we read no more
        bool blocked{};     // we wait for room to write
        bool evicted{};     // we wait only for its end

        [[nodiscard]] std::size_t unsent() const { return sending.size() + queued.size(); }
    };

    void listen();
    void accept();
    bool make_room(Instant now);
    void admit(ClientId id, Requester who, uid_t user);
    void on_ready(ClientId id);
    void serve(std::deque<ClientId>& queue);
    bool handle_call(Now now, Connection& client);
    void enqueue(Connection& client, const call::Reply& reply);
    void write(Connection& client);
    void shed_unread();
    void evict(Connection& client, call::Error error, const std::string& why);
    void close(ClientId id);

    ClientSocket* socket_;
    std::size_t reserved_;
    Node* node_;
    Poller* poller_;
    Log* log_;
    std::unordered_map<ClientId, Connection> connections_;
    std::set<ClientId> mute_;  // have sent no whole message yet, and so hold nothing
    std::deque<ClientId> fresh_;
    std::deque<ClientId> backlogged_;
    std::vector<ClientId> evicted_;  // to tell the node of, when we are not reading its outbox
    std::vector<Connection*> to_write_;
    std::uint64_t accepted_{};
    std::size_t unsent_bytes_{};  // for all together
    Instant listen_again_at_ = never;
    Requesters requesters_;
};

}  // namespace raa::server
