// The client of `raa -l`: enter, hold, leave, rest. It lives in the node's process, and speaks the client
// protocol like any other.
#pragma once

#include "node/client/session.hpp"
#include "node/core/node.hpp"

namespace raa::server {

struct LoopTimes {
    Duration hold;
    Duration rest;
};

class DemoLoop {
public:
    DemoLoop(Node& node, LoopTimes times, Requester process);

    void step();
    void hear(const std::vector<Outbox::Reply>& replies);
    [[nodiscard]] Instant next_step() const;

private:
    void leave(Instant now, Duration rest);

    Node& node_;
    LoopTimes times_;
    Session session_{call::Hello{}};  // it dies with its node, so it reclaims nothing
    std::optional<CallId> turn_;
    Instant until_{};  // the end of its rest, or of its hold
    bool has_news_ = true;
};

}  // namespace raa::server
