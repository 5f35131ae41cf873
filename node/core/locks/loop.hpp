// The demo's client: enter, hold, leave, rest. It sleeps on timers, so the node answers its peers throughout.
#pragma once

#include "node/core/locks/locks.hpp"

namespace raa {

class Loop {
public:
    Loop(Io& io, LoopTimes times, Requester process, const Group& group, Locks& locks)
        : io_{io},
          times_{times},
          who_{std::make_shared<const Requester>(std::move(process))},
          group_{group},
          locks_{locks} {}

    void step();
    bool settle();  // reads the node's replies; false if there were none
    [[nodiscard]] Instant next_step() const;

private:
    enum class State : std::uint8_t { resting, waiting, holding };

    void leave(Duration rest);

    Io& io_;
    LoopTimes times_;
    RequesterPtr who_;
    const Group& group_;
    Locks& locks_;
    State state_ = State::resting;
    Instant until_ = io_.now.steady;
    std::uint64_t turn_ = 0;
};

}  // namespace raa
