#include "monitor/model/holds.hpp"

#include "common/text/text.hpp"

namespace raa::monitor {

void Holds::note(const EventPtr& event) {
    if (goes_inside(*event)) {
        const ClaimId claim{event->by, subject_of(*event)->request};
        const HoldName& name = claims_[claim] = hold_of(*event);
        Hold& hold = holds_.try_emplace(name, Hold{claim, event->time}).first->second;
        // A dead grantor's Enter may come after the reclaim.
        if (!is<event::Enter>(*event)) hold.latest = claim;
        hold.since = std::min(hold.since, event->time);
    } else if (const auto* exit = std::get_if<event::Exit>(&event->what)) {
        if (const auto claim = claims_.find({event->by, exit->subject.request}); claim != claims_.end())
            end(claim);
    } else if (const auto* drop = std::get_if<event::Drop>(&event->what)) {
        forget(drop->peer);
    } else if (is<event::LeaseExpired, event::Bye>(*event)) {
        forget(event->by);
    }
}

// Any of its claims may have ended in the gap.
void Holds::note(const Gap& gap) {
    if (gap.why == Absence::missed) forget(gap.of);
}

void Holds::forget(Incarnation who) {
    for (auto claim = claims_.lower_bound({who, 0}); claim != claims_.end() && claim->first.first == who;)
        claim = end(claim);
}

Holds::Claims::iterator Holds::end(Claims::iterator claim) {
    const auto hold = holds_.find(claim->second);
    if (hold != holds_.end() && hold->second.latest == claim->first) holds_.erase(hold);
    return claims_.erase(claim);
}

bool Holds::outdated(const Event& event) const {
    const event::Subject* subject = subject_of(event);
    const auto claim = subject != nullptr ? claims_.find({event.by, subject->request}) : claims_.end();
    if (claim == claims_.end()) return false;
    const auto hold = holds_.find(claim->second);
    return hold == holds_.end() || hold->second.latest != claim->first;
}

event::Decide Holds::as_seen(Incarnation by, event::Decide decision) const {
    const auto of_this_lock = [&](const auto& claim) { return claim.second.lock == decision.lock; };
    if (decision.why == "holding the lock" &&
        std::none_of(claims_.lower_bound({by, 0}), claims_.upper_bound({by, UINT64_MAX}), of_this_lock))
        decision.why = "about to enter";
    return decision;
}

WallTime Holds::since(const Event& entry) const {
    const auto hold = holds_.find(hold_of(entry));
    return hold != holds_.end() ? hold->second.since : entry.time;
}

std::string Holds::narrate(const EventPtr& event, const Group& group) {
    if (const auto* decision = std::get_if<event::Decide>(&event->what)) {
        Event seen = *event;
        seen.what = as_seen(event->by, *decision);
        return tell(seen, group.names());
    }
    const bool moved_on = is<event::Exit>(*event) && outdated(*event);
    note(event);
    if (!moved_on) return tell(*event, group.names());
    return "ends its old claim on " + printable(subject_of(*event)->lock) + ": the hold was reclaimed";
}

}  // namespace raa::monitor
