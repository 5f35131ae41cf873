// A checkpoint at a logical time: "at logical time T, everybody writes its state". This is each node's half.
//
// The node takes its state while its clock is below T, and then moves the clock to T. So the state has
// exactly the events before T, and by the Clock Condition such states form a consistent cut. It is taken only
// between one message and the next. If the node's own events carry its clock to T first, it answers PASSED.
#pragma once

#include "node/core/services/service.hpp"

namespace raa {

class CheckpointParticipant {
public:
    explicit CheckpointParticipant(Core& core) : core_{core} {}

    void before(const Frame& frame);  // the node is about to handle it
    // The clock is about to jump to `time`: takes the state for each checkpoint that is due by then.
    void take_up_to(LamportTime time);
    void receive(Incarnation coordinator, const CutMessage& message);
    void written(LamportTime at, const std::optional<std::string>& error);
    void peer_left(Incarnation peer);
    void expired() { plans_.clear(); }

private:
    struct Plan {
        Incarnation coordinator;
        std::optional<LocalState> state;  // kept in memory until everybody has taken one
    };

    [[nodiscard]] LocalState state_for(LamportTime at) const;

    Core& core_;
    Io& io_ = core_.io;
    Group& group_ = core_.group;
    std::map<LamportTime, Plan> plans_;
};

}  // namespace raa
