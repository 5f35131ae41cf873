// The Death rule: every section of an incarnation precedes whatever follows word of its death.
//
// Word of a death starts at a Drop, or at the Start of the incarnation that follows a lease expiry. It can
// reach a node that still lists the dead one: under Maekawa, for example, only an arbiter may have dropped
// it. Events must be noted in causal order.
#pragma once

#include <map>

#include "monitor/model/findings.hpp"

namespace raa::monitor {

class Deaths {
public:
    void note(const Window& window);
    void note(const EventPtr& event);
    void note(const Gap& gap);
    // Only for an incarnation that no vector has listed for a long time, and that is therefore dead.
    void forget(Incarnation who) { lives_.erase(who); }
    [[nodiscard]] bool remembers(Incarnation who) const { return lives_.contains(who); }

    // The Drop of `who` that `event` causally follows, or null.
    [[nodiscard]] EventPtr drop_before(Incarnation who, const Event& event) const;
    // Whether the events prove that `one` had ended, or its node had died, before `other` began.
    [[nodiscard]] bool orders(const Section& one, const Section& other) const;
    // How many deaths the incarnation has had word of so far.
    [[nodiscard]] std::uint64_t count_known_to(Incarnation who) const { return lives_.at(who).deaths_known; }

    // Whether the two entries were made by incarnations that did not find each other. Of two live ones, the
    // later finds the earlier (rule 4). So one of these died first, though nothing says which.
    [[nodiscard]] bool strangers(const Event& one, const Event& other) const;
    // Whether `later` may follow word, which the monitor has not seen, that the maker of `entry` has died.
    [[nodiscard]] bool possible_at(const Event& entry, const Event& later) const;
    // Whether `later` follows an event that the monitor has not seen, and that need not be older than
    // `entry`.
    [[nodiscard]] bool gap_between(const Event& entry, const Event& later) const;

private:
    // Somewhere in these events, their node may have learnt of a death.
    struct Stretch {
        std::uint64_t first{};
        std::uint64_t last{};
        VectorClock alive;  // but not of these
    };
    struct Life {
        std::vector<EventPtr> drops;  // of this incarnation: the first by each other
        // Who has had word of its death, and from which event on. A vector forgets a dropped node, so the
        // word is noted at each node that it reaches, while the vector still shows where it came from.
        std::map<Incarnation, std::uint64_t> word;
        std::uint64_t deaths_known{};
        std::optional<Stretch> view;  // its Join, or all that came before its window
        std::optional<Stretch> gaps;  // from the first to the latest
    };

    void note_word(Incarnation dead, const Event& event);
    [[nodiscard]] bool known_at(Incarnation dead, const Event& event) const;
    [[nodiscard]] bool joined_without(const Event& entry, Incarnation who) const;
    // The event's vector, with the nodes that it has forgotten put back: a Drop says how much had been heard
    // of the dropped node. With `listing`, only the Drops whose vectors list that incarnation are used.
    [[nodiscard]] VectorClock past_of(const Event& event, std::optional<Incarnation> listing) const;

    std::map<Incarnation, Life> lives_;
};

}  // namespace raa::monitor
