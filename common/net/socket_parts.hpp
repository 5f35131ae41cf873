// What a Socket consists of. Only its own source files include this, so ZeroMQ's headers reach no others.
#pragma once

#include <set>
#include <string>
#include <zmq.hpp>

#include "common/net/socket.hpp"

namespace raa::net {

namespace option = zmq::sockopt;

inline int in_ms(Duration span) {
    return static_cast<int>(span / std::chrono::milliseconds{1});
}

// The C calls, since cppzmq's throw when a signal interrupts them.
inline bool send_frame(zmq::socket_t& socket, std::string_view bytes, int flags = 0) {
    while (zmq_send(socket.handle(), bytes.data(), bytes.size(), ZMQ_DONTWAIT | flags) < 0) {
        if (errno != EINTR) return false;
    }
    return true;
}

inline bool receive_frame(zmq::socket_t& socket, zmq::message_t& frame) {
    while (zmq_msg_recv(frame.handle(), socket.handle(), ZMQ_DONTWAIT) < 0) {
        if (errno != EINTR) return false;
    }
    return true;
}

struct Socket::Parts {
    Parts(zmq::context_t& context, zmq::socket_type type, const Secrets& all, std::uint64_t serial);
    Parts(const Parts&) = delete;
    Parts& operator=(const Parts&) = delete;
    // A reader that closes first would freeze it too.
    ~Parts() { zmq_socket_monitor(socket.handle(), nullptr, 0); }

    std::optional<Handshake> follow(std::uint16_t event, std::uint32_t detail);
    std::optional<Handshake> follow_the_one(std::uint16_t event, std::uint32_t detail);
    std::optional<Handshake> classify(std::uint16_t event, std::uint32_t detail);
    std::optional<Handshake> judge_wrong_secret();
    std::optional<Handshake> judge_listener_hang_up();
    std::optional<Handshake> judge_caller_hang_up();
    [[nodiscard]] Handshake secret_at_one_end() const;
    void try_other_secret();
    void dial_with(std::size_t index);
    void dial_with(const Secret& keys);
    [[nodiscard]] std::optional<std::uint64_t> bytes_in_kernel() const;

    zmq::socket_t socket;
    zmq::socket_t handshakes;
    const Secrets* secrets;
    Gatekeeper* gatekeeper{};  // of a listener that has a secret
    std::size_t secret{};
    std::string dialled;
    zmq::message_t route;
    zmq::message_t body;
    zmq::message_t spare;
    bool routed;
    bool secured;
    bool listens{};
    bool only_sends{};
    bool once{};                             // it makes one connection
    int tcp_socket = -1;                     // of that connection; it is ZeroMQ's to close
    std::uint64_t bytes_given{};             // to that connection, as they will be on the wire
    std::uint64_t bytes_written{};           // of those, when we last looked
    std::optional<Connections> connections;  // of a listener
    int hang_ups{};
    Instant last_hang_up;
    Instant last_opened;
    int mismatches{};
    int wrong_secrets{};             // since the last success
    std::set<std::uint32_t> opened;  // descriptors of connections that may still be shaking hands
    std::size_t outcomes_among_opened{};
};

}  // namespace raa::net
