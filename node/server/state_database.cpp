#include "node/server/state_database.hpp"

#include <endian.h>

#include <cstring>

#include "node/server/state_files.hpp"

namespace raa::server {
namespace {

const Database::Format state_format{
    .id = 0x72616153,  // "raaS"
    .version = 4,
    .schema =
        "PRAGMA auto_vacuum = FULL;"
        "CREATE TABLE state (key BLOB PRIMARY KEY, crc32 INTEGER, body BLOB) WITHOUT ROWID;",
    .settings = "PRAGMA synchronous = FULL;",
    .log_pages = 512};

// The first byte of a key. Every save writes the first two, which are neighbours and so share a page.
enum class RowKind : char { totals = '#', state = '$', receipt = 'C', eventcount = 'E', one_register = 'R' };

std::string key_of(RowKind kind, std::string_view rest = "") {
    return raw(kind) + std::string{rest};
}

// Big-endian, so that keys sort as their numbers do.
std::string bytes_of(std::uint64_t number) {
    number = htobe64(number);
    return {reinterpret_cast<const char*>(&number), sizeof number};
}

std::uint64_t number_at(std::string_view bytes) {
    std::uint64_t number{};
    std::memcpy(&number, bytes.data(), std::min(bytes.size(), sizeof number));
    return be64toh(number);
}

// Changes rows, and keeps their totals.
struct RowWriter {
    Database& database;
    StoredTotals& totals;

