// Rule 2: a process tells whoever asks how long each incarnation has been silent towards it. It decides
// nothing.
#pragma once

#include <deque>
#include <vector>

#include "common/protocol/peer.hpp"
#include "common/protocol/timing.hpp"

namespace raa {

class Witness {
public:
    // Its horizon counts from `since`, which lies ahead while an old group's lease may run (rule F7).
    Witness(Timing timing, Instant since, Token ceiling)
        : timing_{timing}, since_{since}, ceiling_{ceiling} {}

    // False if it has no room to remember the PING. It must then not answer, as it would later deny hearing
    // it.
    [[nodiscard]] bool hear(Instant now, const Ping& ping);
    void hear(Instant now, const Bye& bye);
    // An incarnation whose clock stood still, as in a paused virtual machine, cannot tell that its lease ran
    // out, and nobody would add it to a view again. So each later PONG tells it that it was dropped.
    void remember_dropped(Incarnation who);
    [[nodiscard]] Pong answer(Instant now, const Ping& ping) const;
    [[nodiscard]] Token ceiling() const { return ceiling_; }
    [[nodiscard]] Duration horizon(Instant now) const {
        return std::clamp(now - since_, Duration::zero(), timing_.memory());
    }

private:
    struct Heard {
        Incarnation of;
        Instant when;
        bool leased{};
        std::optional<Token> bye;
        LamportTime bye_timestamp{};
    };

    Heard* touch(Instant now, Incarnation who);

    Timing timing_;
    Instant since_;
    Token ceiling_;  // the highest seen
    std::vector<Heard> heard_;
    std::deque<Incarnation> dropped_;  // the latest
};

// An incarnation that is not listed has been silent for as long as the witness can tell.
Duration silence_of(Incarnation who, const Pong& pong);

}  // namespace raa
