// A checkpoint at a logical time: "at logical time T, everybody writes its state". This is each node's half.
//
// Taking the state is the node's event at T. Whatever it sends afterwards is stamped later than T, so the
// receiver has taken its own state before it handles that: nothing is received but not sent.
// Assumes: every node hears of T before its clock gets there, which the coordinator checks.
#pragma once

#include "node/core/membership/group.hpp"

namespace raa {

class CheckpointParticipant {
public:
    // `add_state` fills in what the layers above the group know.
    CheckpointParticipant(Io& io, const NodeConfig& config, Group& group, Storage& storage,
                          LogicalClock& clock, Journal& journal, std::function<void(LocalState&)> add_state)
        : io_{io},
          config_{config},
          group_{group},
          storage_{storage},
          clock_{clock},
          journal_{journal},
          add_state_{std::move(add_state)} {}

    void receive(Incarnation coordinator, const CutMessage& message);
    void written(LamportTime at, const std::optional<std::string>& error);
    void peer_left(Incarnation peer);
    void expired();

private:
    struct Plan {
        Incarnation coordinator;
        std::optional<LocalState> state;  // kept in memory until everybody has agreed
    };

    [[nodiscard]] CutVerb answer_to(LamportTime at) const;
    void take(LamportTime at);
    void complain(LamportTime at, const std::string& error);
    void set_alarm();

    Io& io_;
    const NodeConfig& config_;
    Group& group_;
    Storage& storage_;
    LogicalClock& clock_;
    Journal& journal_;
    std::function<void(LocalState&)> add_state_;
    std::map<LamportTime, Plan> plans_;
};

}  // namespace raa
