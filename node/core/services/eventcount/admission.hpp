// Keeps the group within its limit of eventcounts, though every member creates them.
//
// While the group has fewer than its limit divided by N, an owner creates at once: all together cannot pass
// the limit. After that, owners take turns by Ricart-Agrawala. A turn is one step, in which the owner admits
// all that wait. A reply follows the sender's ownership records on the link, and counts those still to come.
//
// The request is a DEED with no name, and the reply a NOTED with none. Release 1.0 replies at once, and takes
// no turns itself. Its records, and those of an owner that restarts while creating, may pass the limit.
#pragma once

#include <map>
#include <set>

#include "node/core/services/eventcount/ownership_table.hpp"

namespace raa {

class EventcountAdmission {
public:
    EventcountAdmission(Group& group, LogicalClock& clock, const OwnershipTable& ownership)
        : group_{group}, clock_{clock}, ownership_{ownership} {}

    // Ours, from the first advance until the ownership record goes out.
    void admitted() { ++unannounced_; }
    void announced() { --unannounced_; }

    [[nodiscard]] bool full() const { return known() >= limits::eventcounts; }
    [[nodiscard]] bool needs_turn() const;

    void ask_for_turn();
    [[nodiscard]] bool has_turn() const { return request_ && awaited_.empty(); }
    void end_turn();

    void receive(Incarnation from, const CountMessage& message);  // every DEED and NOTED
    void peer_left(Incarnation peer);
    void expired();

private:
    [[nodiscard]] std::size_t known() const;
    void reply(Incarnation to);

    Group& group_;
    LogicalClock& clock_;
    const OwnershipTable& ownership_;
    std::size_t unannounced_{};
    bool others_take_turns_{};

    std::optional<Stamp> request_;
    std::set<Incarnation> awaited_;
    std::set<Incarnation> deferred_;
    std::map<Incarnation, std::size_t> to_come_;  // ownership records, by the replies to our request
};

}  // namespace raa
