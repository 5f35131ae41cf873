// This member's copy of the records: it answers for them once they are on disk, and copies those that it
// lacks (rules 29 and 30 of docs/once.md).
#pragma once

#include "node/core/membership/group.hpp"
#include "node/core/services/once/table.hpp"

namespace raa {

class RecordReplica {
public:
    RecordReplica(const Io& io, const NodeConfig& config, Group& group, Storage& storage)
        : io_{io}, group_{group}, storage_{storage}, timing_{config.settings.lease}, number_{~config.seed} {}

    void load();
    void store(StoredState& state) const;
    void members_changed();

    void receive(Member from, const RecordQuery& query);
    void receive(Member from, const RecordAnswer& answer);
    // Those that may go out now, and for whom; this member too.
    std::vector<std::pair<Member, RecordAnswer>> take_answers();
    void step();
    [[nodiscard]] Instant next_step() const { return copying_ ? ask_at_ : never; }

    [[nodiscard]] bool whole() const { return !storage_.draft().lacks_records; }
    // It has, on disk, all that was recorded under earlier lists.
    [[nodiscard]] bool up_to_date() const { return !copying_ && stored_; }
    [[nodiscard]] const RecordTable& table() const { return table_; }

private:
    void add(const Record& record);
    [[nodiscard]] bool has_copied() const;

    const Io& io_;
    Group& group_;
    Storage& storage_;
    Timing timing_;
    RecordTable table_;
    bool stored_ = true;  // the whole table is on disk
    std::map<std::pair<Member, std::uint64_t>, RecordAnswer> unstored_;

    bool copying_ = false;
    std::uint64_t number_;
    Instant not_before_;
    Instant ask_at_;
    MemberSet answered_;
    MemberSet whole_ones_;  // of those
};

}  // namespace raa
