// The records of a node's holds, in the database `history` or in memory. docs/design/formats.md describes the
// tables. Everything here may block, so it runs on a worker.
#pragma once

#include "node/core/services/history/ledger.hpp"
#include "node/server/database.hpp"

namespace raa::server {

class HistoryStore {
public:
    HistoryStore(std::optional<std::string> directory, std::uint64_t most_bytes);

    // Only close() vouches that a process wrote all that it knew, so without that, records from before `now`
    // may be missing. A node that keeps no history starts the store too, and never closes it.
    void start(WallTime now);
    void close();

    struct Written {
        bool repeat_open{};                // the beginnings of the open holds are lost
        std::optional<std::string> fault;  // the news is kept for the next call
    };
    Written write(HistoryNews news, WallTime now);

    HistoryPage read(const HistoryFilter& filter, WallTime now);

private:
    // Runs `work`, and returns what went wrong, if anything did.
    std::optional<std::string> attempt(const std::function<void()>& work);
    void open(WallTime now);
    Database::Pointer open_file(WallTime now);
    void check_free_space() const;
    void write_unwritten();
    void drop_oldest();

    std::optional<std::string> directory_;
    std::string path_;
    std::int64_t most_bytes_;  // of the main file
    Database::Format format_;
    Database::Pointer database_;  // none until it could be opened
    HistoryNews unwritten_;
    std::optional<WallTime> lost_before_;  // until a mark in the database says so
    bool reopened_{};
};

}  // namespace raa::server
