// Two conflicting sections of one lock overlap unless the end of one happened before the start of the other
// (Lamport 1978), or its node's death did. It is given events in causal order, and no physical
// clock decides anything. A reclaimed hold lasts from its Enter to the end of its last part.
#pragma once

#include <list>
#include <map>
#include <unordered_map>

#include "monitor/model/deaths.hpp"

namespace raa::monitor {

class OverlapDetector {
public:
    // Beyond those in use, the locks whose latest sections are remembered.
    static constexpr std::size_t idle_locks = 8'192;

    explicit OverlapDetector(std::optional<std::string> only_lock) : only_lock_{std::move(only_lock)} {}

    void note(const Window& window) { deaths_.note(window); }
    void note(const Gap& gap);
    std::vector<Alarm> check(const EventPtr& event);
    void forget(Incarnation who);

    [[nodiscard]] std::size_t sections_kept() const;

private:
    // The open sections of a lock, and each node's latest closed one: what follows that follows the rest.
    // Both are by mode.
    struct History {
        std::string lock;
        std::array<std::vector<Section>, 2> closed;  // in the order of their ends
        std::array<std::list<Section>, 2> open;      // lists, as tens of thousands may share one lock

        [[nodiscard]] bool idle() const { return open[0].empty() && open[1].empty(); }
    };
    using Histories = std::list<History>;
    struct Hold {
        std::list<Section>::iterator section;
        bool flagged{};
    };

    void find_zombies(const Event& event, std::vector<Alarm>& alarms);
    void enter(const EventPtr& event, std::vector<Alarm>& alarms);
    [[nodiscard]] std::optional<Alarm> compare(const Section& earlier, const Section& later) const;
    [[nodiscard]] std::optional<Alarm> compare_reclaimed(const Section& earlier, const Section& later) const;
    [[nodiscard]] bool separated(const Section& one, const Section& other) const;
    [[nodiscard]] bool may_precede(const Section& one, const Section& other) const;
    void close(const Hold& hold, std::uint64_t end, const EventPtr& exit);
    void close_all(Incarnation who, std::uint64_t end);
    [[nodiscard]] bool stands_for(const Section& newer, const Section& older) const;
    History& use(const std::string& lock);

    std::optional<std::string> only_lock_;
    Deaths deaths_;
    std::map<Incarnation, std::map<std::uint64_t, Hold>> holds_;  // by request
    Histories in_use_;
    Histories idle_;  // the longest idle first
    std::unordered_map<std::string_view, Histories::iterator> locks_;
};

// Whether the nodes' physical clocks show both sections at once, which makes an alarm easier to believe.
bool plain_to_see(const Alarm& alarm);

}  // namespace raa::monitor
