#include "node/core/services/eventcount/owner.hpp"

#include <limits>

#include "common/invariant.hpp"
#include "common/text/text.hpp"

namespace raa {

void EventcountOwner::receive(Incarnation from, const CountMessage& message) {
    if (message.verb == CountVerb::ownership) {
        ownership_.learn(message.name, from.member);
        if (!ownership_.has(message.name)) return;
        storage_.when_stored(this, [this, from, name = message.name] {
            group_.transport().send(from, CountMessage{CountVerb::noted, name});
        });
    } else if (message.verb == CountVerb::noted) {
        if (const auto found = counts_.find(message.name); found != counts_.end()) {
            found->second.noted.insert(from.member);
            publish(message.name, found->second);
        }
    } else {
        inbox_.emplace_back(from, message);
    }
}

bool EventcountOwner::serve_calls() {
    bool acted = false;
    for (; !inbox_.empty() && !frozen_ && !paused_ && ownership_.recovered();
         inbox_.pop_front(), acted = true) {
        serve(inbox_.front().first, inbox_.front().second);
    }
    return acted;
}

void EventcountOwner::serve(Incarnation from, const CountMessage& message) {
    if (message.verb == CountVerb::forget) return forget(from, message);
    const auto found = counts_.find(message.name);
    const bool known = found != counts_.end() && found->second.counted > 0;
    if (!known && ownership_.has(message.name)) {
        CountMessage answer{CountVerb::lost, message.name, message.call};
        if (ownership_.owner(message.name) != group_.self().member) {
            answer.verb = CountVerb::elsewhere;
            answer.share = ownership_.record_of(message.name).owner;
        }
        return group_.transport().send(from, answer);
    }
    switch (message.verb) {
    case CountVerb::read:
        return await(message.name, 0, {from, message.call});
    case CountVerb::await:
        return await(message.name, message.value, {from, message.call});
    case CountVerb::advance:
        if (!message.advance) return;
        if (!known && !has_room_for(message.name)) {
            return group_.transport().send(from, CountMessage{CountVerb::full, message.name, message.call});
        }
        return advance(from, message);
    default:
        return;
    }
}

// Owners do not ask each other before they create, so together they can pass limits::eventcounts. Each share
// of the names therefore has a quota too, which keeps the group below limits::eventcounts_at_worst.
bool EventcountOwner::has_room_for(const std::string& name) const {
    std::size_t in_group = ownership_.size();
    if (in_group >= limits::eventcounts) return false;
    const Member share = ownership_.hashed_share(name);
    std::size_t in_share = 0;
    for (const auto& [other, count] : counts_) {
        if (count.counted == 0) continue;
        if (!ownership_.has(other)) ++in_group;  // its first advance is still being stored
        if (ownership_.hashed_share(other) == share) ++in_share;
    }
    const std::size_t shares = group_.members().list().homes.size();
    const std::size_t quota = (limits::eventcounts_at_worst - limits::eventcounts) / shares;
    return in_group < limits::eventcounts && in_share < quota;
}

void EventcountOwner::advance(Incarnation from, const CountMessage& message) {
    const AdvanceId id = *message.advance;
    const Waiter waiter{from, message.call, true};
    if (const auto last = receipt_of_.find(id.caller);
        last != receipt_of_.end() && last->second->id.number >= id.number) {
        // A retry counts once. Nobody waits for an advance that its caller has since followed with another.
        if (last->second->id.number == id.number) await(message.name, last->second->value, waiter);
        return;
    }
    if (message.retry.value_or(false) && receipts_forgotten_ && id.began <= receipts_forgotten_)
        return group_.transport().send(from, CountMessage{CountVerb::unsure, message.name, message.call});
    Count& count = counts_[message.name];
    if (count.counted == std::numeric_limits<std::int64_t>::max()) {
        return group_.transport().send(from, CountMessage{CountVerb::full, message.name, message.call});
    }
    remember({id, ++count.counted});
    storage_.edit();
    storage_.when_stored(this, [this, name = message.name] { on_stored(name); });
    await(message.name, count.counted, waiter);
}

void EventcountOwner::await(const std::string& name, std::int64_t value, Waiter waiter) {
    Count& count = counts_[name];
    count.waiters.emplace(value, waiter);
    publish(name, count);
    if (count.counted == 0 && count.waiters.empty()) counts_.erase(name);
}

void EventcountOwner::forget(Incarnation from, const CountMessage& message) {
    const auto found = counts_.find(message.name);
    if (found == counts_.end()) return;
    auto& waiters = found->second.waiters;
    const auto [first, last] = waiters.equal_range(message.value);
    const auto waiter = std::find_if(first, last, [&](const auto& entry) {
        return entry.second.asker == from && entry.second.call == message.call;
    });
    if (waiter != last) waiters.erase(waiter);
    if (found->second.counted == 0 && waiters.empty()) counts_.erase(found);
}

// One more advance is on disk. The ownership record is sent only after the first is: if the others had the
// ownership record while the value was not on disk, a crash of the owner would be reported as a lost value.
void EventcountOwner::on_stored(const std::string& name) {
    Count& count = counts_.at(name);
    if (count.stored++ == 0) {
        ownership_.learn(name, group_.self().member);
        count.noted.insert(group_.self().member);
        for (const Incarnation peer : group_.view().peers())
            group_.transport().send(peer, CountMessage{CountVerb::ownership, name});
    }
    publish(name, count);
}

void EventcountOwner::publish(const std::string& name, Count& count) {
    // A value that is told before it is on disk could fall again after a crash.
    RAA_INVARIANT(count.value <= count.stored && count.stored <= count.counted,
                  "eventcount {} has told {}, stored {} and counted {}", quote(name), count.value,
                  count.stored, count.counted);
    // The first value also waits until a majority has the ownership record.
    while (count.value < count.stored && (count.value > 0 || group_.members().is_majority(count.noted))) {
        journal_.record(event::Advance{name, count.value + 1});
        ++count.value;
    }
    while (!count.waiters.empty() && count.waiters.begin()->first <= count.value) {
        const auto [awaited, waiter] = *count.waiters.begin();
        count.waiters.erase(count.waiters.begin());
        group_.transport().send(waiter.asker, CountMessage{CountVerb::value, name, waiter.call,
                                                           waiter.advanced ? awaited : count.value});
    }
}

void EventcountOwner::remember(const Receipt& receipt) {
    if (const auto old = receipt_of_.find(receipt.id.caller); old != receipt_of_.end())
        receipts_.erase(old->second);
    receipt_of_[receipt.id.caller] = receipts_.insert(receipts_.end(), receipt);
    if (receipts_.size() > limits::eventcount_callers) {
        receipts_forgotten_ = std::max(receipts_forgotten_, receipts_.front().id.began);
        receipt_of_.erase(receipts_.front().id.caller);
        receipts_.pop_front();
    }
}

void EventcountOwner::peer_joined(Incarnation peer) {
    for (const auto& [name, count] : counts_) {
        if (count.value < count.stored)
            group_.transport().send(peer, CountMessage{CountVerb::ownership, name});
    }
}

void EventcountOwner::peer_left(Incarnation peer) {
    std::erase_if(inbox_, [&](const auto& entry) { return entry.first == peer; });
    drop_waiters([&](const Waiter& waiter) { return waiter.asker == peer; });
}

void EventcountOwner::expired() {
    inbox_.clear();
    drop_waiters([](const Waiter&) { return true; });
}

void EventcountOwner::drop_waiters(const std::function<bool(const Waiter&)>& unwanted) {
    for (auto& [name, count] : counts_) {
        std::erase_if(count.waiters, [&](const auto& entry) { return unwanted(entry.second); });
    }
    std::erase_if(
        counts_, [](const auto& named) { return named.second.counted == 0 && named.second.waiters.empty(); });
}

void EventcountOwner::members_changed() {
    for (auto& [name, count] : counts_) publish(name, count);
}

std::optional<Bequest> EventcountOwner::bequest() const {
    const auto known = [](const auto& named) { return named.second.value == named.second.counted; };
    if (!frozen_ || !std::ranges::all_of(counts_, known)) return std::nullopt;
    return Bequest{group_.self().member,
                   group_.members().epoch(),
                   values(),
                   {receipts_.begin(), receipts_.end()},
                   receipts_forgotten_};
}

void EventcountOwner::inherit(const Bequest& bequest) {
    for (const auto& [name, value] : bequest.values) {
        if (value <= 0 || !is_name(name) || counts_.contains(name)) continue;
        counts_[name] = {value, value, value};
        ownership_.learn(name, group_.self().member);
    }
    receipts_forgotten_ = std::max(receipts_forgotten_, bequest.receipts_forgotten);
    for (const Receipt& receipt : bequest.receipts) {
        const auto ours = receipt_of_.find(receipt.id.caller);
        if (ours == receipt_of_.end() || ours->second->id.number < receipt.id.number) remember(receipt);
    }
}

void EventcountOwner::load() {
    for (const StoredEventcount& stored : storage_.draft().eventcounts) {
        // A stored value needs no NOTED again: every HELLO of ours carries its ownership record.
        if (stored.value) counts_[stored.name] = {*stored.value, *stored.value, *stored.value};
    }
    receipts_forgotten_ = storage_.draft().receipts_forgotten;
    for (const Receipt& receipt : storage_.draft().receipts) remember(receipt);
}

void EventcountOwner::store(StoredState& state) const {
    std::map<std::string, StoredEventcount> all;
    const MemberList& list = state.list ? *state.list : group_.members().list();  // perhaps not adopted yet
    for (const auto& [name, share] : ownership_.all()) {
        all[name] = {name, share ? std::optional{list[list.homes.at(raw(*share))].address} : std::nullopt};
    }
    for (const auto& [name, count] : counts_) {
        if (count.counted > 0) all[name] = {name, state.address, count.counted};
    }
    state.eventcounts.clear();
    // The heir of a removed member goes on counting. Stale values kept here could return with --new-group.
    if (state.removed) return;
    for (auto& [name, stored] : all) state.eventcounts.push_back(std::move(stored));
    state.receipts.assign(receipts_.begin(), receipts_.end());
    state.receipts_forgotten = receipts_forgotten_;
}

std::vector<EventcountValue> EventcountOwner::values() const {
    std::vector<EventcountValue> values;
    for (const auto& [name, count] : counts_) {
        if (count.value > 0) values.push_back({name, count.value});
    }
    return values;
}

std::size_t EventcountOwner::waiters() const {
    std::size_t total = inbox_.size();
    for (const auto& [name, count] : counts_) total += count.waiters.size();
    return total;
}

}  // namespace raa
