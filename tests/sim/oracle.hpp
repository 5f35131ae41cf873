// Judges a run in true time, from what clients believe. It shares no logic with the node.
#pragma once

#include <map>
#include <set>
#include <stdexcept>
#include <string>

#include "common/protocol/event.hpp"
#include "common/protocol/stored.hpp"

namespace raa::sim {

class Violation : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

class Oracle {
public:
    // Some promises rest on assumptions that a run may break on purpose.
    struct Promises {
        bool tokens_rise = true;
        bool stamp_order = false;
        bool counts_kept = true;     // no value restarts from 0
        bool counts_safe = true;     // and none is lost
        bool registers_kept = true;  // records, durable holds and --at-least
    };
    Promises promises;

    void enter(const std::string& client, const std::string& lock, bool exclusive, std::int64_t token,
               Duration now);
    // The same for an owner, which may come to rely on one hold more than once.
    void enter_durably(const std::string& owner, const std::string& lock, bool exclusive, std::int64_t token,
                       Duration now);
    void told_gone(const std::string& owner, const std::string& lock, std::int64_t token);
    void told_held(const std::string& owner, const std::string& lock, std::int64_t token) const;
    void lose_registers();  // too many disks are lost for any promise about them
    void take_slot(const std::string& client, const std::string& lock, int slot, int limit);
    void leave(const std::string& client, const std::string& lock);
    void keep_until(const std::string& lock, Duration until) { locks_[lock].kept_until = until; }
    void see(const Event& event);
    void see(const MemberList& list);

    void advance_begun(const std::string& name) { ++counts_[name].begun; }
    [[nodiscard]] std::int64_t highest_told(const std::string& name) { return counts_[name].highest_told; }
    void told(const std::string& name, std::int64_t value, std::int64_t at_least, bool by_advance);
    void told_lost(const std::string& name) const;

    void record_begun(const std::string& key) { begun_.insert(key); }
    [[nodiscard]] bool is_recorded(const std::string& key) const { return recorded_.contains(key); }
    // `was_recorded` is what is_recorded said when the call began.
    void told_of_record(const std::string& key, bool found, bool was_recorded);

    static void check_cut(const std::vector<LocalState>& states, std::size_t members);

private:
    using Rank = std::pair<std::uint64_t, int>;  // time, then member
    struct Lock {
        std::map<std::string, bool> inside;  // whether exclusively
        std::map<int, std::string> slots;
        std::map<std::string, std::int64_t> owners;  // and the token that each last had
        std::set<std::pair<std::string, std::int64_t>> gone;
        std::int64_t highest_token{};
        std::int64_t highest_exclusive_token{};
        Duration kept_until{};
        Rank latest{};
        Rank latest_exclusive{};
    };
    struct Count {
        std::int64_t begun{};
        std::int64_t highest_told{};
        std::set<std::int64_t> made;
    };

    std::map<std::string, Lock> locks_;
    std::map<std::pair<int, std::uint64_t>, Rank> ranks_;  // by member and request
    std::map<std::string, Count> counts_;
    std::map<Epoch, MemberList> lists_;
    std::set<std::string> begun_;
    std::set<std::string> recorded_;  // as some client was told
};

}  // namespace raa::sim
