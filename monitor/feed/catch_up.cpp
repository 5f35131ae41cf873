// LiveFeed's dealings with missing events: fetching them, deciding when and why they will not come, and
// noticing when it cannot tell what it is missing.
#include "common/protocol/timing.hpp"
#include "monitor/feed/live.hpp"

namespace raa::monitor {
namespace {

using namespace std::chrono_literals;

// Most holes are events on their way, which another node's vector counted first.
constexpr Duration fetch_after = 40ms;
constexpr Duration fetch_again_after = 500ms;
constexpr Duration look_interval = 20ms;
// A dropped node may only be cut off from its group, and still answer the monitor.
constexpr Duration wait_for_the_dropped = 400ms;
// A live node keeps what the monitor misses, so it is worth waiting for. But nothing that follows its events
// can be checked or shown meanwhile, and so the wait has an end.
constexpr Duration wait_for_the_living = 2min;
constexpr Duration time_to_redial = 4s;
constexpr Duration stop_within = 1s;    // of the last event that was checked
constexpr Duration longest_stop = 10s;  // however many keep coming

}  // namespace

LiveFeed::Node* LiveFeed::node_of(Member member) {
    const std::vector<MemberView>& members = checker_->group().members;
    if (raw(member) >= members.size()) return nullptr;
    const auto found = std::ranges::find_if(nodes_, [&](const Node& node) {
        return node.identity.value_or(node.contact.address()) == members[raw(member)].address;
    });
    return found == nodes_.end() ? nullptr : &*found;
}

bool LiveFeed::sends_heartbeats(const Node& node) const {
    return node.heartbeat && now_ - node.heartbeat_at < unheard_after;
}

// The member's incarnation, if a node that the monitor hears has it in its view and hears from it.
std::optional<Incarnation> LiveFeed::vouched_for(Member member) const {
    if (checker_->group().removed(member)) return std::nullopt;  // nobody lists it as silent any more
    for (const Node& node : nodes_) {
        if (!sends_heartbeats(node) || node.heartbeat->by.member == member) continue;
        if (std::ranges::count(node.heartbeat->silent, member) > 0) continue;
        for (const VectorClock::Entry& entry : node.heartbeat->vector.entries()) {
            if (entry.of.member == member) return entry.of;
        }
    }
    return std::nullopt;
}

Duration LiveFeed::longest_silence() const {
    return Timing{checker_->group().settings.lease}.monitor_patience();
}

// A grant needs a majority. So the vector clocks that the monitor receives reveal every missed grant, as long
// as it hears one node of every majority, or one node that is itself in contact with a majority. Otherwise,
// grants could go unnoticed, which is a blind spot.
void LiveFeed::look_for_blind_spots(bool ending) {
    const std::vector<Member> voters = formed_ ? checker_->group().voters() : std::vector<Member>{};
    const std::size_t size = voters.size();
    bool hears_a_ready_node = false;
    std::size_t unheard = 0;
    std::size_t refusing = 0;
    for (const Member voter : voters) {
        const Node* node = node_of(voter);
        if (node != nullptr && node->locked_out) {
            ++refusing;
        } else if (node != nullptr && node->identity && node->contact.silence(now_) < unheard_after) {
            hears_a_ready_node |= node->heartbeat && node->heartbeat->readiness == Readiness::ready;
        } else if (node == nullptr || !node->said_bye()) {
            ++unheard;
        }
    }
    const bool hidden_majority = unheard + refusing > size / 2;
    if (hears_a_ready_node || !hidden_majority) in_contact_at_ = now_;
    const bool lasting = ending || refusing > size / 2 || now_ - in_contact_at_ >= longest_silence();
    if (!hidden_majority || !lasting) return;
    const bool news = checker_->see(refusing > 0 ? BlindSpot::locked_out : BlindSpot::lost_contact);
    if (ending) {
        blackout_.reset();
    } else if (news) {
        config_.notify("the group is out of sight: the verdict is incomplete");
        if (refusing == 0) begin_blackout(voters);
    }
}

// The blind spot ends if the same processes come back. They still have their events, whose vector clocks
// reveal whatever else has happened.
void LiveFeed::begin_blackout(const std::vector<Member>& voters) {
    blackout_ = {.needed = voters.size() - voters.size() / 2};
    for (const Member voter : voters) {
        const Node* node = node_of(voter);
        if (node != nullptr && node->heartbeat) blackout_->unheard.insert(node->heartbeat->by);
    }
}

void LiveFeed::hear_again(Incarnation who) {
    if (!blackout_ || blackout_->unheard.erase(who) == 0 || --blackout_->needed > 0) return;
    blackout_.reset();
    in_contact_at_ = now_;
    checker_->clear(BlindSpot::lost_contact);
    config_.notify("the group is in sight again");
}

void LiveFeed::fill_holes() {
    if (now_ < holes_due_) return;
    holes_due_ = now_ + look_interval;
    std::map<Incarnation, Want> wants;
    for (const Missing& hole : checker_->missing()) {
        const auto old = wants_.find(hole.of);
        const bool stuck = old != wants_.end() && old->second.hole.first == hole.first;
        Want& want = wants[hole.of] = stuck ? old->second : Want{hole, now_};
        want.hole = hole;
        // An answer has just filled a part of the hole, so ask for the next part at once.
        if (old != wants_.end() && !stuck && old->second.asked) want.since -= fetch_after;
    }
    wants_ = std::move(wants);
    if (list_) match_members();
    bool behind = false;
    for (auto& [of, want] : wants_) behind |= pursue(want);
    if (!behind) {
        checker_->clear(BlindSpot::behind);
    } else if (checker_->see(BlindSpot::behind)) {
        config_.notify("a member is out of reach: checking goes on when its events have been fetched");
    }
}

// Whether others went on hearing news of the incarnation while the monitor ran, while the monitor did not.
bool LiveFeed::ran_on_unseen(const Missing& hole) const {
    if (hole.heard_at) return hole.cited_at > *hole.heard_at + unheard_after;
    if (!outset_) return true;
    return hole.cited_at > outset_->time + (outset_->listed.contains(hole.of) ? unheard_after : 0s);
}

// A node's last events count as lost only if the monitor heard it until it died. If it ran on, they could
// have been fetched, and so count as missed.
Cause LiveFeed::cause_after_death(const Missing& hole) const {
    return ran_on_unseen(hole) ? Cause::forgotten : Cause::dead;
}

// Fetches the missing events, or gives them up. True if the wait has become so long that the user should
// know.
bool LiveFeed::pursue(Want& want) {
    const Missing& hole = want.hole;
    Node* node = node_of(hole.of.member);
    const Duration waited = now_ - want.since;
    if (node == nullptr) {
        // Vectors count a new member's events before any list names it.
        if (waited >= longest_silence()) checker_->give_up(hole.of, hole.last, cause_after_death(hole));
        return false;
    }
    const bool still_queued = node->behind && hole.first > node->streamed;
    // Fetch nothing before the node's first snapshot, which may show that these events are too old to check.
    if (node->heartbeat && waited >= fetch_after && !still_queued &&
        (!want.asked || now_ - *want.asked >= fetch_again_after)) {
        want.asked = now_;
        node->contact.ask(Fetch{hole.of, hole.first});
    }

    // A node that answers, but not as a member, has restarted or belongs to another group.
    const bool answering = node->heartbeat || node->partial;
    const Duration unheard = answering ? std::min(waited, node->contact.silence(now_)) : waited;
    const bool dropped = hole.dropped && unheard >= (node->heartbeat ? wait_for_the_dropped : stop_within);
    if (!dropped && unheard < (node->written_off ? fetch_after : longest_silence()))
        return waited >= longest_silence();

    const bool alive = !dropped && vouched_for(hole.of.member).has_value();
    // If the monitor hears nobody, the fault may be its own.
    const bool may_live =
        alive ||
        (!dropped && std::ranges::none_of(nodes_, [&](const Node& any) { return sends_heartbeats(any); }));
    if (alive) complain(*node, "the group reaches it, and the monitor does not");
    if (may_live && node->heartbeat && !node->written_off &&
        unheard < longest_silence() + wait_for_the_living)
        return true;
    if (!dropped) node->written_off = alive;
    node->given_up = hole.of;
    checker_->give_up(hole.of, hole.last, alive ? Cause::unreachable : cause_after_death(hole));
    return false;
}

void LiveFeed::take(Node& /*node*/, const Fetched& fetched) {
    const Fetch& asked = fetched.asked;
    holes_due_ = now_;
    if (!fetched.events.empty()) {
        for (const EventPtr& event : fetched.events) see(event);
        const std::uint64_t first = fetched.events.front()->seq;
        if (first > asked.from) checker_->give_up(asked.of, first - 1, Cause::forgotten);
    } else if (const auto want = wants_.find(asked.of); want != wants_.end()) {
        const Missing& hole = want->second.hole;
        if (want->second.asked && hole.first == asked.from)
            checker_->give_up(asked.of, hole.last, cause_after_death(hole));
    }
}

void LiveFeed::stop() {
    if (checker_->full()) {
        checker_->clear(BlindSpot::behind);
        return;
    }
    advance_clock();
    const Instant start = now_;
    const auto run_until = [&](const auto& done) {
        for (turn(); now_ - start < longest_stop && !done(); turn()) wait(look_interval, -1);
    };

    // The window ends where the nodes are now, however far behind their publications may be.
    for (Node& node : nodes_) {
        node.answered = false;
        node.contact.describe(node.next_page(), now_);
    }
    run_until([&] {
        return std::ranges::all_of(nodes_, [&](const Node& node) {
            const Duration silence = node.contact.silence(now_);
            if (node.answered || node.said_bye()) return true;
            // The way to it may have healed since it was last dialled.
            const auto want = node.heartbeat ? wants_.find(node.heartbeat->by) : wants_.end();
            if (now_ - start < time_to_redial && want != wants_.end() && ran_on_unseen(want->second.hole))
                return false;
            return silence >= (node.partial ? longest_silence() : unheard_after);
        });
    });
    checker_->stop();
    look_for_blind_spots(true);
    std::uint64_t checked = checker_->summary().events;
    Instant checked_at = now_;
    run_until([&] {
        if (std::exchange(checked, checker_->summary().events) != checker_->summary().events)
            checked_at = now_;
        return checker_->settled() || now_ - checked_at >= stop_within;
    });

    for (std::size_t index = 0; formed_ && index < checker_->group().members.size(); ++index) {
        const auto member = static_cast<Member>(index);
        Node* node = node_of(member);
        const std::optional<Incarnation> alive = vouched_for(member);
        if (node == nullptr || !alive || (node->heartbeat && node->contact.silence(now_) < longest_silence()))
            continue;
        complain(*node, "the group reaches it, and the monitor does not");
        checker_->give_up(*alive, 0, Cause::unreachable);
    }
    for (const Missing& hole : checker_->missing()) {
        const Node* node = node_of(hole.of.member);
        const bool running = node != nullptr && node->heartbeat && node->heartbeat->by == hole.of &&
                             node->contact.silence(now_) < stop_within / 2;
        const bool unreached =
            (node == nullptr || !node->heartbeat) && vouched_for(hole.of.member) == hole.of;
        checker_->give_up(hole.of, hole.last,
                          running     ? Cause::forgotten
                          : unreached ? Cause::unreachable
                                      : cause_after_death(hole));
    }
    checker_->clear(BlindSpot::behind);
}

}  // namespace raa::monitor
