// A node's state as the rows of a database, which docs/design/formats.md describes. It throws as Database
// does.
#pragma once

#include "common/protocol/registers.hpp"
#include "common/protocol/stored.hpp"
#include "node/server/database.hpp"

namespace raa::server {

// The fields are those of the Outbox.
struct Save {
    StoredState state;
    std::vector<Register> registers;
    bool all_registers{};
};

class StateDatabase {
public:
    explicit StateDatabase(std::string directory) : directory_{std::move(directory)} {}

    // Checks every row, and changes none. The registers are kept only if there is a place for them.
    StoredState read(std::vector<Register>* registers);
    void open();  // for writing, after read()

    // Makes a database of `save` alone, in place of whatever file has the name.
    void create(Save save, const std::atomic<bool>& abandoned);
    // Writes what has changed, in one synced transaction.
    void write(Save save);

    [[nodiscard]] Database& file() { return *database_; }

private:
    // What the rows hold, so that a save can tell what has changed.
    struct Written {
        StoredTotals totals;
        std::vector<StoredEventcount> eventcounts;                // sorted
        std::vector<std::pair<std::uint64_t, Receipt>> receipts;  // with the numbers of their rows
    };
    static Written write_rows(Database& database, const Written& before, Save save);

    [[nodiscard]] std::string path_of(const char* name) const { return directory_ + '/' + name; }
    [[nodiscard]] std::uint64_t saves_noted() const;
    void note_saves() const;

    std::string directory_;
    Database::Pointer database_;
    Written written_;
};

}  // namespace raa::server
