#include "node/server/history_files.hpp"

#include "common/codec/history_codec.hpp"
#include "node/server/state_files.hpp"

namespace raa::server {

bool unseal_history_file(const std::string& path) {
    const Descriptor file{open(path.c_str(), O_RDWR | O_NOFOLLOW | O_CLOEXEC)};
    std::string end(codec::history_seal.size(), '\0');
    const off_t length = lseek(file.get(), -std::ssize(end), SEEK_END);
    return length >= 0 && read(file.get(), end.data(), end.size()) > 0 && end == codec::history_seal &&
           ftruncate(file.get(), length) == 0 && fdatasync(file.get()) == 0;
}

WallTime read_history_files(const std::string& directory, WallTime now,
                            const std::function<void(const std::vector<HoldRecord>&)>& use) {
    constexpr std::size_t records_at_a_time = 1024;
    std::vector<HoldRecord> records;
    WallTime complete_from;
    bool oldest = true;    // a file's first mark counts only if there is no older file
    bool damaged = false;  // and nothing since has shown how late the lost records can be
    const auto reach = [&](WallTime time, bool lost) {
        if (std::exchange(damaged, false) || lost) complete_from = std::max(complete_from, time);
    };
    for (const char* name : {old_history_name, history_name}) {
        const std::string file = read_start(directory + '/' + name, SIZE_MAX).value_or("");
        for (std::string_view rest = file; auto entry = codec::take_entry(rest);) {
            damaged |= std::holds_alternative<codec::HistoryDamage>(*entry);
            if (const auto* mark = std::get_if<codec::HistoryMark>(&*entry))
                reach(mark->time, mark->lost || oldest);
            if (auto* record = std::get_if<HoldRecord>(&*entry)) {
                // A beginning may have been repeated, long after its time.
                if (record->reason) reach(record->time, false);
                records.push_back(std::move(*record));
            }
            if (records.size() == records_at_a_time) use(std::exchange(records, {}));
        }
        oldest = file.empty();
    }
    use(records);
    reach(now, false);
    return complete_from;
}

}  // namespace raa::server
