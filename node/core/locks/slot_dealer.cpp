#include "node/core/locks/slot_dealer.hpp"

namespace raa {
namespace {

// 0 if there is none.
template <std::size_t size>
std::uint8_t first_free(const std::bitset<size>& used, std::uint8_t limit) {
    for (std::uint8_t slot = 1; slot <= limit; ++slot) {
        if (!used.test(slot)) return slot;
    }
    return 0;
}

}  // namespace

SlotDealer::SlotDealer(const Io& io, const NodeConfig& config, Group& group, const Replica& replica)
    : io_{io}, timing_{config.settings.lease}, group_{group}, replica_{replica} {
    group.add_listener(*this);
}

void SlotDealer::seat(Stamp stamp, Seat seat) {
    for (const std::string& name : seat.semaphores) {
        Semaphore& semaphore = semaphores_[name];
        semaphore.widest = std::max(semaphore.widest, seat.limit);
        if (seat.slot != 0) semaphore.taken.emplace(seat.slot, stamp.by);
        if (seat.slot == 0) semaphore.waiting.insert(stamp);
        if (seat.slot == 0 && seat.trying) semaphore.tries.insert(stamp);
        to_deal_.insert(name);
    }
    if (is_own(stamp)) untold_.insert(stamp);
    if (is_own(stamp) && seat.slot == 0) ++own_waiters_;
    seats_.emplace(stamp, std::move(seat));
}

SlotDealer::Seat SlotDealer::unseat(Stamp stamp) {
    Seat seat = std::move(seats_.extract(stamp).mapped());
    for (const std::string& name : seat.semaphores) {
        Semaphore& semaphore = semaphores_.at(name);
        semaphore.waiting.erase(stamp);
        semaphore.tries.erase(stamp);
        if (seat.slot != 0) {
            const auto [first, end] = semaphore.taken.equal_range(seat.slot);
            semaphore.taken.erase(
                std::find_if(first, end, [&](const auto& it) { return it.second == stamp.by; }));
            semaphore.last_left[seat.slot] = io_.now.steady;
        }
        if (semaphore.waiting.empty() && semaphore.taken.empty()) semaphores_.erase(name);
        to_deal_.insert(name);
    }
    if (is_own(stamp) && seat.slot == 0) --own_waiters_;
    untold_.erase(stamp);
    return seat;
}

void SlotDealer::add(Stamp own, Caller caller) {
    seat(own, {std::move(caller)});
}

void SlotDealer::miss(Stamp own, bool silent) {
    const Seat& before = seats_.at(own);
    // If another caller is known to have had the slot since it was dealt, then news will say when it is free.
    const bool explained = std::ranges::any_of(before.semaphores, [&](const std::string& name) {
        const Semaphore& semaphore = semaphores_.at(name);
        const auto left = semaphore.last_left.find(before.slot);
        return semaphore.taken.count(before.slot) > 1 ||
               (left != semaphore.last_left.end() && left->second > before.dealt_at);
    });
    Seat after = unseat(own);
    after.shunned.set(std::exchange(after.slot, 0), !explained);
    after.has_missed = true;
    after.doubtful |= silent;
    seat(own, std::move(after));
}

void SlotDealer::remove(Stamp caller) {
    if (!seats_.contains(caller)) return;
    unseat(caller);
    if (is_own(caller) && group_.stage() != Group::Stage::expired)
        group_.tell_peers(SlotMessage{SlotVerb::leaves, caller.time});
}

void SlotDealer::receive(Incarnation from, const SlotMessage& message) {
    const Stamp stamp{message.request, from};
    remove(stamp);
    const std::set<std::string> names{message.semaphores.begin(), message.semaphores.end()};
    if (message.verb != SlotVerb::leaves && message.limit <= limits::slots && message.slot <= message.limit)
        seat(stamp, {{{names.begin(), names.end()}, message.limit, message.slot}});
}

SlotMessage SlotDealer::news_of(Stamp own) const {
    const Seat& seat = seats_.at(own);
    return {seat.slot == 0 ? SlotVerb::waits : SlotVerb::takes, own.time, seat.semaphores, seat.limit,
            seat.slot};
}

// The slots that are taken, and those that fall to the waiters before `caller`. This node's own waiters
// among those that get one are added to `lucky`.
SlotDealer::Slots SlotDealer::spoken_for(const std::string& name, Stamp caller, bool with_durable,
                                         std::vector<Stamp>* lucky) const {
    const Semaphore& semaphore = semaphores_.at(name);
    Slots used;
    for (const auto& [slot, node] : semaphore.taken) used.set(slot);
    for (const DurableHold& hold : replica_.peek(register_key(RegisterKind::lock, name)).holds) {
        const std::uint8_t slot = hold.client->remarks.slot.value_or(0);
        if (with_durable && slot < used.size()) used.set(slot);
    }
    for (const Stamp& waiter : semaphore.waiting) {
        if (waiter >= caller || first_free(used, semaphore.widest) == 0) break;
        if (!is_own(waiter) && group_.detector().suspects(waiter.by)) continue;
        const std::uint8_t slot = first_free(used, seats_.at(waiter).limit);
        used.set(slot);
        if (slot != 0 && lucky != nullptr && is_own(waiter)) lucky->push_back(waiter);
    }
    return used;
}

std::uint8_t SlotDealer::choose(Stamp own, bool with_durable) const {
    const Seat& seat = seats_.at(own);
    Slots used = seat.shunned;
    for (const std::string& name : seat.semaphores) used |= spoken_for(name, own, with_durable);
    return first_free(used, seat.limit);
}

std::optional<SlotDealer::Deal> SlotDealer::deal(const std::string& name) const {
    const auto semaphore = semaphores_.find(name);
    if (semaphore == semaphores_.end() || own_waiters_ == 0) return std::nullopt;
    std::vector<Stamp> lucky;
    static_cast<void>(spoken_for(name, Stamp{LamportTime{UINT64_MAX}}, true, &lucky));
    for (const Stamp& own : lucky) {
        if (const std::uint8_t slot = choose(own, true); slot != 0) return Deal{own, slot};
    }
    if (semaphore->second.tries.empty()) return std::nullopt;
    // This member's copy may have a durable hold that is over. Trying that slot once has the register read.
    const Stamp own = *semaphore->second.tries.begin();
    const Seat& seat = seats_.at(own);
    const auto silent = [&](const auto& taken) {
        return taken.first <= seat.limit && taken.second != group_.self() &&
               group_.detector().suspects(taken.second);
    };
    return Deal{own, choose(own, seat.has_missed),
                seat.doubtful || std::ranges::any_of(semaphore->second.taken, silent)};
}

std::optional<SlotDealer::Deal> SlotDealer::take_deal() {
    for (; !to_deal_.empty(); to_deal_.erase(to_deal_.begin())) {
        const std::optional<Deal> found = deal(*to_deal_.begin());
        if (!found) continue;
        if (found->slot == 0) return found;  // its request now fails, and is removed
        Seat lucky = unseat(found->caller);
        lucky.slot = found->slot;
        lucky.dealt_at = io_.now.steady;
        const Stamp caller = found->caller;
        seat(caller, std::move(lucky));
        // At once, so that the news is ahead of the slot's REQUEST.
        untold_.erase(caller);
        group_.tell_peers(news_of(caller));
        return found;
    }
    while (!untold_.empty()) group_.tell_peers(news_of(untold_.extract(untold_.begin()).value()));
    return std::nullopt;
}

void SlotDealer::register_changed(const std::string& semaphore) {
    if (semaphores_.contains(semaphore)) to_deal_.insert(semaphore);
}

// No news comes when a shunned slot is free again, or when a waiter's node falls silent.
void SlotDealer::step() {
    if (io_.now.steady < next_step()) return;
    look_again_at_ = io_.now.steady + timing_.retransmission();
    for (auto& [stamp, seat] : seats_) {
        if (!is_own(stamp) || seat.slot != 0) continue;
        if (!seat.trying) seat.shunned.reset();
        to_deal_.insert(seat.semaphores.front());
    }
}

void SlotDealer::started(bool /*first*/) {
    seats_.clear();
    semaphores_.clear();
    untold_.clear();
    own_waiters_ = 0;
}

void SlotDealer::peer_added(Incarnation peer) {
    for (const auto& [stamp, seat] : seats_) {
        if (is_own(stamp)) group_.transport().send(peer, news_of(stamp));
    }
}

void SlotDealer::peer_left(Incarnation peer) {
    for (auto next = seats_.begin(); next != seats_.end();) {
        if (const Stamp stamp = (next++)->first; stamp.by == peer) remove(stamp);
    }
}

}  // namespace raa
