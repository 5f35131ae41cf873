// What a remote client's Tunnel and its bridge say to each other.
#pragma once

#include <sys/socket.h>

#include <array>
#include <cstring>
#include <deque>
#include <optional>
#include <string>

#include "common/limits.hpp"
#include "common/net/descriptor.hpp"
#include "node/client/orders.hpp"

namespace raa {

// An Order or a Report, as bytes.
struct Packet {
    enum class Kind : std::uint8_t {
        look_up,    // to the bridge: `bytes` is an address
        dial,       // likewise
        close,      // to the bridge
        data,       // whole requests, or the next bytes of the replies
        found,      // from the bridge: the address, and then each of its numbers
        not_found,  // the address, and why
        reached,
        admitted,
        ended,   // `bytes` says why
        denied,  // likewise, and the cause is the key
    };
    static constexpr std::size_t most_bytes = 2 * limits::request_bytes;

    Kind kind{};
    ConnectionId connection{};
    std::string bytes;
};

// Addresses are packed, as the text of some that a name server gives would not pass parse_address().
inline std::string packed(const Address& address) {
    std::string bytes(sizeof address.port, '\0');
    std::memcpy(bytes.data(), &address.port, sizeof address.port);
    return bytes + address.host.c_str() + '\0';
}

inline Address take_address(std::string_view& bytes) {
    Address address{bytes.data() + sizeof address.port};
    std::memcpy(&address.port, bytes.data(), sizeof address.port);
    bytes.remove_prefix(sizeof address.port + address.host.size() + 1);
    return address;
}

// The bridge itself, or a socket to the process that has it.
class Line {
public:
    Line() = default;
    Line(const Line&) = delete;
    Line& operator=(const Line&) = delete;
    virtual ~Line() = default;

    virtual void post(Packet packet) = 0;
    virtual void flush() = 0;
    [[nodiscard]] virtual bool blocked() const = 0;  // If so, call flush() again soon.
    // Returns once what was flushed would reach the node even if this process ended, or after `longest`.
    virtual void await_departure(Duration longest) = 0;

    // Call take() until it gives nothing. The descriptor then turns readable when there is more.
    virtual std::optional<Packet> take() = 0;
    [[nodiscard]] virtual int descriptor() const = 0;
    [[nodiscard]] virtual bool closed() const = 0;

    // In a child of fork(): closes its copies of the descriptors. The object must then not be destroyed.
    virtual void disown() = 0;
};

// One of a pair of packet sockets.
class SocketLine final : public Line {
public:
    explicit SocketLine(Descriptor socket) : socket_{std::move(socket)} {}

    void post(Packet packet) override {
        std::string& bytes = unsent_.emplace_back(head, static_cast<char>(packet.kind));
        std::memcpy(&bytes[1], &packet.connection, sizeof packet.connection);
        bytes += packet.bytes;
    }

    void flush() override {
        for (; !unsent_.empty(); unsent_.pop_front()) {
            const std::string& bytes = unsent_.front();
            if (send(descriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT) >= 0) continue;
            if (errno != EPIPE && errno != ECONNRESET) return;  // after those, reading finds the end
        }
    }

    std::optional<Packet> take() override {
        std::array<char, head + Packet::most_bytes> bytes;
        ssize_t size = recv(descriptor(), bytes.data(), bytes.size(), MSG_DONTWAIT);
        // ECONNRESET only says that the other end left something unread. Its last packets still follow.
        if (size < 0 && errno == ECONNRESET)
            size = recv(descriptor(), bytes.data(), bytes.size(), MSG_DONTWAIT);
        closed_ = size == 0;
        if (size < static_cast<ssize_t>(head)) return std::nullopt;
        Packet packet{static_cast<Packet::Kind>(bytes[0]), {}, {bytes.begin() + head, bytes.begin() + size}};
        std::memcpy(&packet.connection, &bytes[1], sizeof packet.connection);
        return packet;
    }

    [[nodiscard]] bool blocked() const override { return !unsent_.empty(); }
    void await_departure(Duration /*longest*/) override {}  // The other process outlives this one.
    [[nodiscard]] int descriptor() const override { return socket_.get(); }
    [[nodiscard]] bool closed() const override { return closed_; }
    void disown() override { socket_ = {}; }

private:
    static constexpr std::size_t head = 1 + sizeof(ConnectionId);

    Descriptor socket_;
    std::deque<std::string> unsent_;
    bool closed_{};
};

}  // namespace raa
