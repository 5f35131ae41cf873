// Between a remote client's Tunnel and its bridge, on a pair of packet sockets.
#pragma once

#include <sys/socket.h>

#include <array>
#include <cstring>
#include <deque>
#include <optional>
#include <string>

#include "common/limits.hpp"
#include "common/net/descriptor.hpp"

namespace raa {

struct Packet {
    enum class Kind : std::uint8_t {
        dial,     // to the bridge: `bytes` is the node's address
        look_up,  // likewise, for a later dial
        close,    // to the bridge
        data,     // whole requests, or the next bytes of the replies
        ended,    // from the bridge: `bytes` says why
        denied,   // likewise, and the cause is the key
    };
    static constexpr std::size_t most_bytes = 2 * limits::request_bytes;

    Kind kind{};
    std::uint64_t connection{};  // so that nothing of an earlier one is taken for the present one's
    std::string bytes;
};

// One end. No call blocks.
class PacketLine {
public:
    PacketLine() = default;
    explicit PacketLine(Descriptor socket) : socket_{std::move(socket)} {}

    void post(const Packet& packet) {
        std::string& bytes = unsent_.emplace_back(head, static_cast<char>(packet.kind));
        std::memcpy(&bytes[1], &packet.connection, sizeof packet.connection);
        bytes += packet.bytes;
    }

    void flush() {
        for (; !unsent_.empty(); unsent_.pop_front()) {
            const std::string& bytes = unsent_.front();
            if (send(descriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT) >= 0) continue;
            if (errno != EPIPE && errno != ECONNRESET) return;  // after those, reading finds the end
        }
    }

    std::optional<Packet> take() {
        std::array<char, head + Packet::most_bytes> bytes;
        ssize_t size = recv(descriptor(), bytes.data(), bytes.size(), MSG_DONTWAIT);
        // This reports that the other end left something unread, and comes before its own last packets.
        if (size < 0 && errno == ECONNRESET)
            size = recv(descriptor(), bytes.data(), bytes.size(), MSG_DONTWAIT);
        closed_ = size == 0;
        if (size < static_cast<ssize_t>(head)) return std::nullopt;
        Packet packet{static_cast<Packet::Kind>(bytes[0]), 0, {bytes.begin() + head, bytes.begin() + size}};
        std::memcpy(&packet.connection, &bytes[1], sizeof packet.connection);
        return packet;
    }

    [[nodiscard]] int descriptor() const { return socket_.get(); }
    [[nodiscard]] bool blocked() const { return socket_ && !unsent_.empty(); }
    [[nodiscard]] bool closed() const { return closed_; }
    void close() { socket_ = {}; }  // safe in a child of fork()

private:
    static constexpr std::size_t head = 1 + sizeof(std::uint64_t);

    Descriptor socket_;
    std::deque<std::string> unsent_;
    bool closed_{};
};

}  // namespace raa
