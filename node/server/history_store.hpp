// The records of a node's holds: the files `history` and `history.old`, or their like in memory. When the
// newer is half of the limit it replaces the older. Everything here may block, so it runs on a worker.
#pragma once

#include <memory>

#include "common/protocol/history.hpp"

namespace raa::server {

class HistoryStore {
public:
    class Shelf;

    // `first_file` is above any that an earlier process can have put in a cursor.
    HistoryStore(const std::optional<std::string>& directory, std::uint64_t most_bytes,
                 std::uint64_t first_file);
    HistoryStore(const HistoryStore&) = delete;
    HistoryStore& operator=(const HistoryStore&) = delete;
    ~HistoryStore();

    // Only close() vouches that a process wrote all that it knew, so without that, records from before `now`
    // may be missing. A node that keeps no history opens the store too, and never closes it.
    void open(WallTime now);
    void close();

    struct Written {
        bool repeat_open{};                // the records of open holds are lost, or will be the next to go
        std::optional<std::string> fault;  // the rest is kept for the next call
    };
    // `some_lost`: there were holds before `now` that these and the earlier records do not cover.
    Written write(std::vector<HoldRecord> records, WallTime now, bool some_lost);

    // It leaves in the beginnings from before `since`, whose holds may go on.
    HistoryPage read(const HistoryFilter& filter, WallTime now);

private:
    void write_unwritten(WallTime now, Written& written);

    std::unique_ptr<Shelf> shelf_;
    std::uint64_t file_bytes_;
    std::uint64_t newer_file_;
    std::vector<HoldRecord> unwritten_;
    std::optional<WallTime> lost_before_;  // until a mark in the file says so
    bool just_rotated_{};                  // which is why the newer file is empty
};

}  // namespace raa::server
