// The parts of a Node share this: the time of the input in hand, and the outbox.
#pragma once

#include "node/core/base/outbox.hpp"

namespace raa {

struct Io {
    Now now;
    Outbox out;

    void info(std::string text) { out.log(false, std::move(text)); }
    void problem(std::string text) { out.log(true, std::move(text)); }
    void reply(ClientId client, call::Reply answer) { out.replies.push_back({client, std::move(answer)}); }
};

// One call of one client.
struct Caller {
    ClientId client{};
    std::uint64_t id{};
    auto operator<=>(const Caller&) const = default;
};

}  // namespace raa
