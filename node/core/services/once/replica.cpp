#include "node/core/services/once/replica.hpp"

namespace raa {

void RecordReplica::load() {
    for (const Record& record : storage_.draft().records.value_or(std::vector<Record>{})) table_.add(record);
    // Rule 29. A write that counted on our predecessor's word is over by then, and so at enough of the
    // others.
    const bool no_predecessor =
        group_.formation().founded() || group_.members().list()[group_.self().member].role == Role::joining;
    not_before_ =
        io_.now.steady + (whole() || no_predecessor ? Duration::zero() : with_margin(timing_.lease));
    if (!whole() || group_.members().list().changed()) members_changed();
}

void RecordReplica::store(StoredState& state) const {
    std::vector<Record> records = table_.all();
    state.records = records.empty() ? std::nullopt : std::optional{std::move(records)};
}

void RecordReplica::members_changed() {
    copying_ = true;
    ++number_;
    ask_at_ = std::max(not_before_, io_.now.steady);
    answered_ = whole_ones_ = {};
}

void RecordReplica::add(const Record& record) {
    if (!table_.add(record)) return;
    storage_.edit();
    stored_ = false;
    storage_.cancel_actions(this);
    storage_.when_stored(this, [this] { stored_ = true; });
}

void RecordReplica::receive(Member from, const RecordQuery& query) {
    if (unstored_.size() >= limits::members * limits::open_record_calls) return;
    RecordAnswer answer{query.number, whole()};
    if (!query.record) return group_.mailer().mail(from, RecordAnswer{query.number, whole(), table_.all()});
    if (query.write) add(*query.record);
    if (std::optional<Record> found = table_.find(*query.record, query.period))
        answer.records.push_back(std::move(*found));
    unstored_.insert_or_assign({from, query.number}, std::move(answer));
}

std::vector<std::pair<Member, RecordAnswer>> RecordReplica::take_answers() {
    std::vector<std::pair<Member, RecordAnswer>> answers;
    if (unstored_.empty() || !stored_) return answers;
    for (auto& [asker, answer] : std::exchange(unstored_, {}))
        answers.emplace_back(asker.first, std::move(answer));
    return answers;
}

void RecordReplica::receive(Member from, const RecordAnswer& answer) {
    if (!copying_ || answer.number != number_) return;
    for (const Record& record : answer.records) add(record);
    answered_.insert(from);
    if (answer.whole) whole_ones_.insert(from);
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

void RecordReplica::step() {
    if (!copying_ || io_.now.steady < not_before_) return;
    if (has_copied()) {
        copying_ = false;
        if (whole()) return;
        storage_.edit().lacks_records.reset();
        return;
    }
    if (io_.now.steady < ask_at_) return;
    ask_at_ = io_.now.steady + timing_.retransmission();
    for (const Member id : group_.members().ids()) {
        const bool wanted = group_.members().voters().contains(id) && !whole_ones_.contains(id);
        if (wanted && group_.detector().in_touch(id)) group_.mailer().mail(id, RecordQuery{number_});
    }
}

}  // namespace raa
