#include "node/server/remote_clients.hpp"

#include <fmt/format.h>

#include "common/codec/codec.hpp"
#include "common/text/text.hpp"

namespace raa::server {
namespace {

constexpr std::size_t longest_frame = 2 * limits::request_bytes;
constexpr std::size_t frame_overhead = 64;  // so that empty frames count too
constexpr std::size_t most_unread_of_a_key = 8 * limits::mib;
constexpr std::size_t most_unsent_to_a_key = 2 * limits::message_bytes;
constexpr Duration between_writes = std::chrono::milliseconds{2};

// Half of the descriptors, so that peers and local clients can still connect.
std::size_t room_for_remote_clients() {
    return std::min(descriptor_limit() / 2, limits::remote_clients);
}

constexpr std::string_view key_taken_out =
    "the key has been taken out of the node's --clients file, or changed there";

}  // namespace

void RemoteClients::set_list(net::ClientList list) {
    std::vector<ClientId> changed;
    for (const auto& [id, client] : connections_) {
        const auto found = list.find(client.key);
        if (found == list.end() || found->second != list_.at(client.key)) changed.push_back(id);
    }
    for (const ClientId id : changed) {
        refuse(connections_.at(id).route, call::Error::denied, std::string{key_taken_out});
        close(id);
    }
    list_ = std::move(list);
    log_->info(
        fmt::format("admits remote clients with {} key{}", list_.size(), list_.size() == 1 ? "" : "s"));
}

void RemoteClients::receive(std::string_view key, const net::Message& message) {
    const auto listed = list_.find(key);
    if (listed == list_.end()) return refuse(message.route, call::Error::denied, std::string{key_taken_out});
    const auto known = by_route_.find(message.route);
    std::optional<ClientId> id;
    if (known != by_route_.end()) id = known->second;
    // A caller can choose its route, and so take over that of a connection that has ended.
    if (id && connections_.at(*id).key != key) close(*std::exchange(id, std::nullopt));
    if (!id) id = accept(message.route, key, listed->second);
    if (!id) return;

    Connection& client = connections_.at(*id);
    client.heard = host_instant();
    if (message.extra_frames || message.body.size() > longest_frame) {
        return evict(
            *id, call::Error::invalid,
            fmt::format("a message has one frame, of at most {} bytes; send less at a time", longest_frame));
    }
    std::size_t& unread = usage_.at(client.name).unread;
    if (unread > most_unread_of_a_key) {
        return evict(
            *id, call::Error::limit,
            fmt::format("the clients with the key {} send faster than the node can serve them; send less",
                        quote(client.name)));
    }
    unread += message.body.size() + frame_overhead;
    unread_.push(client.name, {*id, std::string{message.body}});
}

std::optional<ClientId> RemoteClients::accept(std::string_view route, std::string_view key,
                                              const net::Admitted& client) {
    Usage& usage = usage_[client.name];
    const std::size_t room = room_for_remote_clients();
    if (const bool alone = usage.connections >= room / 2; alone || connections_.size() >= room) {
        const std::string why = fmt::format(
            "the node has its limit of {} {}; {}", alone ? usage.connections : connections_.size(),
            alone ? "clients with the key " + quote(client.name) : "remote clients",
            room < limits::remote_clients ? "raise its `ulimit -n`" : "try again when some have ended");
        log_->complain("remote full", "refused a client: " + why);
        refuse(route, call::Error::limit, why);
        return std::nullopt;
    }
    ++usage.connections;
    const ClientId id{++accepted_};
    connections_.emplace(id, Connection{std::string{route}, std::string{key}, client.name});
    by_route_.emplace(route, id);
    node_->connected(host_now(), id,
                     {.host = router_->socket().sender(), .user = client.name, .remote = true},
                     origin_of_key(client));
    return id;
}

void RemoteClients::run_due() {
    if (next_due() == never) return;
    for (const ClientId id : std::exchange(gone_, {})) {
        if (connections_.contains(id)) close(id);
    }
    for (const Instant end = unread_.empty() ? at_once : host_instant() + longest_turn;
         !unread_.empty() && host_instant() < end;) {
        const auto [name, frame] = unread_.pop();
        serve(name, frame);
    }
    if (blocked_.empty() || host_instant() < write_again_at_) return;
    write_again_at_ = host_instant() + between_writes;
    std::erase_if(blocked_, [this](ClientId id) {
        Connection& client = connections_.at(id);
        if (!write(client)) gone_.insert(id);
        if (client.unsent.empty()) node_->set_congested(id, false);
        return client.unsent.empty();
    });
}

Instant RemoteClients::next_due() const {
    if (!unread_.empty() || !gone_.empty()) return at_once;
    return blocked_.empty() ? never : write_again_at_;
}

void RemoteClients::serve(const std::string& name, const Frame& frame) {
    usage_.at(name).unread -= frame.bytes.size() + frame_overhead;
    if (!connections_.contains(frame.from)) return;
    if (frame.bytes.empty()) {
        router_->socket().reply(connections_.at(frame.from).route, "");  // all that it sent has been seen
        return close(frame.from);
    }
    try {
        for (std::string_view rest = frame.bytes; !rest.empty();) {
            const std::optional<call::Request> request = codec::take_request(rest);
            if (!request) throw codec::Malformed{"the frame ends inside a message"};
            node_->receive(host_now(), frame.from, *request);
        }
    } catch (const codec::Malformed& malformed) {
        evict(frame.from, call::Error::invalid,
              fmt::format("that is no message of raa's client protocol: {}", malformed.what()));
    }
}

void RemoteClients::send(const std::vector<Outbox::Reply>& replies) {
    if (connections_.empty()) return;
    std::set<ClientId> answered;
    for (const auto& [id, reply] : replies) {
        const auto found = connections_.find(id);
        if (found == connections_.end()) continue;
        std::deque<Outgoing>& unsent = found->second.unsent;
        std::string bytes;
        codec::append(bytes, reply);
        usage_.at(found->second.name).unsent += bytes.size();
        if (unsent.empty() || unsent.back().frame.size() + bytes.size() > longest_frame)
            unsent.emplace_back();
        unsent.back().frame += bytes;
        if (const auto* granted = std::get_if<call::Granted>(&reply))
            unsent.back().grants.push_back(granted->id);
        answered.insert(id);
        if (const auto* failed = std::get_if<call::Failed>(&reply); failed != nullptr && failed->id == 0)
            gone_.insert(id);
    }
    for (const ClientId id : answered) {
        Connection& client = connections_.at(id);
        if (!write(client)) gone_.insert(id);
        if (client.unsent.empty()) continue;
        if (blocked_.empty()) write_again_at_ = host_instant() + between_writes;
        blocked_.insert(id);
        node_->set_congested(id, true);
        if (usage_.at(client.name).unsent <= most_unsent_to_a_key) continue;
        log_->complain("remote unread",
                       fmt::format("gave up on a client with the key {}, which leaves its replies unread",
                                   quote(client.name)));
        gone_.insert(id);
    }
}

bool RemoteClients::write(Connection& client) {
    for (; !client.unsent.empty(); client.unsent.pop_front()) {
        const net::Delivery delivery = router_->socket().reply(client.route, client.unsent.front().frame);
        if (delivery != net::Delivery::queued) return delivery == net::Delivery::full;
        usage_.at(client.name).unsent -= client.unsent.front().frame.size();
    }
    return true;
}

// By then its holds have passed their deadlines.
void RemoteClients::close_silent() {
    if (connections_.empty()) return;
    const Instant since = host_instant() - node_->settings().lease;
    for (const auto& [id, client] : connections_) {
        if (client.heard >= since) continue;
        refuse(client.route, call::Error::unavailable, "the client was silent for a lease; connect again");
        gone_.insert(id);
    }
}

void RemoteClients::refuse(std::string_view route, call::Error error, const std::string& why) {
    std::string bytes;
    codec::append(bytes, call::Reply{call::Failed{0, error, why}});
    router_->socket().reply(route, bytes);
}

void RemoteClients::evict(ClientId id, call::Error error, const std::string& why) {
    const Connection& client = connections_.at(id);
    log_->complain(name_of(error),
                   fmt::format("gave up on a client with the key {}: {}", quote(client.name), why));
    refuse(client.route, error, why);
    close(id);
}

// Its holds last to their deadlines.
void RemoteClients::close(ClientId id) {
    const Connection client = std::move(connections_.extract(id).mapped());
    by_route_.erase(client.route);
    blocked_.erase(id);
    Usage& usage = usage_.at(client.name);
    --usage.connections;
    for (const auto& [frame, grants] : client.unsent) {
        usage.unsent -= frame.size();
        // A grant that never left this process cannot have been used, so a dead waiter does not stall its
        // lock.
        for (const std::uint64_t call : grants) node_->receive(host_now(), id, call::Release{call, true});
    }
    node_->disconnected(host_now(), id);
}

}  // namespace raa::server
