#include "node/client/channel.hpp"

#include <fmt/format.h>
#include <sys/socket.h>

#include <cstdlib>

#include "common/clock/host.hpp"
#include "common/error.hpp"
#include "common/text/duration.hpp"
#include "common/text/text.hpp"
#include "node/client/replies.hpp"

namespace raa {
namespace {

using namespace std::chrono_literals;

constexpr Duration longest_redial_pause = 100ms;
constexpr Duration rewrite_pause = 2ms;  // when the socket is full
constexpr Duration longest_hang_up = 100ms;

bool closed_by_node(const Descriptor& socket) {
    pollfd state{socket.get(), 0};
    return poll(&state, 1, 0) == 1 && (state.revents & POLLHUP) != 0;
}

std::string new_secret() {
    std::array<std::uint64_t, 2> random{};
    arc4random_buf(random.data(), sizeof random);
    return fmt::format("{:016x}{:016x}", random[0], random[1]);
}

}  // namespace

AdvanceId new_caller() {
    AdvanceId id;
    arc4random_buf(&id.caller, sizeof id.caller);
    return id;
}

Duration checked_lease(Duration lease) {
    if (lease >= shortest_lease) return std::min(lease, longest_lease);
    throw Failure{ExitCode::usage,
                  fmt::format("a lease is at least {}; give a longer one", exactly(shortest_lease))};
}

std::string new_owner() {
    return fmt::format("anonymous-{:016x}", new_caller().caller);
}

void poll_until(std::span<pollfd> descriptors, Instant until) {
    if (until == never) {
        poll(descriptors.data(), descriptors.size(), -1);
        return;
    }
    const timespec left = to_timespec(std::max(until - host_instant(), Duration::zero()));
    ppoll(descriptors.data(), descriptors.size(), &left, nullptr);
}

Channel::Channel(Destination node, std::string_view command, OnDeadlock on_deadlock,
                 std::optional<Duration> lease)
    : node_{std::move(node)},
      on_deadlock_{on_deadlock},
      hello_{.command = clip(command, limits::name_bytes),
             .reclaims = true,
             .deadlocks = on_deadlock != nullptr,
             .lease = lease},
      session_{new_session()} {
    const auto* remote = std::get_if<RemoteNodes>(&node_);
    if (remote == nullptr) {
        connect();
        return;
    }
    tunnel_.emplace(*remote);
}

Session Channel::new_session() const {
    const auto* remote = std::get_if<RemoteNodes>(&node_);
    if (remote == nullptr) return Session{hello_};
    call::Hello hello = hello_;
    hello.pid = static_cast<std::uint32_t>(getpid());
    return Session{hello, Failover{AddressBook{remote->addresses, arc4random()}}, Withdrawals{new_secret}};
}

CallId Channel::ask(Session::Question question) {
    const bool waits_for_node = dialling_again_ || std::holds_alternative<call::Record>(question);
    if (!tunnel_ && !socket_ && !waits_for_node) connect();
    const CallId id = session_.ask(host_instant(), std::move(question));
    write();
    return id;
}

void Channel::release(CallId id, bool unused, const std::optional<JobOutcome>& outcome) {
    session_.release(id, unused, outcome);
    write();
    if (tunnel_) tunnel_->await_departure(Timing{session_.lease()}.renewal_interval());
}

void Channel::report_leftovers() {
    session_.report_leftovers(host_instant());
    write();
}

void Channel::exchange() {
    if (socket_) read();
    if (tunnel_) read_tunnel();
    if (must_redial() && host_instant() >= dial_at_) {
        try {
            connect();
        } catch (const Failure&) {
            dial_at_ = host_instant() + redial_pause();
        }
    }
    session_.step(host_instant());
    write();
    if (!session_.has_holds()) retired_.clear();
}

Instant Channel::next_exchange() const {
    return std::min({session_.next_step(), read_at_, write_at_, must_redial() ? dial_at_ : never});
}

Notice Channel::next_notice() {
    while (notices().empty()) {
        pollfd readable{descriptor(), POLLIN};
        poll_until({&readable, 1}, next_exchange());
        exchange();
    }
    Notice first = std::move(notices().front());
    notices().erase(notices().begin());
    return first;
}

Notice Channel::call(Session::Question question) {
    ask(std::move(question));
    return next_notice();
}

// The time is enough to find a node silent, and to move to another.
void Channel::say_goodbye(const std::function<void(std::span<pollfd>, Instant)>& wait) {
    session_.say_goodbye(host_instant());
    write();
    for (const Instant until = host_instant() + std::clamp<Duration>(session_.lease() / 2, 1s, 5s);
         session_.is_saying_goodbye() && host_instant() < until; exchange()) {
        pollfd readable{descriptor(), POLLIN};
        wait({&readable, 1}, std::min(until, next_exchange()));
    }
}

void Channel::hang_up() {
    say_goodbye();
    if (descriptor() < 0 || shutdown(descriptor(), SHUT_WR) != 0) return;
    pollfd closed{descriptor(), POLLRDHUP};
    poll_until({&closed, 1}, host_instant() + (tunnel_ ? Tunnel::longest_goodbye : longest_hang_up));
}

void Channel::start_afresh() {
    session_ = session_.successor();
    close_sockets();
    dial_at_ = {};
    dialling_again_ = true;
}

void Channel::close_sockets() {
    if (tunnel_) tunnel_->close();
    socket_ = {};
    retired_.clear();
}

// A hold has about two thirds of a lease in which to be reclaimed.
Duration Channel::redial_pause() const {
    return session_.has_holds() ? std::min(longest_redial_pause, session_.lease() / 50)
                                : longest_redial_pause;
}

void Channel::connect() {
    socket_ = std::get<LocalNode>(node_).dial();
    ++connections_;
    received_.clear();
    unsent_.clear();
    const Instant now = host_instant();
    dial_at_ = now + redial_pause();
    session_.connected(now);
}

void Channel::read() {
    std::array<char, 16 * limits::kib> buffer;
    ssize_t size = 0;
    do {
        size = recv(descriptor(), buffer.data(), buffer.size(), 0);
        if (size > 0) received_.append(buffer.data(), static_cast<std::size_t>(size));
    } while (size == std::ssize(buffer) && received_.size() <= limits::message_bytes);
    const bool closed = size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR);

