// Bounds what the connections of one listening socket can make ZeroMQ keep in memory.
//
// ZeroMQ buffers a message until its last frame has come, cannot list its connections, and cannot close one.
// So this class follows their descriptors. It compares the bytes that ZeroMQ has read from each with the
// bytes that it has delivered, and shuts down the descriptor of a connection that is past a limit.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "common/clock/time.hpp"
#include "common/net/descriptor.hpp"

namespace raa::net {

class Gatekeeper;

class Connections {
public:
    struct Setup {
        std::uint16_t port{};
        bool publisher{};
        Gatekeeper* gatekeeper{};  // none without a secret
        Duration time_to_speak{};  // for a handshake and the first message, when there is a reason to hurry
    };

    explicit Connections(Setup setup);

    // ZeroMQ's events, in their order.
    void accepted(int descriptor);
    void ended(int descriptor);

    // If this is false for a message, call identify() before delivered(). A member has no key.
    [[nodiscard]] bool knows(int descriptor, std::string_view route) const;
    void identify(int descriptor, std::string_view route, std::optional<std::string_view> key);
    void delivered(int descriptor, std::size_t frames, std::size_t bytes);
    void emptied() { ++times_emptied_; }  // the socket has no more messages

    // Call it only after all events so far. It returns the reasons why connections were closed since the
    // last call, and makes a system call for each connection.
    std::set<std::string_view> check();
    [[nodiscard]] bool needs_check() const;  // their number has grown notably since the last one
    [[nodiscard]] std::size_t size() const { return by_descriptor_.size(); }

private:
    struct Connection {
        int descriptor{};
        std::uint64_t cookie{};  // the kernel's number for the socket, which is never used again
        Instant since;
        std::uint64_t times_emptied{};  // when it was accepted
        bool spoke{};                   // a whole message has come from it
        bool ended{};
        std::string route;
        std::optional<std::string> key;
        std::uint64_t delivered{};  // bytes, with their framing
        std::size_t subscriptions{};
        Instant close_at = never;
    };
    using OldestFirst = std::vector<Connection*>;

    Connection* find_or_add(int descriptor);
    void shut_out_revoked(const OldestFirst& all, Instant now);
    void limit_numbers(const OldestFirst& all, Instant now);
    void limit_bytes(const OldestFirst& all);
    void hang_up(Connection& connection, std::string_view reason);

    Setup setup_;
    std::unordered_map<int, Connection> by_descriptor_;
    std::uint64_t times_emptied_{};
    std::uint64_t revocations_{};  // the gatekeeper's count at the last check
    std::size_t accepted_since_check_{};
    std::set<std::string_view> reasons_;
    // hang_up() needs a descriptor when there may be none left. Between uses, `copy_` is a copy of `filler_`.
    Descriptor filler_;
    Descriptor copy_;
};

}  // namespace raa::net
