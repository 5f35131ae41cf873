#include "node/core/registers/replica.hpp"

namespace raa {
namespace {

// Registers, holds and runs. With as many more in its last register, a page still fits a message.
constexpr std::size_t items_in_a_page = 2'048;
constexpr std::size_t most_erased_at_once = 8'192;
// Rule 28. The busiest group takes half an hour to use them up.
constexpr std::uint64_t ballots_reserved = 1U << 24U;

// Rule 36. The steady clock went on while this member was down, unless the host has rebooted.
Duration uptime_at_start(const std::optional<Uptime>& stored, const std::string& boot, Instant now) {
    if (!stored) return {};
    if (boot.empty() || boot != stored->boot) return stored->total;
    return stored->total + std::max(now.time_since_epoch() - stored->since_boot, Duration::zero());
}

}  // namespace

Replica::Replica(Io& io, const NodeConfig& config, Storage& storage, std::vector<Register> stored)
    : io_{io},
      config_{config},
      storage_{storage},
      process_{config.seed},
      uptime_zero_{io.now.steady - uptime_at_start(storage.draft().uptime, config.boot, io.now.steady)},
      highest_{floor()} {
    for (Register& row : stored) {
        const auto entry = entries_.emplace_hint(entries_.end(), std::move(row.key),
                                                 Entry{row.promised, row.accepted, {}, row.as_of});
        set_value(entry, std::move(row.value));
        number_change(entry);
    }
}

Register Replica::copy_of(Entries::const_iterator entry) const {
    const auto& [key, it] = *entry;
    Register copy{key, it.promised, it.accepted, it.value ? *it.value : RegisterValue{}};
    for (DurableHold& hold : copy.value.holds) hold.age += std::max(uptime() - it.as_of, Duration::zero());
    return copy;
}

Register Replica::read(const std::string& key) const {
    const auto entry = entries_.find(key);
    return entry != entries_.end() ? copy_of(entry) : Register{key};
}

const RegisterValue& Replica::peek(const std::string& key) const {
    static const RegisterValue nothing;
    const auto entry = entries_.find(key);
    return entry != entries_.end() && entry->second.value ? *entry->second.value : nothing;
}

void Replica::for_each(const std::string& prefix, const Visit& use, const std::string& from) const {
    for (auto entry = entries_.lower_bound(std::max(prefix, from));
         entry != entries_.end() && entry->first.starts_with(prefix); ++entry) {
        if (entry->second.value && !use(entry->first, *entry->second.value)) return;
    }
}

std::size_t Replica::count_in_use(RegisterKind kind) const {
    const auto found = in_use_.find(raw(kind));
    return found == in_use_.end() ? 0 : found->second;
}

Replica::Entries::iterator Replica::find_or_add(const std::string& key) {
    const auto [entry, added] = entries_.try_emplace(key);
    if (added) empty_.insert(entry->first);
    return entry;
}

bool Replica::promise(const std::string& key, Ballot ballot) {
    if (ballot.number < floor()) return false;
    const auto entry = find_or_add(key);
    if (ballot < entry->second.promised) return false;
    raise_promise(entry, ballot);
    return true;
}

// Rule 28: the disk may have promised more already.
void Replica::raise_promise(Entries::iterator entry, Ballot ballot) {
    if (ballot <= entry->second.promised) return;
    entry->second.promised = ballot;
    ballot <= Ballot{entry->second.reserved} ? number_change(entry) : note_change(entry);
}

bool Replica::accept(const std::string& key, Ballot ballot, RegisterValue value) {
    if (!promise(key, ballot)) return false;
    replace_value(entries_.find(key), ballot, std::move(value));
    return true;
}

void Replica::merge(Register copy) {
    if (!copy.exists() || (copy.promised.number < collected() && !contains(copy.key))) return;
    const auto entry = find_or_add(copy.key);
    raise_promise(entry, copy.promised);
    // Rule 32: the result of a slow read may be older than a release that has been erased.
    if (copy.accepted.number >= collected()) replace_value(entry, copy.accepted, std::move(copy.value));
}

void Replica::replace_value(Entries::iterator entry, Ballot ballot, RegisterValue value) {
    if (ballot <= entry->second.accepted) return;
    // Rule 36: this member may have known a renewal for longer than the sender has.
    if (!value.holds.empty() && entry->second.value) {
        std::map<std::pair<Token, Ballot>, Duration> ages;
        const Register before = copy_of(entry);
        for (const DurableHold& hold : before.value.holds) ages[{hold.token, hold.renewal}] = hold.age;
        for (DurableHold& hold : value.holds) hold.age = std::max(hold.age, ages[{hold.token, hold.renewal}]);
    }

    const bool stays_empty = value.empty() && !entry->second.value;
    if (!stays_empty && entry->first[0] != raw(RegisterKind::key)) news_.insert(entry->first);
    entry->second.accepted = ballot;
    entry->second.as_of = uptime();
    set_value(entry, std::move(value));
    note_change(entry);
}

void Replica::set_value(Entries::iterator entry, RegisterValue value) {
    static const auto done = std::make_shared<const RegisterValue>(RegisterValue{.done = true});
    auto& [key, it] = *entry;
    std::size_t& in_use = in_use_[key[0]];
    if (it.value) --in_use;
    if (value.empty()) {
        it.value.reset();
        empty_.insert(key);
        return;
    }
    ++in_use;
    empty_.erase(key);
    it.value = done;  // a million keys share this one
    if (value.items() > 0) it.value = std::make_shared<const RegisterValue>(std::move(value));
}

void Replica::number_change(Entries::iterator entry) {
    observe(entry->second.promised.number);
    by_change_.erase(std::exchange(entry->second.change, ++changes_));
    by_change_.emplace_hint(by_change_.end(), changes_, entry);
}

void Replica::note_change(Entries::iterator entry) {
    number_change(entry);
    unsaved_.insert(entry->first);
    storage_.edit();
}

void Replica::list_changes(ChangeCount after, SweepReport& page) const {
    auto next = by_change_.upper_bound(after.process == process_ ? after.changes : 0);
    for (std::size_t items = 0; next != by_change_.end() && items < items_in_a_page; ++next)
        items += 1 + page.registers.emplace_back(copy_of(next->second)).value.items();
    page.more = next != by_change_.end();
    page.up_to = {process_, page.more ? next->first - 1 : changes_};
}

void Replica::raise_floor(std::uint64_t number) {
    if (number > floor()) storage_.edit().floor = number;
    observe(number);
}

void Replica::collect(std::uint64_t number) {
    if (number <= collected_) return;
    collected_ = number;
    erase_from_.emplace();
}

void Replica::erase_some() {
    if (!erase_from_) return;
    auto key = empty_.lower_bound(*erase_from_);
    for (std::size_t seen = 0; key != empty_.end() && seen < most_erased_at_once; ++seen) {
        const auto entry = entries_.find(std::string{*key});
        if (entry->second.promised.number >= collected_) {
            ++key;
            continue;
        }
        key = empty_.erase(key);
        by_change_.erase(entry->second.change);
        unsaved_.insert(std::move(entries_.extract(entry).key()));
        storage_.edit();
    }
    erase_from_ = key == empty_.end() ? std::nullopt : std::optional{std::string{*key}};
}

bool Replica::is_stored(const std::string& key) const {
    return !all_unsaved_ && !saving_all_ && !unsaved_.contains(key) && !saving_.contains(key);
}

// After a save that has failed, `saving_` still has its keys.
void Replica::add_to_save(Outbox& out) {
    saving_.merge(unsaved_);
    unsaved_.clear();
    saving_all_ |= std::exchange(all_unsaved_, false);
    const auto add = [&](Entries::iterator entry) {
        Register& row = out.registers.emplace_back(copy_of(entry));
        row.as_of = uptime();
        // A restart makes the reservation a real promise, which a million keys of jobs could not afford.
        if (row.key[0] != raw(RegisterKind::lock) || row.promised.number > UINT64_MAX - ballots_reserved)
            return;
        entry->second.reserved = row.promised.number + ballots_reserved;
        row.promised = {entry->second.reserved};
    };
    out.all_registers = saving_all_;
    if (saving_all_) {
        for (auto entry = entries_.begin(); entry != entries_.end(); ++entry) add(entry);
    } else {
        for (const std::string& key : saving_) {
            const auto entry = entries_.find(key);
            entry != entries_.end() ? add(entry) : out.registers.push_back({key});
        }
    }
    out.save.value().uptime = {uptime(), config_.boot, io_.now.steady.time_since_epoch()};
}

void Replica::saved() {
    saving_.clear();
    saving_all_ = false;
}

}  // namespace raa
