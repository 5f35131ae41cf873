#include "node/server/history_store.hpp"

#include <sys/statvfs.h>

#include "common/codec/history_codec.hpp"
#include "node/server/history_files.hpp"
#include "node/server/state_files.hpp"

namespace raa::server {
namespace {

// So that neither the worker nor the event loop, which passes a page on, spends long on one.
constexpr std::size_t bytes_of_a_page = 64 * limits::kib;

// A disk that history had filled would stop the ceiling's writes, and so grants.
constexpr std::uint64_t left_for_state = 16 * limits::mib;

// Each room has its own range of ids, in which rows are numbered oldest first. The row of an open hold has
// its request as its id, and 0 as its time, so that a reader meets it before it meets the hold's end.
enum class Room : std::uint8_t { open, commands, durable, programs };
constexpr std::int64_t ids_of_a_room = std::int64_t{1} << 56U;
constexpr std::array closed_rooms{Room::commands, Room::durable, Room::programs};

std::int64_t first_id(Room room) {
    return raw(room) * ids_of_a_room;
}

Room room_of(const HoldRecord& record) {
    if (record.owner) return Room::durable;
    return record.client->remarks.job.value_or(false) ? Room::commands : Room::programs;
}

std::int64_t microseconds(WallTime time) {
    return time.time_since_epoch().count();
}

// Records from before `time` may be missing from this room, or from any if it is Room::open.
void mark(Database& database, Room room, std::int64_t time) {
    database.run("UPDATE rooms SET lost_before = max(lost_before, ?) WHERE room = ?", {time, raw(room)});
}

void insert_row(Database& database, std::int64_t id, std::string_view lock, std::int64_t time,
                std::string_view frames) {
    database.run("INSERT OR REPLACE INTO holds VALUES (?, ?, ?, ?)", {id, lock, time, frames});
}

// The records of one lock share a row, so that a busy lock costs a few rows for each write, and not one for
// each hold. A row is the least that can be dropped, so it must be small beside the whole history.
void add_records(Database& database, const std::vector<HoldRecord>& records, Room room, std::size_t row_bytes,
                 bool whatever_their_room = false) {
    struct Row {
        WallTime latest;
        std::string frames;
    };
    std::map<std::string_view, Row> rows;  // by lock
    std::int64_t id =
        database.run("SELECT max(id) FROM holds WHERE id < ?", {first_id(room) + ids_of_a_room});
    id = std::max(id, first_id(room));
    std::int64_t bytes = 0;
    const auto finish = [&](std::string_view lock, const Row& row) {
        if (row.frames.empty()) return;
        insert_row(database, ++id, lock, microseconds(row.latest), row.frames);
        bytes += std::ssize(row.frames);
    };
    for (const HoldRecord& record : records) {
        if (!whatever_their_room && room_of(record) != room) continue;
        Row& row = rows[record.lock];
        row.latest = std::max(row.latest, record.time);
        codec::append(row.frames, record);
        if (row.frames.size() >= row_bytes) finish(record.lock, std::exchange(row, {}));
    }
    for (const auto& [lock, row] : rows) finish(lock, row);
    database.run("UPDATE rooms SET bytes = bytes + ? WHERE room = ?", {bytes, raw(room)});
}

std::size_t row_bytes_within(std::int64_t most_bytes) {
    return std::clamp<std::size_t>(static_cast<std::size_t>(most_bytes) / 64, limits::kib, 16 * limits::kib);
}

// False if some were damaged.
bool decode_records(std::string_view frames, std::vector<HoldRecord>& records) {
    bool sound = true;
    while (std::optional<codec::HistoryEntry> entry = codec::take_entry(frames)) {
        auto* record = std::get_if<HoldRecord>(&*entry);
        if (record != nullptr) records.push_back(std::move(*record));
        sound &= record != nullptr;
    }
    return sound;
}

// Adds the rows that come after `from` and have a time up to `until`, and stops if the page is full.
void fill_page(Database& database, HistoryPage& page, const HistoryFilter& filter,
               std::pair<std::int64_t, std::int64_t> from, std::int64_t until, WallTime now) {
    Database::Rows rows =
        filter.lock ? database.query(
                          "SELECT time, id, records, lock FROM holds WHERE lock = ? AND time <= ? AND "
                          "(time, id) > (?, ?) ORDER BY time, id",
                          {*filter.lock, until, from.first, from.second})
                    : database.query(
                          "SELECT time, id, records, lock FROM holds WHERE time <= ? AND "
                          "(time, id) > (?, ?) ORDER BY time, id",
                          {until, from.first, from.second});
    for (std::size_t bytes = 0; !page.next && rows.step();) {
        if (!covers(filter.prefixes, rows.blob(3))) continue;
        const bool open = rows.number(1) < ids_of_a_room;
        if (!decode_records(rows.blob(2), page.records)) {
            page.may_lack_before(open ? now : WallTime{Duration{rows.number(0)}});
        } else if (open && !page.records.empty()) {
            HoldRecord& record = page.records.back();
            record.holding = true;
            record.held = std::max(now - std::exchange(record.time, now), Duration::zero());
        }
        bytes += rows.blob(2).size();
        if (bytes >= bytes_of_a_page)
            page.next = {static_cast<std::uint64_t>(rows.number(0)),
                         static_cast<std::uint64_t>(rows.number(1))};
    }
}

}  // namespace

// The log may grow to twice its usual length, and counts towards `most_bytes` too.
HistoryStore::HistoryStore(std::optional<std::string> directory, std::uint64_t most_bytes)
    : directory_{std::move(directory)}, path_{directory_.value_or("") + '/' + history_name} {
    const std::uint64_t page = most_bytes > 0 && most_bytes < limits::mib ? 512 : 4096;
    const std::uint64_t log_pages = std::clamp<std::uint64_t>(most_bytes / 32 / page, 16, 1024);
    most_bytes_ =
        static_cast<std::int64_t>(most_bytes - (directory_ && most_bytes > 0 ? log_pages * page * 9 / 4 : 0));
    format_ = {.id = 0x72616148,  // "raaH"
               .version = 3,
               .schema = fmt::format(
                   "PRAGMA page_size = {}; PRAGMA auto_vacuum = INCREMENTAL;"
                   "CREATE TABLE holds (id INTEGER PRIMARY KEY, lock BLOB, time INTEGER, records BLOB);"
                   "CREATE INDEX by_time ON holds (time); CREATE INDEX by_lock ON holds (lock, time);"
                   "CREATE TABLE rooms (room INTEGER PRIMARY KEY, bytes DEFAULT 0, lost_before DEFAULT 0);"
                   "INSERT INTO rooms (room) VALUES (0), (1), (2), (3); CREATE TABLE seal (sealed);",
                   page),
               // Only the copying of the log is synced, since syncs hold up those that grants wait for.
               .settings = "PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = NORMAL;",
               .log_pages = static_cast<int>(log_pages)};
}

std::optional<std::string> HistoryStore::attempt(const std::function<void()>& work) try {
    work();
    return std::nullopt;
} catch (const codec::Malformed& fault) {
    return unreadable(path_, fault, "remove it to begin a new history").what();
} catch (const Failure& failure) {
    return failure.what();
}

void HistoryStore::start(WallTime now) {
    if (most_bytes_ == 0 && !(directory_ && id_of(path_))) return;
    if (attempt([&] { open(now); })) lost_before_ = now;  // the next write reports the fault
    if (most_bytes_ == 0) database_.reset();
}

void HistoryStore::close() {
    // With no seal, the next process claims less. The log stays, so that a restart waits for no copying.
    if (database_ && !lost_before_ && unwritten_.empty())
        attempt([&] { database_->transaction([&] { database_->run("INSERT INTO seal VALUES (1)"); }); });
    database_.reset();
}

// Holds that were open in an earlier process become records of holds that never ended.
void HistoryStore::open(WallTime now) {
    database_.reset();
    Database::Pointer database = directory_ ? open_file(now) : Database::in_memory(format_);
    database->transaction([&] {
        if (database->run("DELETE FROM seal RETURNING 1") == 0)
            mark(*database, Room::open, microseconds(now));
        std::vector<HoldRecord> cut_off;
        for (auto rows = database->query("DELETE FROM holds WHERE id < ? RETURNING records", {ids_of_a_room});
             rows.step();) {
            if (!decode_records(rows.blob(0), cut_off)) mark(*database, Room::open, microseconds(now));
        }
        for (const Room room : closed_rooms)
            add_records(*database, cut_off, room, row_bytes_within(most_bytes_));
    });
    database->copy_log();  // or a power cut, or the loss of the log, could bring the seal back
    database_ = std::move(database);
    reopened_ = true;
}

Database::Pointer HistoryStore::open_file(WallTime now) {
    Database::Pointer database;
    const std::string start = read_start(path_, Database::magic.size()).value_or("");
    if (start == Database::magic) {
        database = Database::to_write(path_, format_);
    } else {
        if (!start.empty() && start.front() != codec::frame_mark) throw codec::Malformed{"it is no history"};
        const bool sealed = unseal_history_file(path_);
        check_free_space();
        // Old records do not say which were commands, so they all get that room.
        database =
            Database::create(path_, *directory_ + '/' + history_draft_name, format_, [&](Database& draft) {
                const WallTime complete_from = read_history_files(*directory_, now, [&](const auto& records) {
                    add_records(draft, records, Room::commands, row_bytes_within(most_bytes_), true);
                });
                mark(draft, Room::open, microseconds(complete_from));
                if (sealed) draft.run("INSERT INTO seal VALUES (1)");
            });
    }
    database->check_format(format_);
    unlink((*directory_ + '/' + old_history_name).c_str());
    return database;
}

void HistoryStore::check_free_space() const {
    struct statvfs disk {};
    if (!directory_ || statvfs(directory_->c_str(), &disk) != 0 || disk.f_blocks == 0 ||
        disk.f_bavail * disk.f_frsize >= left_for_state)
        return;
    throw cannot("write", path_,
                 fmt::format("the disk's last {} MiB are left for the node's state; make room",
                             left_for_state / limits::mib));
}

HistoryStore::Written HistoryStore::write(HistoryNews news, WallTime now) {
    std::ranges::move(news.ended, std::back_inserter(unwritten_.ended));
    for (const std::uint64_t request : news.closed) {
        if (unwritten_.begun.erase(request) == 0) unwritten_.closed.push_back(request);
    }
    unwritten_.begun.merge(news.begun);
    if (news.some_lost) lost_before_ = now;

    const std::optional<std::string> fault = attempt([&] {
        if (database_ && !database_->intact()) {
            lost_before_ = now;  // even if a sealed copy has taken its place
            database_.reset();
        }
        if (!database_) open(now);
        if (!unwritten_.empty() || lost_before_) write_unwritten();
    });
    if (unwritten_.ended.size() > limits::unwritten_holds) {
        lost_before_ = now;
        unwritten_.ended.resize(limits::unwritten_holds);
    }
    return {std::exchange(reopened_, false), fault};
}

void HistoryStore::write_unwritten() {
    check_free_space();
    Database& database = *database_;
    database.transaction([&] {
        if (lost_before_) mark(database, Room::open, microseconds(*lost_before_));
        for (const std::uint64_t request : unwritten_.closed)
            database.run("DELETE FROM holds WHERE id = ?", {static_cast<std::int64_t>(request)});
        for (const auto& [request, record] : unwritten_.begun) {
            std::string frame;
            codec::append(frame, record);
            insert_row(database, static_cast<std::int64_t>(request), record.lock, 0, frame);
        }
        for (const Room room : closed_rooms)
            add_records(database, unwritten_.ended, room, row_bytes_within(most_bytes_));
        drop_oldest();
    });
    unwritten_ = {};
    lost_before_.reset();
}

// Only the fullest room loses records, so a flood of one kind leaves each of the others a third of the space.
void HistoryStore::drop_oldest() {
    Database& database = *database_;
    const std::int64_t most_pages = most_bytes_ / database.run("PRAGMA page_size");
    const std::int64_t pages = database.run("PRAGMA page_count");
    if (pages <= most_pages) return;
    // A little more than is needed, so that the next writes find free pages.
    while (pages - database.run("PRAGMA freelist_count") > most_pages - most_pages / 64) {
        const auto room = static_cast<Room>(database.run("SELECT room FROM rooms ORDER BY bytes DESC"));
        std::int64_t last = 0;
        std::int64_t bytes = 0;
        std::int64_t latest = 0;
        const Database::Parameters ids{first_id(room), first_id(room) + ids_of_a_room};
        for (auto rows =
                 database.query("SELECT id, length(records), time FROM holds WHERE id > ? AND id < ?", ids);
             bytes <= most_bytes_ / 128 && rows.step();) {
            last = rows.number(0);
            bytes += rows.number(1);
            latest = std::max(latest, rows.number(2));
        }
        if (room == Room::open || last == 0) break;
        database.run("DELETE FROM holds WHERE id > ? AND id <= ?", {first_id(room), last});
        database.run("UPDATE rooms SET bytes = bytes - ? WHERE room = ?", {bytes, raw(room)});
        mark(database, room, latest + 1);
    }
    database.run_script(fmt::format("PRAGMA incremental_vacuum({})", pages - most_pages));
}

HistoryPage HistoryStore::read(const HistoryFilter& filter, WallTime now) {
    HistoryPage page;
    if (!database_) return page;
    const HistoryCursor cursor = filter.from.value_or(HistoryCursor{});
    const std::pair from{static_cast<std::int64_t>(cursor.file), static_cast<std::int64_t>(cursor.offset)};
    const WallTime since = std::max(filter.since.value_or(WallTime{}), WallTime{Duration{1}});
    page.gap = attempt([&] {
        fill_page(*database_, page, filter, from, 0, now);
        fill_page(*database_, page, filter, std::max(from, {microseconds(since), 0}), INT64_MAX, now);
        for (auto rows = database_->query("SELECT room, lost_before FROM rooms"); rows.step();)
            page.may_lack_before(WallTime{Duration{rows.number(1)}}, rows.number(0) <= raw(Room::commands));
    });
    std::erase_if(page.records, [&](const HoldRecord& record) { return record.time < since; });
    return page;
}

}  // namespace raa::server
