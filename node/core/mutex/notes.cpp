#include "node/core/mutex/notes.hpp"

namespace raa::mutex {

void Notes::note(const LockRequest& request) {
    const auto [time, owner] = request.stamp;
    if (!has_seen(request.stamp)) latest_.set(owner, raw(time));
    Lock& lock = locks_[request.lock];
    if (lock.contains(request.stamp, request.mode)) return;
    lock.notes.emplace(Key{true, owner, request.mode, time},
                       Note{request.trying, request.reclaims, request.seal});
    if (request.reclaims) lock.reclaims.emplace(*request.reclaims, owner, request.mode, time);
    if (request.seal) sealed_.emplace(std::pair{*request.seal, request.stamp}, request);
}

void Notes::erase(const LockRequest& request) {
    const auto found = locks_.find(request.lock);
    if (found == locks_.end()) return;
    Lock& lock = found->second;
    const auto [time, owner] = request.stamp;
    auto erased = lock.notes.extract({true, owner, request.mode, time});
    if (!erased) erased = lock.notes.extract({false, owner, request.mode, time});
    if (!erased) return;
    const Note& note = erased.mapped();
    if (note.reclaims) lock.reclaims.erase({*note.reclaims, owner, request.mode, time});
    if (note.seal) sealed_.erase({*note.seal, request.stamp});
    if (lock.notes.empty()) locks_.erase(found);
}

void Notes::erase_all_of(Incarnation owner) {
    latest_.erase(owner);
    for (auto& [name, lock] : locks_) {
        std::erase_if(lock.notes, [&](const auto& note) { return note.first.owner == owner; });
        std::erase_if(lock.reclaims, [&](const auto& it) { return std::get<Incarnation>(it) == owner; });
    }
    std::erase_if(locks_, [](const auto& named) { return named.second.notes.empty(); });
    std::erase_if(sealed_, [&](const auto& entry) { return entry.second.stamp.by == owner; });
}

std::vector<LockRequest> Notes::with_seal(const Seal& seal) const {
    std::vector<LockRequest> requests;
    for (auto next = sealed_.lower_bound({seal, {}}); next != sealed_.end() && next->first.first == seal;
         ++next)
        requests.push_back(next->second);
    return requests;
}

bool Notes::set_aside(const LockRequest& request) {
    std::map<Key, Note>& notes = locks_.at(request.lock).notes;
    const auto found = notes.find({true, request.stamp.by, request.mode, request.stamp.time});
    if (found == notes.end()) return false;
    const auto later = std::next(found);
    const bool latest =
        later == notes.end() || later->first.owner != request.stamp.by || later->first.mode != request.mode;
    auto note = notes.extract(found);
    note.key().stands = false;
    notes.insert(std::move(note));
    return latest;
}

std::vector<Stamp> Notes::in_the_way(const LockRequest& request) const {
    std::vector<Stamp> stamps;
    const auto found = locks_.find(request.lock);
    if (found == locks_.end()) return stamps;
    const std::map<Key, Note>& notes = found->second.notes;
    stamps.reserve(std::min(notes.size(), latest_.entries().size()));

    // Goes backwards, and visits only the latest note of each owner and mode.
    for (auto end = notes.end(); end != notes.begin();) {
        const auto [stands, owner, mode, time] = (--end)->first;
        if (!stands) break;
        if (end != notes.begin() && std::prev(end)->first.owner == owner)
            end = notes.lower_bound({true, owner, mode, LamportTime{}});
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
        const auto first = notes.lower_bound({true, owner, mode, LamportTime{}});
        return first != notes.end() && first->first.owner == owner &&
               conflict(first->first.mode, request.mode);
    };
    return has(Mode::exclusive) || has(Mode::shared);
}

bool Notes::contains(const std::string& lock, Stamp stamp) const {
    const auto found = locks_.find(lock);
    return found != locks_.end() &&
           (found->second.contains(stamp, Mode::exclusive) || found->second.contains(stamp, Mode::shared));
}

bool Notes::Lock::claimed(Stamp hold, Incarnation owner, Mode mode) const {
    // A shared re-entry is noted as the exclusive request that was retained, so that mode counts too.
    if (owner == hold.by && (contains(hold, mode) || contains(hold, Mode::exclusive))) return true;
    return reclaims.lower_bound({hold, owner, mode, LamportTime{}}) !=
           reclaims.upper_bound({hold, owner, mode, LamportTime{UINT64_MAX}});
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
            use({request.lock, {key.time, key.owner}, key.mode, note.trying, note.reclaims, {}, note.seal});
        } else {
            next = notes.upper_bound({key.stands, key.owner, key.mode, LamportTime{UINT64_MAX}});
        }
    }
}

std::size_t Notes::size() const {
    std::size_t count = 0;
    for (const auto& [name, lock] : locks_) count += lock.notes.size();
    return count;
}

}  // namespace raa::mutex
