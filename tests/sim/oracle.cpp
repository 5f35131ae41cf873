#include "tests/sim/oracle.hpp"

#include <fmt/format.h>

#include <utility>

namespace raa::sim {

void Oracle::enter(const std::string& client, const std::string& lock, bool exclusive, std::int64_t token,
                   Duration now) {
    Lock& state = locks_[lock];
    for (const auto& [other, exclusively] : state.inside) {
        if (exclusive || exclusively) {
            throw Violation{
                fmt::format("mutual exclusion broken: {} entered {} while {} held it", client, lock, other)};
        }
    }
    const std::int64_t to_beat = exclusive ? state.highest_token : state.highest_exclusive_token;
    if (promises.tokens_rise && token <= to_beat) {
        throw Violation{
            fmt::format("{} entered {} with token {}, after a hold with {}", client, lock, token, to_beat)};
    }
    if (now < state.kept_until && promises.registers_kept)
        throw Violation{fmt::format("{} entered {} within another's --at-least", client, lock)};
    state.inside[client] = exclusive;
    state.highest_token = std::max(state.highest_token, token);
    if (exclusive) state.highest_exclusive_token = token;
}

void Oracle::enter_durably(const std::string& owner, const std::string& lock, bool exclusive,
                           std::int64_t token, Duration now) {
    if (!promises.registers_kept) return;
    Lock& state = locks_[lock];
    // An owner that finds its hold again must find that no conflicting one has come in between.
    if (std::exchange(state.owners[owner], token) == token && exclusive && state.highest_token == token)
        --state.highest_token;
    enter(owner, lock, exclusive, token, now);
}

void Oracle::told_gone(const std::string& owner, const std::string& lock, std::int64_t token) {
    Lock& state = locks_[lock];
    if (state.inside.contains(owner) && state.owners[owner] == token)
        throw Violation{fmt::format("{}'s hold of {} is gone before its time", owner, lock)};
    state.gone.emplace(owner, token);
}

void Oracle::told_held(const std::string& owner, const std::string& lock, std::int64_t token) const {
    const auto state = locks_.find(lock);
    if (promises.registers_kept && state != locks_.end() && state->second.gone.contains({owner, token}))
        throw Violation{fmt::format("{}'s hold of {} with token {} has come back", owner, lock, token)};
}

void Oracle::lose_registers() {
    promises.registers_kept = false;
    for (const auto& [lock, state] : locks_) {
        for (const auto& [owner, token] : state.owners) leave(owner, lock);
    }
}

void Oracle::take_slot(const std::string& client, const std::string& lock, int slot, int limit) {
    if (slot < 1 || slot > limit) throw Violation{fmt::format("{} has slot {} of {}", client, slot, limit)};
    if (const auto [taken, free] = locks_[lock].slots.emplace(slot, client); !free)
        throw Violation{
            fmt::format("{} entered slot {} of {} while {} held it", client, slot, lock, taken->second)};
}

void Oracle::leave(const std::string& client, const std::string& lock) {
    locks_[lock].inside.erase(client);
    std::erase_if(locks_[lock].slots, [&](const auto& slot) { return slot.second == client; });
}

void Oracle::told_of_record(const std::string& key, bool found, bool was_recorded) {
    if (found && !begun_.contains(key))
        throw Violation{fmt::format("{} is recorded, and nobody wrote it", key)};
    if (!found && was_recorded && promises.registers_kept)
        throw Violation{fmt::format("the record of {} is lost", key)};
    if (found) recorded_.insert(key);
}

void Oracle::see(const Event& event) {
    if (!promises.stamp_order) return;
    const int member = raw(event.by.member);
    if (const auto* request = std::get_if<event::Request>(&event.what)) {
        ranks_[{member, request->subject.request}] = {raw(event.lamport), member};
    } else if (const auto* entry = std::get_if<event::Enter>(&event.what)) {
        const Rank rank = ranks_.at({member, entry->subject.request});
        const bool exclusive = entry->subject.mode == Mode::exclusive;
        Lock& state = locks_[entry->subject.lock];
        if (rank < (exclusive ? state.latest : state.latest_exclusive)) {
            throw Violation{fmt::format("n{} was granted {} for t={}, after a later request", member,
                                        entry->subject.lock, rank.first)};
        }
        state.latest = std::max(state.latest, rank);
        if (exclusive) state.latest_exclusive = rank;
    }
}

void Oracle::see(const MemberList& list) {
    if (lists_.try_emplace(list.epoch, list).first->second != list)
        throw Violation{fmt::format("two lists of members have the epoch {}", raw(list.epoch))};
    const auto before = lists_.find(Epoch{raw(list.epoch) - 1});
    if (before == lists_.end()) return;
    std::set<Address> changed;
    for (const MemberList* either : {&std::as_const(before->second), &list}) {
        for (const Seat& seat : either->seats) {
            if (seat.votes() && changed.erase(seat.address) == 0) changed.insert(seat.address);
        }
    }
    if (changed.size() > 1)
        throw Violation{fmt::format("epoch {} changes {} voters", raw(list.epoch), changed.size())};
}

void Oracle::told(const std::string& name, std::int64_t value, std::int64_t at_least, bool by_advance) {
    Count& count = counts_[name];
    if (value > count.begun)
        throw Violation{fmt::format("{} is {} after only {} advances", name, value, count.begun)};
    if (!promises.counts_kept) return;
    if (value < at_least)
        throw Violation{fmt::format("{} is {}, and had to be at least {}", name, value, at_least)};
    if (by_advance && !count.made.insert(value).second)
        throw Violation{fmt::format("two advances made {} {}", name, value)};
    count.highest_told = std::max(count.highest_told, value);
}

void Oracle::told_lost(const std::string& name) const {
    if (promises.counts_safe) throw Violation{fmt::format("{} is reported lost, though no memory was", name)};
}

void Oracle::check_cut(const std::vector<LocalState>& states, std::size_t members) {
    if (states.size() != members)
        throw Violation{fmt::format("a checkpoint has {} of {} states", states.size(), members)};
    std::map<std::pair<Incarnation, Incarnation>, std::int64_t> in_flight;
    for (const LocalState& state : states) {
        for (const LinkCounts& link : state.links) {
            in_flight[{state.by, link.peer}] += static_cast<std::int64_t>(link.sent);
            in_flight[{link.peer, state.by}] -= static_cast<std::int64_t>(link.received);
        }
    }
    for (const LocalState& from : states) {
        for (const LocalState& to : states) {
            if (in_flight[{from.by, to.by}] >= 0) continue;
            throw Violation{
                fmt::format("in a checkpoint, {} has received what {} has not sent", to.name, from.name)};
        }
    }
}

}  // namespace raa::sim
