#include "node/core/registers/sweeps.hpp"

namespace raa {

Sweeps::Sweeps(Io& io, const NodeConfig& config, Group& group, Storage& storage, Surveys& surveys,
               Replica& replica)
    : io_{io},
      config_{config},
      timing_{config.settings.lease},
      group_{group},
      storage_{storage},
      surveys_{surveys},
      replica_{replica},
      stored_floor_{replica.floor()} {
    group.add_listener(*this);
}

void Sweeps::started(bool first) {
    if (!first || config_.settings.ephemeral) return;
    // Rule 30. A round that counted on our predecessor's word is over by then, and so at enough of the
    // others.
    const bool no_predecessor =
        group_.formation().founded() || group_.members().list()[group_.self().member].role == Role::joining;
    not_before_ =
        io_.now.steady + (replica_.whole() || no_predecessor ? Duration::zero() : with_margin(timing_.lease));
    members_changed();
}

// Rule 31. A sweep counts only the answers of one epoch.
void Sweeps::members_changed() {
    if (sweep_) surveys_.cancel(std::exchange(sweep_, std::nullopt)->survey);
    for_list_ = request(When::at_once);
}

SweepNumber Sweeps::request(When when) {
    urgent_ |= when == When::at_once;
    return wanted_ = SweepNumber{raw(begun_) + 1};
}

void Sweeps::add_to_pong(Pong& pong) const {
    if (replica_.change_count().changes > 0) pong.registers = replica_.change_count();
}

void Sweeps::answer(Questioner from, const SweepQuery& query) {
    if (!from.member || pages_waiting_.contains(*from.member)) return;
    raise_floor(query.floor);
    const std::size_t self = raw(group_.self().member);
    SweepReport page{.floor = stored_floor_,
                     .complete = complete_,
                     .whole = replica_.whole(),
                     .carried_over = has_carried_over(),
                     .counts_for_deleting = counts_for_deleting()};
    replica_.list_changes(self < query.copied.size() ? query.copied[self] : ChangeCount{}, page);
    // Rule 32. A value that a crash took back could live on in a page, unknown to members that are complete.
    const auto is_stored = [&](const Register& copy) { return replica_.is_stored(copy.key); };
    if (std::ranges::all_of(page.registers, is_stored)) return surveys_.answer(from, std::move(page));
    pages_waiting_.insert(*from.member);
    storage_.when_stored(this, [this, from, stored = std::move(page)] {
        pages_waiting_.erase(*from.member);
        surveys_.answer(from, stored);
    });
}

// Rule 32. A page from a predecessor that lost its disk may have had the only copy of a release. A sweep that
// this member answers now began after every such page had been merged or given up.
bool Sweeps::counts_for_deleting() const {
    return replica_.whole() && io_.now.steady >= started_at_ + 2 * with_margin(timing_.lease);
}

void Sweeps::raise_floor(std::uint64_t number) {
    if (number <= replica_.floor()) return;
    replica_.raise_floor(number);
    storage_.when_stored(this, [this, number] { stored_floor_ = number; });
}

bool Sweeps::is_wanted() const {
    if (reached_ < wanted_ || !replica_.whole()) return true;
    bool everybody = true;
    for (const Member member : group_.members().ids()) {
        if (member == group_.self().member) continue;
        const auto source = sources_.find(member);
        if (source == sources_.end() || !group_.detector().in_touch(member)) {
            everybody = false;
        } else if (const Source& it = source->second; it.announced && it.announced != it.copied) {
            return true;
        }
    }
    return everybody && counts_for_deleting() && replica_.collected() < replica_.floor();
}

Instant Sweeps::next_turn() const {
    if (!sweep_) return std::max(urgent_ ? io_.now.steady : due_, not_before_);
    // A member that has just frozen, or cannot write, must not keep an urgent sweep or the next page waiting.
    return (urgent_ && reached_ == begun_) || sweep_->more ? sweep_->began + timing_.retransmission() : never;
}

// Other sweeps can wait until a PING wakes the node.
Instant Sweeps::next_step() const {
    return urgent_ || sweep_ || reached_ < wanted_ ? next_turn() : never;
}

void Sweeps::step() {
    const Instant now = io_.now.steady;
    if (now < next_turn()) return;
    // The floor follows a lease late, so that it refuses no round that is still under way.
    if (now >= raise_floor_at_) {
        raise_floor_at_ = never;
        raise_floor(next_floor_);
    }
    if (raise_floor_at_ == never && replica_.count_empty() > 0 && replica_.collected() >= replica_.floor()) {
        next_floor_ = replica_.highest() + 1;
        raise_floor_at_ = now + std::min<Duration>(timing_.lease, std::chrono::minutes{1});
    }
    if (sweep_) surveys_.cancel(std::exchange(sweep_, std::nullopt)->survey);
    due_ = now + timing_.renewal_interval();
    if (std::exchange(urgent_, false) || is_wanted()) begin();
}

void Sweeps::begin() {
    const Instant now = io_.now.steady;
    begun_ = SweepNumber{raw(begun_) + 1};
    SweepQuery query{std::vector<ChangeCount>(group_.members().list().seats.size()), replica_.floor()};
    Survey<SweepReport> survey{.deadline = now + timing_.lease, .deadline_for_absent = now};
    for (const Member member : group_.members().ids()) {
        if (member == group_.self().member) continue;
        survey.whom.insert(member);
        query.copied.at(raw(member)) = sources_[member].copied;
    }
    survey.on_answer = [this](Member from, const SweepReport& report) {
        take(from, report);
        return true;
    };
    survey.on_end = [this] { end(); };
    sweep_ = {surveys_.begin(std::move(query), std::move(survey)), now,      {}, {}, {},
              counts_for_deleting() ? stored_floor_ : 0,           complete_};
}

void Sweeps::take(Member from, const SweepReport& report) {
    for (const Register& copy : report.registers) {
        if (!copy.key.empty()) replica_.merge(copy);
    }
    raise_floor(report.floor);
    sources_[from].copied = report.up_to;
    sweep_->more |= report.more;
    if (report.more) return;
    sweep_->finished.insert(from);
    if (report.whole) sweep_->whole_ones.insert(from);
    if (report.carried_over) sweep_->up_to_date.insert(from);
    sweep_->lowest_floor = std::min(sweep_->lowest_floor, report.counts_for_deleting ? report.floor : 0);
    sweep_->lowest_complete = std::min(sweep_->lowest_complete, report.complete);
    storage_.when_stored(this, [this, from, count = report.up_to, began = sweep_->began] {
        sources_[from].stored = count;
        sources_[from].stored_as_of = began;
    });
    conclude();
}

void Sweeps::conclude() {
    if (!replica_.whole() && has_copied_enough()) storage_.edit().lacks_records.reset();
    if (replica_.whole()) sweep_->whole_ones.insert(group_.self().member);
    if (group_.members().is_majority(sweep_->whole_ones)) reached_ = begun_;
}

// Rule 30.
bool Sweeps::has_copied_enough() const {
    const Members& members = group_.members();
    MemberSet unread;  // voters that may have something which we lack
    bool all_answered = true;
    for (const Member id : members.ids()) {
        if (!members.voters().contains(id)) continue;
        if (!sweep_->whole_ones.contains(id)) unread.insert(id);
        all_answered &= id == group_.self().member || sweep_->finished.contains(id);
    }
    // A whole member that has yet to copy for this list may lack what our predecessor had under the last.
    return all_answered || (members.list().changed() ? members.is_majority(sweep_->up_to_date)
                                                     : !members.is_majority(unread));
}

void Sweeps::end() {
    conclude();
    const Sweep sweep = *std::exchange(sweep_, std::nullopt);
    urgent_ |= sweep.more;
    if (reached_ < begun_) due_ = std::min(due_, io_.now.steady + timing_.retransmission());
    if (sweep.whole_ones.size() < group_.members().ids().size()) return;
    // Rule 32.
    storage_.when_stored(this,
                         [this, floor = sweep.lowest_floor] { complete_ = std::max(complete_, floor); });
    replica_.collect(sweep.lowest_complete);
}

bool Sweeps::has_caught_up() const {
    if (config_.settings.ephemeral) return true;
    return has_carried_over() && std::ranges::all_of(group_.members().ids(), [&](Member member) {
               const auto found = sources_.find(member);
               const FailureDetector& detector = group_.detector();
               if (found == sources_.end() || !detector.in_touch(member) || detector.disk_fault(member))
                   return true;
               // In a busy group there is always something new, so a recent copy must do.
               const Source& source = found->second;
               return !source.announced || source.announced == source.stored ||
                      source.stored_as_of > io_.now.steady - 2 * timing_.renewal_interval();
           });
}

}  // namespace raa
