// Counts the answers to each open request, from the messages that its node publishes.
#pragma once

#include <map>
#include <set>

#include "common/protocol/event.hpp"

namespace raa {

class Replies {
public:
    // Give it a node's events in order. For a REPLY or VOTE it returns "2 of 3": how many of the other nodes
    // that were asked have now agreed. Nothing if it did not see them asked, or the request waits no more.
    // A Maekawa node takes its own vote back with no message, so for the decision that shows it, it says so.
    std::optional<std::string> note(const Event& event);

private:
    struct Tally {
        std::set<Incarnation> asked;
        std::set<Incarnation> agreed;
        bool exclusive{};
        bool lacks_own_vote{};
    };

    Tally* tally_of(const Event& event, const event::Passage& message);
    bool takes_back_own_vote(Incarnation by, const event::Decide& decision);
    void end(Incarnation by, const event::Subject& subject);
    void forget(Incarnation who);

    std::map<Stamp, Tally> tallies_;
    std::map<std::pair<Incarnation, std::uint64_t>, Stamp> stamps_;   // by the request's number
    std::map<std::pair<Incarnation, std::string>, Stamp> own_votes_;  // by lock
};

// Whether the message is of one of these kinds.
template <class... Verbs>
bool says(const event::Passage& message, Verbs... verbs) {
    return ((message.kind == name_of(verbs)) || ...);
}

}  // namespace raa