    void put(const std::string& key, const std::string& body) {
        discount(key);
        const std::uint32_t crc32 = codec::checksum(body, codec::checksum(key));
        database.run("INSERT INTO state VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET crc32 = ?2, body = ?3",
                     {key, crc32, body});
        totals.add(crc32);
    }
    void erase(const std::string& key) {
        discount(key);
        database.run("DELETE FROM state WHERE key = ?", {key});
    }
    void discount(const std::string& key) {
        Database::Rows old = database.query("SELECT crc32 FROM state WHERE key = ?", {key});
        if (old.step()) totals.remove(static_cast<std::uint32_t>(old.number(0)));
    }
};

std::vector<StoredEventcount> only_in(const std::vector<StoredEventcount>& these,
                                      const std::vector<StoredEventcount>& others) {
    std::vector<StoredEventcount> difference;
    std::ranges::set_difference(these, others, std::back_inserter(difference));
    return difference;
}

}  // namespace

StoredState StateDatabase::read(std::vector<Register>* registers) {
    const std::uint64_t noted = saves_noted();  // first, since a running node may save meanwhile
    const Database::Pointer database = Database::to_read(path_of(state_name), state_format);
    StoredState state;
    StoredTotals found;
    for (Database::Rows rows = database->query("SELECT key, crc32, body FROM state ORDER BY key");
         rows.step();) {
        const std::string_view key = rows.blob(0);
        const std::string_view body = rows.blob(2);
        const std::uint32_t crc32 = codec::checksum(body, codec::checksum(key));
        if (key.empty() || crc32 != rows.number(1)) throw codec::Malformed{"a row's checksum does not match"};
        if (RowKind{key.front()} != RowKind::totals) found.add(crc32);
        switch (RowKind{key.front()}) {
        case RowKind::totals:
            codec::decode_row(body, written_.totals);
            if (registers != nullptr) registers->reserve(written_.totals.rows);
            break;
        case RowKind::state:
            state = codec::decode_state(body);
            break;
        case RowKind::receipt:
            codec::decode_row(body, state.receipts.emplace_back());
            written_.receipts.emplace_back(number_at(key.substr(1)), state.receipts.back());
            break;
        case RowKind::eventcount:
            codec::decode_row(body, state.eventcounts.emplace_back());
            break;
        case RowKind::one_register:
            Register unkept;
            Register& one = registers != nullptr ? registers->emplace_back() : unkept;
            codec::decode_row(body, one);
            one.key = key.substr(1);
        }
    }
    if (found.rows == 0 || found.rows != written_.totals.rows || found.sum != written_.totals.sum)
        throw codec::Malformed{"some of its rows are missing or out of date"};
    if (written_.totals.saves < noted) {
        throw codec::Malformed{
            fmt::format("it ends with save {} of {}, so it is an older copy, or '{}{}' is missing or damaged",
                        written_.totals.saves, noted, state_name, log_suffix)};
    }
    written_.eventcounts = state.eventcounts;
    return state;
}

void StateDatabase::open() {
    database_ = Database::to_write(path_of(state_name), state_format);
}

void StateDatabase::create(Save save, const std::atomic<bool>& abandoned) {
    const Written nothing{.totals = {.saves = saves_noted()}};
    const auto fill = [&](Database& draft) { written_ = write_rows(draft, nothing, std::move(save)); };
    database_ = Database::create(path_of(state_name), path_of(draft_name), state_format, fill, abandoned);
    note_saves();
}

void StateDatabase::write(Save save) {
    const Written nothing{.totals = {.saves = written_.totals.saves}};
    const Written& before = save.all_registers ? nothing : written_;
    Written after;
    database_->transaction([&] {
        if (save.all_registers) database_->run("DELETE FROM state");
        after = write_rows(*database_, before, std::move(save));
    });
    written_ = std::move(after);
    note_saves();
}

StateDatabase::Written StateDatabase::write_rows(Database& database, const Written& before, Save save) {
    Written after{before.totals, std::exchange(save.state.eventcounts, {})};
    RowWriter rows{database, after.totals};
    ++after.totals.saves;

    if (!std::ranges::is_sorted(after.eventcounts)) std::ranges::sort(after.eventcounts);
    for (const StoredEventcount& gone : only_in(before.eventcounts, after.eventcounts))
        rows.erase(key_of(RowKind::eventcount, gone.name));
    for (const StoredEventcount& added : only_in(after.eventcounts, before.eventcounts))
        rows.put(key_of(RowKind::eventcount, added.name), codec::encode_row(added));

    // Receipts leave their list anywhere, and join it at the end.
    const std::vector<Receipt> receipts = std::exchange(save.state.receipts, {});
    auto next = receipts.begin();
    for (const auto& [number, receipt] : before.receipts) {
        if (next != receipts.end() && *next == receipt) {
            after.receipts.emplace_back(number, *next++);
        } else {
            rows.erase(key_of(RowKind::receipt, bytes_of(number)));
        }
    }
    for (; next != receipts.end(); ++next) {
        const std::uint64_t number = after.receipts.empty() ? 0 : after.receipts.back().first + 1;
        after.receipts.emplace_back(number, *next);
        rows.put(key_of(RowKind::receipt, bytes_of(number)), codec::encode_row(*next));
    }

    for (Register& one : save.registers) {
        // The body leaves the key out, because text in msgpack must be UTF-8.
        const std::string key = key_of(RowKind::one_register, std::exchange(one.key, {}));
        one.exists() ? rows.put(key, codec::encode_row(one)) : rows.erase(key);
    }

    rows.put(key_of(RowKind::state), codec::encode(save.state));
    StoredTotals uncounted;
    RowWriter{database, uncounted}.put(key_of(RowKind::totals), codec::encode_row(after.totals));
    return after;
}

// SQLite takes a log that is missing, cut short or damaged for the end of its transactions, and so would
// present an older state. This file reveals that. It needs no sync, since it may lag but is never ahead.
void StateDatabase::note_saves() const {
    const std::string bytes = bytes_of(written_.totals.saves) + bytes_of(~written_.totals.saves);
    const Descriptor file{::open(path_of(saves_name).c_str(),
                                 O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, file_mode)};
    std::ignore = ::write(file.get(), bytes.data(), bytes.size());
}

std::uint64_t StateDatabase::saves_noted() const {
    const std::string bytes = read_start(path_of(saves_name), 2 * sizeof(std::uint64_t)).value_or("");
    const std::uint64_t saves = number_at(bytes);
    return bytes == bytes_of(saves) + bytes_of(~saves) ? saves : 0;
}

}  // namespace raa::server
