// What the monitor's model tells its views.
#pragma once

#include <limits>
#include <tuple>

#include "common/protocol/monitoring.hpp"
#include "monitor/model/group.hpp"

namespace raa::monitor {

// Where the watch of an incarnation began, if not at its first event.
struct Window {
    Heartbeat heartbeat;
    std::vector<std::uint64_t> open;  // the earlier events that its snapshot held

    static void fields(auto& self, auto& field) {
        field("pulse", self.heartbeat);
        field("open", self.open);
    }
};

enum class Absence : std::uint8_t {
    early,   // before the watch began
    lost,    // their node died before it published them
    missed,  // published, and the monitor could not get them
};
constexpr auto names(Absence /*unused*/) {
    return name_list("early", "lost", "missed");
}

// Events that will never be checked.
struct Gap {
    Incarnation of;
    std::uint64_t first{};
    std::uint64_t last{};
    Absence why{};

    [[nodiscard]] std::uint64_t size() const { return last - first + 1; }
    static void fields(auto& self, auto& field) {
        field("incarnation", self.of);
        field("first", self.first);
        field("last", self.last);
        field("why", self.why);
    }
};

// Names a hold through any number of reclaims.
struct HoldName {
    Incarnation grantor;
    Token token{};
    std::string lock;

    friend bool operator==(const HoldName&, const HoldName&) = default;
    friend bool operator<(const HoldName& one, const HoldName& other) {
        return std::tie(one.grantor, one.token, one.lock) < std::tie(other.grantor, other.token, other.lock);
    }
};

// One stay in a critical section; of a hold that was reclaimed, the part at one node.
struct Section {
    static constexpr std::uint64_t unended = std::numeric_limits<std::uint64_t>::max();

    EventPtr enter;                              // an Enter, or the Request that resumes a hold
    EventPtr exit;                               // null while it is open, or if the Exit is in a gap
    std::uint64_t end = unended;                 // the earliest event of its node that can have ended it
    std::uint64_t deaths_known{};                // how many its node had had word of when it began
    std::shared_ptr<const DurableHold> durable;  // if it is one; `enter` is then no event of the run

    void close_if_its_exit(const EventPtr& event);
    [[nodiscard]] Incarnation by() const { return enter->by; }
    [[nodiscard]] bool resumed() const { return std::holds_alternative<event::Request>(enter->what); }
    [[nodiscard]] bool began_after(const Section& other) const {
        return enter->vector.at(other.by()) >= other.enter->seq;
    }
    [[nodiscard]] const event::Subject& subject() const;
    [[nodiscard]] Token token() const;
};

enum class Fault : std::uint8_t {
    overlap,  // neither section ended before the other began
    zombie,   // `first` went on causally after its node was dropped; there is no `second`
    token,    // `first` came before `second`, whose token is no higher
};
constexpr auto names(Fault /*unused*/) {
    return name_list("overlap", "held_after_drop", "token_order");
}

struct Alarm {
    Fault fault{};
    Section first;  // as it was known when the alarm was raised
    std::optional<Section> second;
    EventPtr drop;  // for a zombie
};

// What the events leave open about an entry.
enum class Unknown : std::uint8_t {
    order,      // an earlier holder may have withdrawn, or its node have died, but no word of that was seen
    forgotten,  // it is not known to follow every section that the monitor has forgotten
    tokens,     // its token is lower than that of a section which probably came first
};
constexpr auto names(Unknown /*unused*/) {
    return name_list("order", "forgotten", "tokens");
}

// An entry that can be shown neither to be in order nor to be at fault.
struct Doubt {
    Unknown what{};
    Section section;
};

enum class Verdict : std::uint8_t { clean, overlap, incomplete };  // the values are the exit codes
constexpr auto names(Verdict /*unused*/) {
    return name_list("clean", "overlap", "incomplete");
}

// Why the group may have granted locks unseen. Unlike with a gap, nobody can say how many events that was.
enum class BlindSpot : std::uint8_t { never_formed, locked_out, lost_contact, found_late, behind, cut_short };
constexpr auto names(BlindSpot /*unused*/) {
    return name_list("never_formed", "locked_out", "lost_contact", "found_late", "behind", "cut_short");
}

// A request that had not been granted when the watch ended.
struct Waiting {
    EventPtr asked;  // its latest Park or Request
    Duration waited{};
};

struct Summary {
    std::uint64_t events{};
    std::uint64_t entries{};
    std::uint64_t overlaps{};  // entries that overlap a section checked before them, and zombies
    std::uint64_t token_faults{};
    std::uint64_t unproved{};  // entries in doubt
    std::uint64_t missed{};
    std::uint64_t lost{};
    // The one to show: the first, or else the first that the nodes' physical clocks show too. Its sections
    // get their exits as those come.
    std::optional<Alarm> alarm;
    std::optional<Doubt> doubt;  // the first
    std::vector<BlindSpot> unwatched;
    std::vector<Waiting> waiting;  // once finished; the longest wait first

    [[nodiscard]] bool complete() const { return missed == 0 && unproved == 0 && unwatched.empty(); }
    [[nodiscard]] Verdict verdict() const {
        if (alarm) return Verdict::overlap;
        return complete() ? Verdict::clean : Verdict::incomplete;
    }
};

// A view overrides what it needs, and is given to Checker::attach.
class Observer {
public:
    Observer() = default;
    Observer(const Observer&) = delete;
    Observer& operator=(const Observer&) = delete;
    virtual ~Observer() = default;

    // Before the first event, and whenever names, members or settings change.
    virtual void on_group(const Group& /*group*/) {}
    virtual void on_window(const Window& /*window*/) {}
    // Every checked event, once and in causal order, whatever its lock: see `concerns`.
    virtual void on_event(const EventPtr& /*event*/) {}
    virtual void on_gap(const Gap& /*gap*/) {}
    // Straight after the event that raised it. With `-a none` that is nearly every entry.
    virtual void on_alarm(const Alarm& /*alarm*/) {}
    virtual void on_doubt(const Doubt& /*doubt*/) {}
    // These two come as they arrive, in no order with the events.
    virtual void on_heartbeat(const Heartbeat& /*heartbeat*/) {}
    virtual void on_eventcount(Member /*owner*/, const EventcountValue& /*count*/) {}
    // The watch of an incarnation ended with its event `last`.
    virtual void on_close(Incarnation /*of*/, std::uint64_t /*last*/) {}
    virtual void on_finish(const Summary& /*summary*/) {}
};

template <class... Kinds>
bool is(const Event& event) {
    return (std::holds_alternative<Kinds>(event.what) || ...);
}

// The request that an event is about, or null.
const event::Subject* subject_of(const Event& event);

// Whether the event is about a slot of a semaphore. The semaphore's own events tell of the same caller.
bool is_internal(const Event& event);
// Whether the views leave the event out, unless they are asked for every message.
bool is_detail(const Event& event);

// What a Request reclaims, or null.
const event::Reclaim* reclaim_of(const Event& event);

// The seal in a Request or an Enter, if its client can withdraw that request.
std::optional<std::uint64_t> seal_of(const Event& event);

// Whether the event begins a hold or resumes one, and which.
bool goes_inside(const Event& event);
HoldName hold_of(const Event& entry);

// Who asked, in a Park or a Request.
RequesterPtr client_of(const Event& asked);

// Whether `--lock` lets an event through: it is about that lock, or about the group's members.
bool concerns(const Event& event, const std::optional<std::string>& lock);

}  // namespace raa::monitor
