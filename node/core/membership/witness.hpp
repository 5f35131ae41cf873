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
    // It vouches for nothing before `since`, which may lie ahead.
    Witness(Timing timing, Instant since, Token ceiling)
        : timing_{timing}, since_{since}, ceiling_{ceiling} {}

    // False if it has no room for the record, and so must not answer.
    [[nodiscard]] bool hear(Instant now, const Ping& ping);
    void hear(Instant now, const Bye& bye);
    // An incarnation whose clock stood still, as in a paused virtual machine, cannot tell that its lease ran
    // out. Nobody would add it again, so it is told.
    void remember_dropped(Incarnation who);
    [[nodiscard]] Pong answer(Instant now, const Ping& ping) const;
    [[nodiscard]] Duration horizon(Instant now) const {
        return std::clamp(now - since_, Duration::zero(), timing_.memory());
    }

private:
    struct Record {
        Incarnation of;
        Instant heard;
        bool leased{};
        std::optional<Token> bye;
        LamportTime bye_timestamp{};
    };

    Record* touch(Instant now, Incarnation who);

    Timing timing_;
    Instant since_;
    Token ceiling_;  // the highest seen
    std::vector<Record> records_;
    std::deque<Incarnation> dropped_;  // the latest
};

// An incarnation that is not listed has been silent for as long as the witness can tell.
Duration silence_of(Incarnation who, const Pong& pong);

}  // namespace raa