    const Instant now = host_instant();
    take_replies(received_, [&](call::Reply reply) {
        if (!tell_of_deadlock(reply)) session_.receive(now, std::move(reply));
    });
    if (closed) session_.disconnected(now);
    if (session_.is_connected()) return;
    // A node that has stopped writing may still read, and closing would tell it that our holders have
    // stopped.
    retired_.push_back(std::move(socket_));
    std::erase_if(retired_, closed_by_node);
}

void Channel::read_tunnel() {
    const bool all = tunnel_->read([this](Report report) {
        const auto* reply = std::get_if<call::Reply>(&report.what);
        if (reply == nullptr || !tell_of_deadlock(*reply)) session_.hear(host_instant(), std::move(report));
    });
    read_at_ = all ? never : host_instant();
}

bool Channel::tell_of_deadlock(const call::Reply& reply) const {
    const auto* progress = std::get_if<call::Progress>(&reply);
    if (progress == nullptr || on_deadlock_ == nullptr) return false;
    on_deadlock_(progress->text);
    return true;
}

void Channel::write() {
    std::vector<call::Request>& requests = session_.output().requests;
    if (tunnel_) {
        tunnel_->write(session_.orders(), session_.connection(), requests);
        session_.orders().clear();
        requests.clear();
        write_at_ = tunnel_->blocked() ? host_instant() + rewrite_pause : never;
        return;
    }
    for (const call::Request& request : requests) codec::append(unsent_, request);
    requests.clear();
    write_at_ = never;
    if (unsent_.empty() || !socket_) return;

    const ssize_t size = send(descriptor(), unsent_.data(), unsent_.size(), MSG_NOSIGNAL);
    if (size >= 0) {
        unsent_.erase(0, static_cast<std::size_t>(size));
    } else if (errno == EPIPE || errno == ECONNRESET) {
        unsent_.clear();  // read() will find the node's last replies, and then the end.
    }
    if (!unsent_.empty()) write_at_ = host_instant() + rewrite_pause;
}

}  // namespace raa
