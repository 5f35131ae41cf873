#include "common/net/socket.hpp"

#include <fmt/format.h>
#include <netinet/in.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "common/limits.hpp"
#include "common/net/gatekeeper.hpp"
#include "common/net/socket_parts.hpp"

namespace raa::net {
namespace {

constexpr std::int64_t curve_overhead = 1024;

// libzmq may have closed the descriptor since it told of it, and the number may now be a client's.
void hang_up_on(int descriptor, std::uint16_t listening_port) {
    sockaddr_in6 address{};  // the port is in the same place in both families
    socklen_t size = sizeof address;
    auto* any = reinterpret_cast<sockaddr*>(&address);
    if (getpeername(descriptor, any, &size) == 0 && address.sin6_family != AF_UNIX &&
        getsockname(descriptor, any, &size) == 0 && ntohs(address.sin6_port) == listening_port) {
        shutdown(descriptor, SHUT_RDWR);
    }
}

// With no descriptor left, libzmq's accept spins. So connections that take one of the last few are ended.
void shed_if_scarce(int descriptor, std::uint16_t listening_port) {
    constexpr rlim_t kept_free = 8;
    rlimit files{};
    getrlimit(RLIMIT_NOFILE, &files);
    if (static_cast<rlim_t>(descriptor) + kept_free >= files.rlim_cur) hang_up_on(descriptor, listening_port);
}

}  // namespace

Socket::Parts::Parts(zmq::context_t& context, zmq::socket_type type, const Secrets& all, std::uint64_t serial)
    : socket{context, type},
      handshakes{context, zmq::socket_type::pair},
      secrets{&all},
      routed{type == zmq::socket_type::router},
      secured{!all.empty()} {
    socket.set(option::linger, 0);
    socket.set(option::maxmsgsize, static_cast<std::int64_t>(limits::message_bytes) + curve_overhead);
    const std::string name = fmt::format("inproc://handshakes-{}", serial);
    constexpr int outcomes = ZMQ_EVENT_ACCEPTED | ZMQ_EVENT_CONNECTED | ZMQ_EVENT_DISCONNECTED |
                             ZMQ_EVENT_CLOSED | ZMQ_EVENT_HANDSHAKE_SUCCEEDED |
                             ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL | ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL |
                             ZMQ_EVENT_HANDSHAKE_FAILED_AUTH;
    if (zmq_socket_monitor(socket.handle(), name.c_str(), outcomes) != 0) throw zmq::error_t{};
    handshakes.set(option::linger, 0);
    handshakes.set(option::rcvhwm, 0);  // a full queue would freeze the I/O thread
    handshakes.connect(name);
    // The descriptor signals nothing until a read has found the queue empty.
    receive_frame(handshakes, spare);
}

Socket::Socket(std::unique_ptr<Parts> parts) : parts_{std::move(parts)} {}
Socket::Socket(Socket&& other) noexcept = default;
Socket& Socket::operator=(Socket&& other) noexcept = default;
Socket::~Socket() = default;

int Socket::descriptor() const {
    return parts_->socket.get(option::fd);
}

std::optional<Message> Socket::receive() {
    Parts& it = *parts_;
    if (it.routed && !receive_frame(it.socket, it.route)) return std::nullopt;
    if (!receive_frame(it.socket, it.body)) return std::nullopt;
    for (bool more = it.body.more(); more;) more = receive_frame(it.socket, it.spare) && it.spare.more();
    return Message{it.route.to_string_view(), it.body.to_string_view(), it.body.more()};
}

std::string Socket::sender() const {
    const char* address = zmq_msg_gets(parts_->body.handle(), "Peer-Address");
    return address != nullptr ? address : "an unknown address";
}

// What a caller says of itself in the handshake cannot replace this property.
std::optional<std::string_view> Socket::client_key() const {
    if (!parts_->secured) return std::nullopt;
    const char* user = zmq_msg_gets(parts_->body.handle(), "User-Id");
    const std::string_view key = user != nullptr ? user : "";
    return key == Gatekeeper::member ? std::nullopt : std::optional{key};
}

bool Socket::send(std::string_view body) {
    return body.size() <= limits::message_bytes && send_frame(parts_->socket, body);
}

bool Socket::can_send() const {
    zmq_pollitem_t room{parts_->socket.handle(), 0, ZMQ_POLLOUT, 0};
    return zmq_poll(&room, 1, 0) == 1;
}

Delivery Socket::reply(std::string_view route, std::string_view body) {
    if (body.size() > limits::message_bytes) return Delivery::impossible;
    if (send_frame(parts_->socket, route, ZMQ_SNDMORE) && send_frame(parts_->socket, body))
        return Delivery::queued;
    return errno == EAGAIN ? Delivery::full : Delivery::impossible;
}

void Socket::hang_up_on_all() {
    const std::uint16_t own = port();
    for (int descriptor = 0; descriptor <= parts_->highest_accepted; ++descriptor)
        hang_up_on(descriptor, own);
}

void Socket::subscribe(std::string_view topic) {
    parts_->socket.set(option::subscribe, topic);
}

int Socket::handshake_descriptor() const {
    return parts_->handshakes.get(option::fd);
}

std::optional<Handshake> Socket::next_handshake() {
    zmq::message_t frame;
    while (receive_frame(parts_->handshakes, frame)) {
        std::uint16_t event = 0;
        std::uint32_t detail = 0;
        std::memcpy(&event, frame.data(), sizeof event);
        std::memcpy(&detail, frame.data<char>() + sizeof event, sizeof detail);
        receive_frame(parts_->handshakes, frame);  // our own endpoint
        if (event == ZMQ_EVENT_ACCEPTED) {
            parts_->highest_accepted = std::max(parts_->highest_accepted, static_cast<int>(detail));
            shed_if_scarce(static_cast<int>(detail), port());
        }
        if (const auto outcome = parts_->follow(event, detail)) return outcome;
    }
    return std::nullopt;
}

bool Socket::shaking_hands() const {
    return !parts_->opened.empty();
}

std::size_t Socket::secret() const {
    return parts_->secret;
}

std::uint16_t Socket::port() const {
    const std::string endpoint = parts_->socket.get(option::last_endpoint);
    return parse_port(endpoint.substr(endpoint.rfind(':') + 1));
}

void Socket::linger(Duration longest) {
    parts_->socket.set(option::linger, in_ms(longest));
}

}  // namespace raa::net
