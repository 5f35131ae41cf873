// Two conflicting sections of one lock overlap unless the end of one happened before the start of the other
// (Lamport 1978), or its node's death or its withdrawal did. It is given events in causal order, and no
// physical clock decides anything. A reclaimed hold lasts from its Enter to the end of its last part. An
// entry that the events do not settle either way is a Doubt.
#pragma once

#include <list>
#include <map>
#include <unordered_map>

#include "monitor/model/forgotten.hpp"
#include "monitor/model/withdrawals.hpp"

namespace raa::monitor {

class OverlapDetector {
public:
    // Beyond those in use, the locks whose latest sections are remembered. Up to as many again are kept while
    // the end of their last section has yet to get round.
    static constexpr std::size_t idle_locks = 8'192;

    struct Findings {
        std::vector<Alarm> alarms;
        std::optional<Doubt> doubt;
    };

    explicit OverlapDetector(std::optional<std::string> only_lock) : only_lock_{std::move(only_lock)} {}

    void note(const Window& window) { deaths_.note(window); }
    void note(const Gap& gap);
    Findings check(const EventPtr& event);
    void forget(Incarnation who);

    [[nodiscard]] const Withdrawals& withdrawals() const { return withdrawals_; }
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

    // Of two conflicting sections: they are in order, or at fault, or the events do not say.
    using Comparison = std::variant<std::monostate, Alarm, Unknown>;

    static Comparison check_tokens(const Section& earlier, const Section& later);
    void find_zombies(const Event& event, std::vector<Alarm>& alarms);
    void enter(const EventPtr& event, Findings& findings);
    [[nodiscard]] Comparison compare(const Section& earlier, const Section& later) const;
    [[nodiscard]] Comparison compare_reclaimed(const Section& earlier, const Section& later) const;
    [[nodiscard]] bool may_precede(const Section& one, const Section& other) const;
    [[nodiscard]] bool follows_forgotten(const Section& section, const History& history) const;
    void close(const Hold& hold, std::uint64_t end, const EventPtr& exit);
    void close_all(Incarnation who, std::uint64_t end);
    void remember(const Section& closed, std::vector<Section>& sections);
    void make_room(const Section& latest);
    void forget(const Section& section);
    History& use(const std::string& lock);

    std::optional<std::string> only_lock_;
    Deaths deaths_;
    Withdrawals withdrawals_;
    Forgotten forgotten_;
    std::map<Incarnation, std::map<std::uint64_t, Hold>> holds_;  // by request
    Histories in_use_;
    Histories idle_;  // the longest idle first
    std::unordered_map<std::string_view, Histories::iterator> locks_;
};

// Whether the nodes' physical clocks show both sections at once, which makes an alarm easier to believe.
bool plain_to_see(const Alarm& alarm);

}  // namespace raa::monitor
