#include "node/core/mutex/notes.hpp"

namespace raa::mutex {

void Notes::note(const LockRequest& request) {
    const auto [time, owner] = request.stamp;
    if (!has_seen(request.stamp)) latest_.set(owner, raw(time));
    Lock& lock = locks_[request.lock];
    const Key key{owner, request.mode, time};
    const bool added = lock.notes.try_emplace(key, Note{request.trying, request.reclaims}).second;
    if (added && request.reclaims) lock.reclaims.emplace(*request.reclaims, key);
}

void Notes::erase(const LockRequest& request) {
    const auto found = locks_.find(request.lock);
    if (found == locks_.end()) return;
    Lock& lock = found->second;
    const auto erased = lock.notes.extract({request.stamp.by, request.mode, request.stamp.time});
    if (erased && erased.mapped().reclaims) lock.reclaims.erase({*erased.mapped().reclaims, erased.key()});
    if (lock.notes.empty()) locks_.erase(found);
}

void Notes::erase_all_of(Incarnation owner) {
    latest_.erase(owner);
    for (auto& [name, lock] : locks_) {
        std::erase_if(lock.notes, [&](const auto& note) { return note.first.owner == owner; });
        std::erase_if(lock.reclaims, [&](const auto& reclaim) { return reclaim.second.owner == owner; });
    }
    std::erase_if(locks_, [](const auto& named) { return named.second.notes.empty(); });
}

std::vector<Stamp> Notes::in_the_way(const LockRequest& request) const {
    std::vector<Stamp> stamps;
    const auto found = locks_.find(request.lock);
    if (found == locks_.end()) return stamps;
    const std::map<Key, Note>& notes = found->second.notes;
    stamps.reserve(std::min(notes.size(), latest_.entries().size()));

    // Goes backwards, and visits only the latest note of each owner and mode.
    for (auto end = notes.end(); end != notes.begin();) {
        const auto [owner, mode, time] = (--end)->first;
        if (end != notes.begin() && std::prev(end)->first.owner == owner)
            end = notes.lower_bound({owner, mode, LamportTime{}});
        if (owner == request.stamp.by || !conflict(mode, request.mode)) continue;
        // Rule 17: a node's waiters stand behind its claim, and rule 19 has them ask again when that ends.
        if (request.reclaims && found->second.claimed(*request.reclaims, owner, request.mode)) continue;
        if (stamps.empty() || stamps.back().by != owner) stamps.push_back({time, owner});
        stamps.back().time = std::max(stamps.back().time, time);
    }
    return stamps;
}

bool Notes::has_conflict(const LockRequest& request, Incarnation owner) const {
    const auto found = locks_.find(request.lock);
    if (found == locks_.end()) return false;
    const std::map<Key, Note>& notes = found->second.notes;
    const auto has = [&](Mode mode) {
        const auto first = notes.lower_bound({owner, mode, LamportTime{}});
        return first != notes.end() && first->first.owner == owner &&
               conflict(first->first.mode, request.mode);
    };
    return has(Mode::exclusive) || has(Mode::shared);
}

bool Notes::contains(const std::string& lock, Stamp stamp) const {
    const auto found = locks_.find(lock);
    const auto has = [&](Mode mode) { return found->second.notes.contains({stamp.by, mode, stamp.time}); };
    return found != locks_.end() && (has(Mode::exclusive) || has(Mode::shared));
}

bool Notes::Lock::claimed(Stamp hold, Incarnation owner, Mode mode) const {
    // A shared re-entry is noted as the exclusive request that was retained, so that mode counts too.
    const auto granted = [&](Mode noted) { return notes.contains({owner, noted, hold.time}); };
    if (owner == hold.by && (granted(mode) || granted(Mode::exclusive))) return true;
    const auto first = reclaims.lower_bound({hold, {owner, mode}});
    return first != reclaims.end() && first->first == hold && first->second.owner == owner &&
           first->second.mode == mode;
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
