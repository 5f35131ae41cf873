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

    struct Written {
        bool rotated{};
        std::optional<std::string> fault;  // the rest is kept for the next call
        std::uint64_t dropped{};           // so far, as too much was kept
    };
    Written write(std::vector<HoldRecord> records);

    // It leaves in the beginnings from before `since`, whose holds may go on.
    HistoryPage read(const HistoryFilter& filter);

private:
    void write_unwritten();

    std::unique_ptr<Shelf> shelf_;
    std::uint64_t file_bytes_;
    std::uint64_t newer_file_;
    std::vector<HoldRecord> unwritten_;
    std::uint64_t dropped_{};
};

}  // namespace raa::server
