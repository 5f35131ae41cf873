#include "node/core/services/once/table.hpp"

#include "common/text/text.hpp"

namespace raa {
namespace {

bool same_run(const Record& one, const Record& other) {
    return one.key == other.key && one.run == other.run;
}

bool satisfies(const Record& done, const Record& wanted, const std::optional<Period>& period) {
    // Release 1.1 stored only the key of a period, so such a record counts for any period with that key.
    if (!period || !wanted.run || !done.run) return done.key == wanted.key;
    // An hourly job must not stand in for a daily one that takes the same lock.
    if (done.run->per != wanted.run->per) return false;
    // Cron's 03:00 in Berlin comes before that date has begun in New York, and both mean the same day's job.
    // Only the names of hours and minutes come round again.
    return period->contains(done.run->at) || (wanted.run->per >= Per::day && done.key == wanted.key);
}

}  // namespace

bool RecordTable::add(const Record& record) {
    if (!is_name(record.name) || !is_name(record.key)) return false;
    const auto is_it = [&](const Record& other) { return same_run(record, other); };
    const auto name = names_.try_emplace(record.name).first;
    std::vector<Record>& records = name->second;
    if (std::ranges::any_of(records, is_it)) return false;
    // The key breaks ties, so that every member forgets the same record.
    const auto age = [](const Record& it) { return std::tie(it.token, it.key); };
    records.insert(std::ranges::upper_bound(records, age(record), {}, age), record);
    ++size_;
    if (records.size() > limits::records_per_name) forget_oldest(name);
    // From the name that has the most, so that a job of every minute does not push out one of every month.
    if (size_ > limits::records) {
        forget_oldest(std::ranges::max_element(names_, {}, [](const auto& named) {
            return std::pair{named.second.size(), ~raw(named.second.front().token)};
        }));
    }
    const auto kept = names_.find(record.name);
    return kept != names_.end() && std::ranges::any_of(kept->second, is_it);
}

void RecordTable::forget_oldest(Names::iterator name) {
    name->second.erase(name->second.begin());
    if (name->second.empty()) names_.erase(name);
    --size_;
}

std::optional<Record> RecordTable::find(const Record& wanted, const std::optional<Period>& period) const {
    const auto name = names_.find(wanted.name);
    if (name == names_.end()) return std::nullopt;
    for (const Record& done : name->second) {
        if (satisfies(done, wanted, period)) return done;
    }
    return std::nullopt;
}

std::vector<Record> RecordTable::all() const {
    std::vector<Record> all;
    all.reserve(size_);
    for (const auto& [name, records] : names_) all.insert(all.end(), records.begin(), records.end());
    return all;
}

std::vector<Record> RecordTable::latest(std::size_t most) const {
    std::vector<Record> records;
    records.reserve(names_.size());
    for (const auto& [name, its_records] : names_) records.push_back(its_records.back());
    std::ranges::sort(records, std::greater{}, &Record::token);
    records.resize(std::min(records.size(), most));
    return records;
}

}  // namespace raa
