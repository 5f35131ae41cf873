#include "common/net/connections.hpp"

#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <algorithm>

#include "common/clock/host.hpp"
#include "common/error.hpp"
#include "common/limits.hpp"
#include "common/net/gatekeeper.hpp"

namespace raa::net {
namespace {

// Bytes that ZeroMQ has read and not delivered. Any connection may have a few. Those that have more share a
// budget, which has room for at least two messages of the largest size.
constexpr std::size_t bytes_of_a_handshake = 4 * limits::kib;
constexpr std::size_t few_bytes = 40 * limits::kib;
constexpr std::size_t bytes_of_one_connection = limits::message_bytes * 3 / 2;
constexpr std::size_t bytes_of_members = 8 * limits::message_bytes;
constexpr std::size_t bytes_of_others = 2 * limits::message_bytes + limits::mib;

// More than ZeroMQ and CURVE add to a frame, so that the count of undelivered bytes never drifts upwards.
constexpr std::size_t framing_bytes = 64;
// A CURVE listener sends a stranger its greeting, WELCOME and ERROR at most. READY takes it past this number.
constexpr std::uint64_t bytes_sent_to_a_stranger = 256;

// ZeroMQ keeps about 100 bytes for each byte of a topic. A monitor subscribes to two topics of one byte.
constexpr std::size_t subscription_bytes = 256;

constexpr std::size_t most_silent = 1024;
constexpr std::size_t last_descriptors = 8;
constexpr Duration time_for_last_answer = std::chrono::milliseconds{250};

constexpr std::string_view no_descriptors = "the node is almost out of descriptors; raise its `ulimit -n`";
constexpr std::string_view too_many_silent =
    "too many connections have not finished their handshake or said anything; see what is connecting";
constexpr std::string_view too_many_keyed = "too many connections have a client's key; see what opens them";
constexpr std::string_view revoked =
    "its key may have been taken out of the --clients file, or changed there";
constexpr std::string_view too_many_bytes =
    "too much of what it sent is unfinished or unread; see what is sending to this port";
constexpr std::string_view too_many_topics = "it subscribes to too much; a monitor needs only two topics";

std::size_t room_for_silent() {
    return std::min(most_silent, descriptor_limit() / 4);
}

// It is 0 for anything but a socket.
std::uint64_t cookie_of(int descriptor) {
    std::uint64_t cookie = 0;
    socklen_t size = sizeof cookie;
    getsockopt(descriptor, SOL_SOCKET, SO_COOKIE, &cookie, &size);
    return cookie;
}

bool is_accepted_on(int descriptor, std::uint16_t port) {
    sockaddr_in6 address{};  // the port is in the same place in both families
    socklen_t size = sizeof address;
    return getsockname(descriptor, reinterpret_cast<sockaddr*>(&address), &size) == 0 &&
           address.sin6_family != AF_UNIX && ntohs(address.sin6_port) == port;
}

}  // namespace

Connections::Connections(Setup setup)
    : setup_{setup}, filler_{eventfd(0, EFD_CLOEXEC)}, copy_{fcntl(filler_.get(), F_DUPFD_CLOEXEC, 0)} {
    if (!copy_) throw Failure{ExitCode::io, "cannot listen: " + error_text() + "; raise `ulimit -n`"};
}

// ZeroMQ's thread may have closed the descriptor since it told of it, and the number may now be anything's.
// An event and a message come by different queues, so either may be the first news of a connection.
Connections::Connection* Connections::find_or_add(int descriptor) {
    const std::uint64_t cookie = cookie_of(descriptor);
    const auto known = by_descriptor_.find(descriptor);
    if (known != by_descriptor_.end() && known->second.cookie == cookie) return &known->second;
    if (!is_accepted_on(descriptor, setup_.port) || cookie_of(descriptor) != cookie) return nullptr;
    return &(by_descriptor_[descriptor] = {descriptor, cookie, host_instant(), times_emptied_});
}

void Connections::accepted(int descriptor) {
    Connection* connection = find_or_add(descriptor);
    if (connection == nullptr) return;
    connection->ended = false;  // the end that we heard of was that of the number's last user
    ++accepted_since_check_;
    // With no descriptor left, ZeroMQ's accept would spin.
    if (static_cast<std::size_t>(descriptor) + last_descriptors >= descriptor_limit())
        hang_up(*connection, no_descriptors);
}

void Connections::ended(int descriptor) {
    if (const auto known = by_descriptor_.find(descriptor); known != by_descriptor_.end())
        known->second.ended = true;
}

bool Connections::knows(int descriptor, std::string_view route) const {
    const auto known = by_descriptor_.find(descriptor);
    return !setup_.publisher && known != by_descriptor_.end() && known->second.route == route;
}

void Connections::identify(int descriptor, std::string_view route, std::optional<std::string_view> key) {
    Connection* connection = find_or_add(descriptor);
    if (connection == nullptr) return;
    // Until the socket has been emptied, a message may be from the number's last user. If that one's key was
    // revoked, this connection must not be closed in its place.
    const bool may_be_stale = !setup_.publisher && connection->times_emptied == times_emptied_;
    if (may_be_stale && key && !setup_.gatekeeper->admits(*key, setup_.publisher)) return;
    if (!std::exchange(connection->spoke, true)) connection->close_at = never;
    connection->route = route;
    connection->key = key;
}

void Connections::delivered(int descriptor, std::size_t frames, std::size_t bytes) {
    const auto known = by_descriptor_.find(descriptor);
    if (known == by_descriptor_.end()) return;
    Connection& connection = known->second;
    connection.delivered += bytes + frames * framing_bytes;
    if (!setup_.publisher) return;
    connection.subscriptions += bytes + frames;
    if (connection.subscriptions > subscription_bytes) hang_up(connection, too_many_topics);
}

bool Connections::needs_check() const {
    return accepted_since_check_ > std::min(size() / 16, room_for_silent() / 4);
}

std::set<std::string_view> Connections::check() {
    accepted_since_check_ = 0;
    std::erase_if(by_descriptor_,
                  [](const auto& it) { return it.second.ended && cookie_of(it.first) != it.second.cookie; });
    OldestFirst all;
    for (auto& [descriptor, connection] : by_descriptor_) {
        if (!connection.ended) all.push_back(&connection);
    }
    std::ranges::sort(all, {}, &Connection::since);

    const Instant now = host_instant();
    if (setup_.gatekeeper != nullptr) shut_out_revoked(all, now);
    limit_numbers(all, now);
    limit_bytes(all);
    return std::exchange(reasons_, {});
}

// The gatekeeper is asked only during a handshake, so a connection outlives its key unless we close it.
void Connections::shut_out_revoked(const OldestFirst& all, Instant now) {
    const std::uint64_t revocations = setup_.gatekeeper->revocations();
    const bool news = std::exchange(revocations_, revocations) != revocations;
    for (Connection* connection : all) {
        Instant& close_at = connection->close_at;
        if (connection->key && !setup_.gatekeeper->admits(*connection->key, setup_.publisher))
            close_at = std::min(close_at, setup_.publisher ? now : now + time_for_last_answer);
        // Only a message shows which key a connection has.
        if (news && !connection->spoke)
            close_at = std::min(close_at, std::max(now, connection->since + setup_.time_to_speak));
        if (now >= close_at) hang_up(*connection, revoked);
    }
}

// The oldest silent connections give way, so that strangers who sit idle cannot keep a member out.
void Connections::limit_numbers(const OldestFirst& all, Instant now) {
    const std::size_t room = room_for_silent();
    // An eighth more than the node serves, so that a client past that limit can be told why it is refused.
    const std::size_t room_for_keyed = std::min(limits::remote_clients, descriptor_limit() / 2) * 9 / 8;
    auto silent = static_cast<std::size_t>(std::ranges::count(all, false, &Connection::spoke));
    std::size_t keyed = 0;
    std::unordered_map<std::string_view, std::size_t> of_key;
    for (Connection* connection : all) {
        if (connection->key && (++of_key[*connection->key] > room_for_keyed / 2 || ++keyed > room_for_keyed))
            hang_up(*connection, too_many_keyed);
        if (connection->spoke) continue;
        const bool had_its_time = now - connection->since > setup_.time_to_speak;
        if (silent-- > (had_its_time ? room : 2 * room)) hang_up(*connection, too_many_silent);
    }
}

// The oldest connections get their share of a budget first. So if many members send large messages at once,
// some always get through, and the rest are sent again.
void Connections::limit_bytes(const OldestFirst& all) {
    std::size_t left_for_members = setup_.publisher ? 0 : bytes_of_members;
    std::size_t left_for_others = setup_.publisher ? 0 : bytes_of_others;
    for (Connection* connection : all) {
        tcp_info info{};
        socklen_t size = sizeof info;
        if (getsockopt(connection->descriptor, IPPROTO_TCP, TCP_INFO, &info, &size) != 0)
            connection->ended = true;
        if (connection->ended) continue;
        connection->delivered = std::min<std::uint64_t>(connection->delivered, info.tcpi_bytes_received);
        std::size_t buffered = info.tcpi_bytes_received - connection->delivered;
        const bool stranger =
            setup_.gatekeeper != nullptr && info.tcpi_bytes_acked <= bytes_sent_to_a_stranger;
        if (buffered <= (stranger ? bytes_of_a_handshake : few_bytes)) continue;

        int in_kernel = 0;  // TCP's own flow control bounds these
        if (!stranger) ioctl(connection->descriptor, FIONREAD, &in_kernel);
        buffered -= std::min(buffered, static_cast<std::size_t>(in_kernel));
        std::size_t& left = connection->spoke && !connection->key ? left_for_members : left_for_others;
        if (stranger || buffered > std::clamp(left, few_bytes, bytes_of_one_connection)) {
            hang_up(*connection, too_many_bytes);
        } else {
            left -= std::min(left, buffered);
        }
    }
}

// ZeroMQ's thread may close the descriptor at any moment, and the number may at once be another connection's.
// So we take a copy, which nobody else can close, and shut that down if it is the socket that we mean.
void Connections::hang_up(Connection& connection, std::string_view reason) {
    if (connection.ended || dup3(connection.descriptor, copy_.get(), O_CLOEXEC) < 0) return;
    connection.ended = true;
    if (cookie_of(copy_.get()) == connection.cookie) {
        // Without a reset, a sender that waits for room may not notice for a minute. A revoked key is spared
        // that, because a reset would discard the node's last answer if it is still on its way.
        const linger reset{.l_onoff = reason == revoked ? 0 : 1, .l_linger = 0};
        setsockopt(copy_.get(), SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
        shutdown(copy_.get(), SHUT_RDWR);
        reasons_.insert(reason);
    }
    dup3(filler_.get(), copy_.get(), O_CLOEXEC);
}

}  // namespace raa::net
