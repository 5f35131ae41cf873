// Rule 11: every request that this node knows to be open, its own too, until it is FINISHED or its owner is
// dropped.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <unordered_map>

#include "common/protocol/message.hpp"

namespace raa::mutex {

class Notes {
public:
    using Use = std::function<void(const LockRequest&)>;

    void note(const LockRequest& request);
    void erase(const LockRequest& request);
    void erase_all_of(Incarnation owner);

    [[nodiscard]] std::vector<LockRequest> with_seal(const Seal& seal) const;
    // Rule 40: it stays noted, but the next two functions leave it out. True if that changes their answers.
    bool set_aside(const LockRequest& request);

    // Of each owner, the latest request that conflicts with this one. One is enough to show that the owner
    // may be inside, and it keeps a REPLY small however many wait.
    [[nodiscard]] std::vector<Stamp> in_the_way(const LockRequest& request) const;
    [[nodiscard]] bool has_conflict(const LockRequest& request, Incarnation owner) const;
    // An owner's requests arrive in order, so these notes know whether this one is still open.
    [[nodiscard]] bool has_seen(Stamp stamp) const { return raw(stamp.time) <= latest_.at(stamp.by); }
    [[nodiscard]] bool contains(const std::string& lock, Stamp stamp) const;
    [[nodiscard]] bool has_finished(const std::string& lock, Stamp stamp) const {
        return has_seen(stamp) && !contains(lock, stamp);
    }

    void for_each(const Use& use) const;
    void for_each_conflict(const LockRequest& request, const Use& use) const;
    [[nodiscard]] std::size_t size() const;

private:
    struct Key {
        bool stands{};  // false once it is set aside
        Incarnation owner;
        Mode mode{};
        LamportTime time{};
        auto operator<=>(const Key&) const = default;
    };
    struct Note {
        bool trying{};
        std::optional<Stamp> reclaims;
        std::optional<Seal> seal;
    };
    struct Lock {
        std::map<Key, Note> notes;
        std::set<std::tuple<Stamp, Incarnation, Mode, LamportTime>> reclaims;  // by hold

        [[nodiscard]] bool contains(Stamp stamp, Mode mode) const {
            return notes.contains({true, stamp.by, mode, stamp.time}) ||
                   notes.contains({false, stamp.by, mode, stamp.time});
        }
        // The owner has granted the hold, or is reclaiming it.
        [[nodiscard]] bool claimed(Stamp hold, Incarnation owner, Mode mode) const;
    };

    std::unordered_map<std::string, Lock> locks_;
    std::map<std::pair<Seal, Stamp>, LockRequest> sealed_;
    VectorClock latest_;  // the time of each owner's latest request
};

}  // namespace raa::mutex
