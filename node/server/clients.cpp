#include "node/server/clients.hpp"

#include <fmt/format.h>
#include <sys/socket.h>

#include "common/clock/host.hpp"
#include "common/codec/codec.hpp"

namespace raa::server {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t read_bytes = 16 * limits::kib;
constexpr int calls_at_a_time = 8;
constexpr std::size_t most_unsent = limits::message_bytes + limits::mib;
constexpr std::size_t most_unsent_in_all = 64 * limits::mib;
constexpr std::size_t small_buffer = 16 * limits::kib;
constexpr Duration time_to_say_hello = 1s;  // it counts only while the node is full
constexpr Duration pause_after_failed_accept = 100ms;

std::size_t room_for_clients(std::size_t reserved) {
    const std::size_t descriptors = descriptor_limit();
    return std::min(descriptors - std::min(reserved, descriptors * 3 / 4), limits::clients);
}

// Empties a buffer, and frees it if one large message made it grow.
void reset(std::string& buffer) {
    buffer.clear();
    if (buffer.capacity() > small_buffer) buffer.shrink_to_fit();
}

std::string unread(std::size_t bytes) {
    return fmt::format("{} bytes of replies are unread, which is past the limit; read them sooner", bytes);
}

}  // namespace

Clients::Clients(ClientSocket& socket, std::size_t reserved, Node& node, Poller& poller, Log& log)
    : socket_{&socket}, reserved_{reserved}, node_{&node}, poller_{&poller}, log_{&log}, requesters_{poller} {
    listen();
}

void Clients::listen() {
    listen_again_at_ = never;
    socket_->watch([this] { accept(); });
}

void Clients::run_due() {
    serve(fresh_);
    serve(backlogged_);
    for (const ClientId id : evicted_) {
        if (connections_.contains(id)) node_->evicted(host_now(), id);
    }
    evicted_.clear();
    if (listen_again_at_ != never && host_instant() >= listen_again_at_) listen();
}

Instant Clients::next_due() const {
    return fresh_.empty() && backlogged_.empty() && evicted_.empty() ? listen_again_at_ : at_once;
}

void Clients::accept() {
    Descriptor socket = socket_->accept();
    if (!socket) {
        if (errno == EAGAIN || errno == ECONNABORTED) return;
        log_->complain("accept", fmt::format("cannot accept a client: {}; raise `ulimit -n`", error_text()));
        // The socket stays readable, so watching it would spin.
        socket_->pause();
        listen_again_at_ = host_instant() + pause_after_failed_accept;
        return;
    }
    const Instant now = host_instant();
    if (!make_room(now)) {
        const std::string why =
            fmt::format("the node has its limit of {} clients; {}", connections_.size(),
                        connections_.size() < limits::clients ? "raise its `ulimit -n`"
                                                              : "try again when some have ended");
        log_->complain("full", "refused a client: " + why);
        std::string refusal;
        codec::append(refusal, call::Reply{call::Failed{0, call::Error::limit, why}});
        ::send(socket.get(), refusal.data(), refusal.size(), MSG_NOSIGNAL);
        return;
    }
    const ClientId id{++accepted_};
    ucred peer{.uid = static_cast<uid_t>(-1)};
    socklen_t size = sizeof peer;
    getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
    connections_.emplace(id, Connection{id, std::move(socket), now});
    requesters_.identify(peer,
                         [this, id, user = peer.uid](Requester who) { admit(id, std::move(who), user); });
}

bool Clients::make_room(Instant now) {
    if (connections_.size() < room_for_clients(reserved_)) return true;
    if (mute_.empty() || now - connections_.at(*mute_.begin()).since < time_to_say_hello) return false;
    close(*mute_.begin());
    return true;
}

void Clients::admit(ClientId id, Requester who, uid_t user) {
    try {
        poller_->watch(connections_.at(id).socket.get(), [this, id] { on_ready(id); });
    } catch (const Failure& failure) {
        log_->complain("accept", failure.what());
        connections_.erase(id);
        return;
    }
    mute_.insert(id);
    node_->connected(host_now(), id, std::move(who), {.privileged = user == 0 || user == geteuid()});
}

void Clients::on_ready(ClientId id) {
    Connection& client = connections_.at(id);
    if (client.blocked) write(client);
    if (client.unfinished) return;

    std::array<char, read_bytes> bytes;
    const ssize_t count = recv(client.socket.get(), bytes.data(), bytes.size(), 0);
    // Only this shows that the client has stopped. After any other trouble it may still be inside.
    if (count == 0 || (count < 0 && errno == ECONNRESET)) return close(id);
    if (count < 0 || client.evicted) return;
    client.input.append(bytes.data(), static_cast<std::size_t>(count));
    client.unfinished = true;
    fresh_.push_back(id);
}

