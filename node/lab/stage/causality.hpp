// Which events of a run happened before which, and the cuts through them. The nodes themselves know none of
// this: it is what the class sees.
#pragma once

#include <map>

#include "common/clock/vector.hpp"
#include "node/lab/stage/setup.hpp"

namespace raa::lab {

class Causality {
public:
    using EventId = std::size_t;
    using Cut = std::vector<std::size_t>;  // how many of each node's events are inside

    struct Event {
        Member node{};
        std::size_t step{};
        LamportTime time{};
        VectorClock vector;
        std::string name;  // its first; may be empty
    };

    explicit Causality(const Setup& setup) : setup_{setup}, of_node_(setup.nodes.size()) {}

    // `arrow` is the number of a message in the trace.
    void add(Member node, std::size_t step, LamportTime time, std::optional<std::size_t> received_arrow);
    void note_sending(std::size_t arrow, std::string label);  // by the latest event
    void name_latest(const std::string& name);

    // These two throw wrong_line().
    void check_free(const std::string& name) const;
    [[nodiscard]] const Event& named(const std::string& name) const;

    [[nodiscard]] static bool happened_before(const Event& one, const Event& other);
    [[nodiscard]] std::string relation(const Event& one, const Event& other) const;  // in words
    [[nodiscard]] std::string vector_at(Member node) const;                          // "[2,1,0]"

    [[nodiscard]] Cut cut_after(const std::vector<std::string>& names) const;  // throws wrong_line()
    [[nodiscard]] Cut cut_before(LamportTime time) const;
    [[nodiscard]] std::size_t events_of(Member node) const { return of_node_.at(raw(node)).size(); }
    [[nodiscard]] bool has_passed(const Cut& cut, Member node) const {
        return events_of(node) > cut.at(raw(node));
    }
    [[nodiscard]] std::vector<std::size_t> steps_inside(const Cut& cut) const;
    // A cut is consistent if it has none of these messages.
    [[nodiscard]] std::vector<std::string> received_but_unsent(const Cut& cut) const {
        return crossing(cut, false);
    }
    [[nodiscard]] std::vector<std::string> judge(const Cut& cut) const;  // in sentences

private:
    struct Passage {
        std::string label;
        EventId sent{};
        std::optional<EventId> received;
    };

    [[nodiscard]] std::string text(const VectorClock& vector) const;
    [[nodiscard]] std::string describe(const Event& event) const;
    // The messages that are sent inside the cut and not received inside, or the other way round.
    [[nodiscard]] std::vector<std::string> crossing(const Cut& cut, bool sent_inside) const;

    const Setup& setup_;
    std::vector<Event> events_;
    std::vector<std::vector<EventId>> of_node_;
    std::map<std::string, EventId> names_;  // in lower case
    std::map<std::size_t, Passage> messages_;
};

}  // namespace raa::lab
