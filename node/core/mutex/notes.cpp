#include "node/core/mutex/notes.hpp"

namespace raa::mutex {

void Notes::note(const LockRequest& request) {
    const auto [time, owner] = request.stamp;
    latest_[owner] = std::max(latest_[owner], time);
    Lock& lock = locks_[request.lock];
    const bool added =
        lock.notes.try_emplace({owner, request.mode, time}, Note{request.trying, request.reclaims}).second;
    if (added && request.reclaims) lock.reclaimers.emplace(*request.reclaims, owner);
}

void Notes::erase(const LockRequest& request) {
    const auto found = locks_.find(request.lock);
    if (found == locks_.end()) return;
    Lock& lock = found->second;
    const auto erased = lock.notes.extract({request.stamp.by, request.mode, request.stamp.time});
    if (erased && erased.mapped().reclaims) {
        const auto [first, last] = lock.reclaimers.equal_range(*erased.mapped().reclaims);
        lock.reclaimers.erase(
            std::find_if(first, last, [&](const auto& it) { return it.second == request.stamp.by; }));
    }
    if (lock.notes.empty()) locks_.erase(found);
}

void Notes::erase_all_of(Incarnation owner) {
    latest_.erase(owner);
    for (auto& [name, lock] : locks_) {
        std::erase_if(lock.notes, [&](const auto& note) { return note.first.owner == owner; });
        std::erase_if(lock.reclaimers, [&](const auto& reclaimer) { return reclaimer.second == owner; });
    }
    std::erase_if(locks_, [](const auto& named) { return named.second.notes.empty(); });
}

std::vector<Stamp> Notes::in_the_way(const LockRequest& request) const {
    std::vector<Stamp> stamps;
    const auto found = locks_.find(request.lock);
    if (found == locks_.end()) return stamps;
    const std::map<Key, Note>& notes = found->second.notes;

    // From the last note of one owner and mode to the last of those before them.
    for (auto end = notes.end(); end != notes.begin();) {
        const auto [owner, mode, time] = std::prev(end)->first;
        end = notes.lower_bound({owner, mode, LamportTime{}});
        if (owner == request.stamp.by || !conflict(mode, request.mode)) continue;
        // Rule 17: a node's waiters stand behind its claim, and rule 19 has them ask again when that ends.
        if (request.reclaims && claims(owner, request.lock, *request.reclaims)) continue;
        if (stamps.empty() || stamps.back().by != owner) stamps.push_back({time, owner});
        stamps.back().time = std::max(stamps.back().time, time);
    }
    return stamps;
}

bool Notes::has_seen(Stamp stamp) const {
    const auto latest = latest_.find(stamp.by);
    return latest != latest_.end() && stamp.time <= latest->second;
}

bool Notes::claims(Incarnation owner, const std::string& lock, Stamp hold) const {
    const auto found = locks_.find(lock);
    if (found == locks_.end()) return false;
    const auto has = [&](Mode mode) { return found->second.notes.contains({owner, mode, hold.time}); };
    if (owner == hold.by && (has(Mode::exclusive) || has(Mode::shared))) return true;
    const auto [first, last] = found->second.reclaimers.equal_range(hold);
    return std::any_of(first, last, [&](const auto& reclaimer) { return reclaimer.second == owner; });
}

void Notes::for_each(const Use& use) const {
    for (const auto& [name, lock] : locks_) for_each_conflict({.lock = name, .mode = Mode::exclusive}, use);
}

void Notes::for_each_conflict(const LockRequest& request, const Use& use) const {
    const auto found = locks_.find(request.lock);
    if (found == locks_.end()) return;
    const std::map<Key, Note>& notes = found->second.notes;
    for (auto next = notes.begin(); next != notes.end();) {
        const auto& [key, note] = *next++;
        if (conflict(key.mode, request.mode)) {
            use({request.lock, {key.time, key.owner}, key.mode, note.trying, note.reclaims});
        } else {
            next = notes.upper_bound({key.owner, key.mode, LamportTime{UINT64_MAX}});
        }
    }
}

std::size_t Notes::size() const {
    std::size_t count = 0;
    for (const auto& [name, lock] : locks_) count += lock.notes.size();
    return count;
}

}  // namespace raa::mutex
