#include "node/core/services/once/replica.hpp"

namespace raa {

void RecordReplica::load() {
    for (const Record& record : storage_.draft().records.value_or(std::vector<Record>{})) table_.add(record);
    // Rule 29. A write that counted on our predecessor's word is over by then, and so at enough of the
    // others.
    const bool no_predecessor =
        group_.formation().founded() || group_.members().list()[group_.self().member].role == Role::joining;
    not_before_ = core_.io.now.steady +
                  (whole() || no_predecessor ? Duration::zero() : with_margin(core_.config.settings.lease));
    if (!whole() || group_.members().list().changed()) members_changed();
}

void RecordReplica::store(StoredState& state) const {
    std::vector<Record> records = table_.all();
    state.records = records.empty() ? std::nullopt : std::optional{std::move(records)};
}

void RecordReplica::members_changed() {
    copying_ = true;
    if (copy_) core_.surveys.cancel(*std::exchange(copy_, std::nullopt));
    answered_ = whole_ones_ = {};
}

void RecordReplica::add(const Record& record) {
    if (!table_.add(record)) return;
    storage_.edit();
    ++unstored_;
    storage_.when_stored(this, [this] { --unstored_; });
}

void RecordReplica::answer(Questioner to, const RecordQuery& query) {
    if (!query.record) return core_.surveys.answer(to, RecordReport{whole(), table_.all()});
    if (unanswered_.size() >= limits::members * call::Record::rules().most_open) return;
    if (query.write) add(*query.record);
    RecordReport report{whole()};
    if (std::optional<Record> found = table_.find(*query.record, query.period))
        report.records.push_back(std::move(*found));
    if (unstored_ == 0) return core_.surveys.answer(to, std::move(report));
    // The answer waits only for the records that we have now, so later ones cannot hold it back.
    if (!unanswered_.insert(to).second) return;
    storage_.when_stored(this, [this, to, report] {
        unanswered_.erase(to);
        core_.surveys.answer(to, report);
    });
}

void RecordReplica::step() {
    if (core_.io.now.steady < next_step()) return;
    if (has_copied()) return end_copying();
    Survey<RecordReport> survey{.whom = group_.members().voters()};
    survey.whom.erase(group_.self().member);
    survey.on_answer = std::bind_front(&RecordReplica::take_copy, this);
    copy_ = core_.surveys.begin(RecordQuery{}, std::move(survey));
}

// A member whose own copy is not whole is asked again, since it may be by then.
bool RecordReplica::take_copy(Member from, const RecordReport& report) {
    for (const Record& record : report.records) add(record);
    answered_.insert(from);
    if (report.whole) whole_ones_.insert(from);
    if (has_copied()) end_copying();
    return report.whole;
}

void RecordReplica::end_copying() {
    copying_ = false;
    if (copy_) core_.surveys.cancel(*std::exchange(copy_, std::nullopt));
    if (!whole()) storage_.edit().lacks_records.reset();
}

bool RecordReplica::has_copied() const {
    const Members& members = group_.members();
    MemberSet unread;  // voters that may have a record which we lack
    bool all_answered = true;
    for (const Member id : members.ids()) {
        const bool self = id == group_.self().member;
        if (!members.voters().contains(id)) continue;
        if (self ? !whole() : !whole_ones_.contains(id)) unread.insert(id);
        all_answered &= self || answered_.contains(id);
    }
    // Rule 30: a record that is whole at a majority of the last list is at one of any majority of this.
    MemberSet read = whole_ones_;
    if (whole()) read.insert(group_.self().member);
    return all_answered ||
           (members.list().changed() ? members.is_majority(read) : !members.is_majority(unread));
}

}  // namespace raa
