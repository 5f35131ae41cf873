#include "node/core/records/table.hpp"

#include "common/text/text.hpp"

namespace raa {
namespace {

constexpr auto by_token = [](const auto& key) { return key.second; };

}  // namespace

bool RecordTable::add(const Record& record) {
    if (!is_name(record.name) || !is_name(record.key)) return false;
    const auto name = names_.try_emplace(record.name).first;
    if (!name->second.try_emplace(record.key, record.token).second) return false;
    ++size_;
    if (name->second.size() > limits::records_per_name) forget_oldest(name);
    // From the name that has the most, so that a job of every minute does not push out one of every month.
    if (size_ > limits::records) {
        forget_oldest(std::ranges::max_element(names_, {}, [](const auto& named) {
            return std::pair{named.second.size(),
                             ~raw(std::ranges::min_element(named.second, {}, by_token)->second)};
        }));
    }
    return find(record.name, record.key).has_value();
}

void RecordTable::forget_oldest(std::map<std::string, Keys>::iterator name) {
    name->second.erase(std::ranges::min_element(name->second, {}, by_token));
    if (name->second.empty()) names_.erase(name);
    --size_;
}

std::optional<Token> RecordTable::find(const std::string& name, const std::string& key) const {
    const auto keys = names_.find(name);
    if (keys == names_.end() || !keys->second.contains(key)) return std::nullopt;
    return keys->second.at(key);
}

std::vector<Record> RecordTable::all() const {
    std::vector<Record> records;
    records.reserve(size_);
    for (const auto& [name, keys] : names_) {
        for (const auto& [key, token] : keys) records.push_back({name, key, token});
    }
    return records;
}

std::vector<Record> RecordTable::latest(std::size_t most) const {
    std::vector<Record> records;
    for (const auto& [name, keys] : names_) {
        const auto newest = std::ranges::max_element(keys, {}, by_token);
        records.push_back({name, newest->first, newest->second});
    }
    std::ranges::sort(records, std::greater{}, &Record::token);
    records.resize(std::min(records.size(), most));
    return records;
}

}  // namespace raa
