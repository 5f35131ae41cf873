#include "node/core/services/durable/expiry_service.hpp"

#include "node/core/locks/stored_holds.hpp"

namespace raa {
namespace {

// This member's clock may be 10.5% fast. Nobody relies on an --at-least, so that needs no margin.
Duration time_to_removal(const DurableHold& hold) {
    const Duration ttl = hold.ttl.value();
    return ttl + (hold.is_at_least() ? Duration::zero() : (ttl / 1000 + Duration{1}) * 105) - hold.age;
}

}  // namespace

void ExpiryService::started(bool /*first*/) {
    registers_.replica.for_each(register_of_lock({}),
                                [this](const std::string& key, const RegisterValue& /*value*/) {
                                    register_changed(RegisterKind::lock, key.substr(1));
                                    return true;
                                });
}

void ExpiryService::register_changed(RegisterKind kind, const std::string& name) {
    if (kind != RegisterKind::lock) return;
    const Register copy = registers_.replica.read(register_of_lock(name));
    published_[name] = core_.journal.record(event::Stored{name, copy.accepted, copy.value.holds});
    if (copy.value.holds.empty()) published_.erase(name);
    // Another member has removed them. A removal that may have taken effect goes on, to report that.
    const auto removal = expiring_.find(name);
    if (removal != expiring_.end() && !removal->second.applied &&
        std::ranges::none_of(copy.value.holds,
                             [&](const DurableHold& it) { return removal->second.ends(it); })) {
        registers_.rounds.cancel(removal->second.operation);
        expiring_.erase(removal);
    }
    set_timer(name, copy.value);
}

// The members take turns, so that they seldom compete to remove the same hold. The grantor is first, since
// its removal cannot outbid the round in which it is still adding the hold.
void ExpiryService::set_timer(const std::string& lock, const RegisterValue& value) {
    Instant due = never;
    for (const DurableHold& hold : value.holds) {
        if (!hold.ttl) continue;
        const auto place = [&](Member member) { return std::pair{member != hold.grantor.member, member}; };
        const auto ahead = std::ranges::count_if(group_.members().ids(), [&](Member member) {
            return place(member) < place(group_.self().member) && group_.detector().in_touch(member);
        });
        const Instant turn = io_.now.steady + Timing{config_.settings.lease}.renewal_interval() * ahead;
        due = std::min(due, turn + std::max(time_to_removal(hold), Duration::zero()));
    }
    due_.set(lock, expiring_.contains(lock) ? never : due);
}

void ExpiryService::step() {
    while (next_step() <= io_.now.steady) expire(*due_.pop(io_.now.steady));
    // Every save has the uptime. Without one now and then, a host that reboots daily would never count a
    // week.
    if (due_.size() == 0 || io_.now.steady < store_uptime_at_) return;
    store_uptime_at_ = io_.now.steady + std::min<Duration>(config_.settings.lease, std::chrono::minutes{1});
    core_.storage.edit();
}

void ExpiryService::expire(const std::string& lock) {
    Removal& removal = expiring_[lock];
    const Register copy = registers_.replica.read(register_of_lock(lock));
    for (const DurableHold& hold : copy.value.holds) {
        if (hold.ttl && time_to_removal(hold) <= Duration::zero())
            removal.overdue.emplace(hold.token, hold.renewal);
    }
    const auto ends = [&removal](const DurableHold& hold) {
        removal.applied = removal.applied || removal.ends(hold);
        return removal.ends(hold);
    };
    removal.operation = remove_holds(
        registers_, core_.journal, lock, event::Reason::expired, ends, [this, lock](bool /*removed*/) {
            expiring_.erase(lock);
            set_timer(lock, registers_.replica.read(register_of_lock(lock)).value);
        });
}

void ExpiryService::add_to_snapshot(Snapshot& snapshot) const {
    for (const auto& [lock, event] : published_) snapshot.open.push_back(event);
}

}  // namespace raa
