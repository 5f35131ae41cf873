#include "common/net/socket.hpp"

#include <fmt/format.h>
#include <linux/tcp.h>
#include <netinet/in.h>

#include <cstring>
#include <utility>

#include "common/limits.hpp"
#include "common/net/gatekeeper.hpp"
#include "common/net/socket_parts.hpp"

namespace raa::net {
namespace {

constexpr std::int64_t curve_overhead = 1024;

// CURVE adds 33 bytes to a frame (ZeroMQ RFC 26), and ZMTP a head of 2 or 9 (RFC 23).
std::size_t bytes_on_the_wire(std::size_t body) {
    const std::size_t sealed = body + 33;
    return sealed + (sealed > 255 ? 9 : 2);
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
    constexpr int outcomes = ZMQ_EVENT_ACCEPTED | ZMQ_EVENT_CONNECT_DELAYED | ZMQ_EVENT_CONNECTED |
                             ZMQ_EVENT_DISCONNECTED | ZMQ_EVENT_CLOSED | ZMQ_EVENT_HANDSHAKE_SUCCEEDED |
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
    if ((it.routed && !receive_frame(it.socket, it.route)) || !receive_frame(it.socket, it.body)) {
        if (it.connections) it.connections->emptied();
        return std::nullopt;
    }
    std::size_t frames = 1;
    std::size_t bytes = it.body.size();
    for (bool more = it.body.more(); more && receive_frame(it.socket, it.spare); more = it.spare.more()) {
        ++frames;
        bytes += it.spare.size();
    }
    // A publisher makes up a message when a subscriber has gone, and that one has no descriptor.
    if (const int from = it.connections ? zmq_msg_get(it.body.handle(), ZMQ_SRCFD) : -1; from >= 0) {
        const std::string_view route = it.route.to_string_view();
        if (!it.connections->knows(from, route)) it.connections->identify(from, route, client_key());
        it.connections->delivered(from, frames, bytes);
    }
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
    if (body.size() > limits::message_bytes || !send_frame(parts_->socket, body)) return false;
    parts_->bytes_given += bytes_on_the_wire(body.size());
    return true;
}

bool Socket::has_written_all() {
    Parts& it = *parts_;
    if (it.bytes_written < it.bytes_given) it.bytes_written = it.bytes_in_kernel().value_or(it.bytes_given);
    return it.bytes_written >= it.bytes_given;
}

// All that ZeroMQ has ever written to a client's connection. Nothing if that has been closed.
std::optional<std::uint64_t> Socket::Parts::bytes_in_kernel() const {
    tcp_info info{};
    socklen_t size = sizeof info;
    if (getsockopt(tcp_socket, IPPROTO_TCP, TCP_INFO, &info, &size) != 0 || info.tcpi_bytes_sent == 0)
        return std::nullopt;
    return info.tcpi_bytes_sent - info.tcpi_bytes_retrans + info.tcpi_notsent_bytes;
}

bool Socket::can_receive() const {
    zmq_pollitem_t news{parts_->socket.handle(), 0, ZMQ_POLLIN, 0};
    return zmq_poll(&news, 1, 0) != 0;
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
        if (std::optional<Connections>& connections = parts_->connections) {
            if (event == ZMQ_EVENT_ACCEPTED) connections->accepted(static_cast<int>(detail));
            if (event == ZMQ_EVENT_DISCONNECTED) connections->ended(static_cast<int>(detail));
        }
        if (const auto outcome = parts_->follow(event, detail)) return outcome;
    }
    return std::nullopt;
}

bool Socket::shaking_hands() const {
    return !parts_->opened.empty();
}

bool Socket::has_connected() const {
    return parts_->tcp_socket >= 0;
}

std::size_t Socket::secret() const {
    return parts_->secret;
}

std::uint16_t Socket::port() const {
    const std::string endpoint = parts_->socket.get(option::last_endpoint);
    return parse_port(endpoint.substr(endpoint.rfind(':') + 1));
}

Connections& Socket::connections() {
    return parts_->connections.value();
}

void Socket::linger(Duration longest) {
    parts_->socket.set(option::linger, in_ms(longest));
}

}  // namespace raa::net