void Clients::serve(std::deque<ClientId>& queue) {
    for (Instant end = never; !queue.empty();) {
        const Now now = host_now();
        if (now.steady >= end) return;
        end = std::min(end, now.steady + longest_turn);
        const ClientId id = queue.front();
        queue.pop_front();
        const auto found = connections_.find(id);
        if (found == connections_.end()) continue;
        Connection& client = found->second;
        for (int calls = 0; calls < calls_at_a_time && client.unfinished; ++calls) {
            client.unfinished = !client.evicted && handle_call(calls == 0 ? now : host_now(), client);
        }
        if (client.unfinished) {
            backlogged_.push_back(id);
        } else {
            client.input.erase(0, std::exchange(client.handled, 0));
        }
    }
}

// True if there may be another.
bool Clients::handle_call(Now now, Connection& client) {
    std::string_view bytes = std::string_view{client.input}.substr(client.handled);
    try {
        const std::optional<call::Request> request = codec::take_request(bytes);
        if (!request) return false;
        client.handled = client.input.size() - bytes.size();
        if (!std::exchange(client.spoke, true)) mute_.erase(client.id);
        node_->receive(now, client.id, *request);
        return !bytes.empty();
    } catch (const codec::Malformed& malformed) {
        evict(client, call::Error::invalid,
              fmt::format("that is no message of raa's client protocol: {}", malformed.what()));
        write(client);
        return false;
    }
}

void Clients::send(const std::vector<Outbox::Reply>& replies) {
    for (const auto& [id, reply] : replies) {
        const auto found = connections_.find(id);
        if (found == connections_.end() || found->second.evicted) continue;
        Connection& client = found->second;
        if (client.queued.empty() && !client.blocked) to_write_.push_back(&client);
        enqueue(client, reply);
    }
    for (Connection* client : to_write_) write(*client);
    to_write_.clear();
    while (unsent_bytes_ > most_unsent_in_all) shed_unread();
}

// The client that leaves the most unread pays, and not whichever was answered last. Its message is cut short,
// so it cannot be told why.
void Clients::shed_unread() {
    auto& [id, client] =
        *std::ranges::max_element(connections_, {}, [](const auto& entry) { return entry.second.unsent(); });
    log_->complain(name_of(call::Error::limit), "gave up on a client: " + unread(client.unsent()));
    unsent_bytes_ -= client.unsent();
    reset(client.sending);
    reset(client.queued);
    shutdown(client.socket.get(), SHUT_WR);
    write(client);
    client.evicted = true;
    evicted_.push_back(id);
}

void Clients::enqueue(Connection& client, const call::Reply& reply) {
    unsent_bytes_ -= client.queued.size();
    codec::append(client.queued, reply);
    unsent_bytes_ += client.queued.size();

    const std::size_t unsent = client.unsent();
    if (const auto* failed = std::get_if<call::Failed>(&reply); failed != nullptr && failed->id == 0) {
        client.evicted = true;
    } else if (unsent > most_unsent) {
        unsent_bytes_ -= client.queued.size();
        reset(client.queued);
        evict(client, call::Error::limit, unread(unsent));
    }
}

void Clients::write(Connection& client) {
    while (!client.sending.empty() || !client.queued.empty()) {
        if (client.sending.empty()) client.sending.swap(client.queued);
        const ssize_t count =
            ::send(client.socket.get(), client.sending.data(), client.sending.size(), MSG_NOSIGNAL);
        if (count < 0 && errno == EAGAIN) break;
        // Nothing may follow a gap. Whether the client has stopped, reading will show.
        if (count < 0) shutdown(client.socket.get(), SHUT_WR);
        const std::size_t done = count < 0 ? client.sending.size() : static_cast<std::size_t>(count);
        unsent_bytes_ -= done;
        client.sending.erase(0, done);
        if (client.sending.empty()) reset(client.sending);
    }
    if (const bool blocked = !client.sending.empty(); blocked != client.blocked) {
        client.blocked = blocked;
        poller_->also_for_writing(client.socket.get(), blocked);
        node_->set_congested(client.id, blocked);
    }
}

void Clients::evict(Connection& client, call::Error error, const std::string& why) {
    log_->complain(name_of(error), "gave up on a client: " + why);
    reset(client.input);
    client.handled = 0;
    enqueue(client, call::Failed{0, error, why});
    evicted_.push_back(client.id);
}

void Clients::close(ClientId id) {
    const Connection& client = connections_.at(id);
    unsent_bytes_ -= client.unsent();
    poller_->forget(client.socket.get());
    connections_.erase(id);
    mute_.erase(id);
    node_->disconnected(host_now(), id);
}

}  // namespace raa::server
