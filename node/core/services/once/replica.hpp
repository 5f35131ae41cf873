// This member's copy of the records: it answers for them once they are on disk, and copies those that it
// lacks (rules 29 and 30 of docs/design/services.md).
#pragma once

#include "node/core/services/once/table.hpp"
#include "node/core/services/service.hpp"

namespace raa {

class RecordReplica {
public:
    explicit RecordReplica(Core& core) : core_{core} {}

    void load();
    void store(StoredState& state) const;
    void members_changed();

    void answer(Questioner to, const RecordQuery& query);
    void step();
    [[nodiscard]] Instant next_step() const { return copying_ && !copy_ ? not_before_ : never; }

    [[nodiscard]] bool whole() const { return !storage_.draft().lacks_records; }
    // It has, on disk, all that was recorded under earlier lists.
    [[nodiscard]] bool up_to_date() const { return !copying_ && unstored_ == 0; }
    [[nodiscard]] const RecordTable& table() const { return table_; }

private:
    void add(const Record& record);
    bool take_copy(Member from, const RecordReport& report);
    [[nodiscard]] bool has_copied() const;
    void end_copying();

    Core& core_;
    const Group& group_ = core_.group;
    Storage& storage_ = core_.storage;
    RecordTable table_;
    std::size_t unstored_{};           // records that are not on disk yet
    std::set<Questioner> unanswered_;  // whose answers wait for the disk

    bool copying_ = false;
    Instant not_before_;
    std::optional<SurveyId> copy_;
    MemberSet answered_;
    MemberSet whole_ones_;  // of those
};

}  // namespace raa
