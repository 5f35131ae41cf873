// A checkpoint at a logical time, at the node whose client asked for it. There are three rounds, and each
// needs every member's answer: ANNOUNCE a time, have everybody TAKE its state, and have everybody WRITE it.
// No file is written until every state is taken. Cost: 6(N-1) messages.
#pragma once

#include <set>

#include "node/core/services/checkpoint/participant.hpp"
#include "node/core/services/service.hpp"

namespace raa {

class CheckpointCoordinator {
public:
    CheckpointCoordinator(Core& core, CheckpointParticipant& own) : core_{core}, own_{own} {}

    void take(OpenCall caller, const call::Checkpoint& call);
    void receive(Incarnation from, const CutMessage& message);
    void peer_left(Incarnation peer);
    void members_changed();
    void expired();

private:
    struct Attempt {
        OpenCall caller;
        std::optional<std::uint64_t> lead;  // how far ahead we chose the time; none if the client chose it
        std::set<Incarnation> participants;
        std::set<Incarnation> awaited;
        CutVerb expected = CutVerb::agreed;  // from each of those
    };

    [[nodiscard]] std::optional<std::string> obstacle() const;
    LamportTime choose_time(std::uint64_t lead);
    void announce(LamportTime at, OpenCall caller, std::optional<std::uint64_t> lead);
    void tell_all(Attempt& attempt, CutVerb verb, LamportTime at);
    void on_passed(Incarnation from, LamportTime at);
    Attempt abandon(LamportTime at);

    Core& core_;
    Group& group_ = core_.group;
    const LamportClock& clock_ = core_.clock;
    CheckpointParticipant& own_;
    std::map<LamportTime, Attempt> attempts_;
    LamportTime last_chosen_{};
};

}  // namespace raa
