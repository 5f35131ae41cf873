#include "node/server/database.hpp"

#include <fmt/format.h>
#include <malloc.h>
#include <sqlite3.h>

#include <filesystem>

#include "common/codec/codec.hpp"
#include "node/server/state_files.hpp"

namespace raa::server {
namespace {

constexpr off_t small_files = 256 * limits::kib;

std::string uri_of(const std::string& path, std::string_view options) {
    if (path.empty()) return ":memory:";
    std::string uri = "file://";
    for (const char letter : std::filesystem::absolute(path).string()) {
        const bool special = letter == '%' || letter == '?' || letter == '#';
        uri += special ? fmt::format("%{:02x}", int{letter}) : std::string{letter};
    }
    return fmt::format("{}?{}", uri, options);
}

}  // namespace

Database::Rows::~Rows() {
    sqlite3_reset(statement_);
}

bool Database::Rows::step() {
    errno = 0;
    const int result = sqlite3_step(statement_);
    database_.check(result);
    return result == SQLITE_ROW;
}

std::int64_t Database::Rows::number(int column) const {
    return sqlite3_column_int64(statement_, column);
}

std::string_view Database::Rows::blob(int column) const {
    const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_, column));
    return {bytes, static_cast<std::size_t>(sqlite3_column_bytes(statement_, column))};
}

Database::Database(std::string path, int flags, std::string_view options)
    : path_{std::move(path)}, connection_{nullptr, sqlite3_close}, file_{state_of(path_)} {
    // With these statistics, every allocation would take a mutex.
    [[maybe_unused]] static const int configured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    sqlite3* opened = nullptr;
    const int result = sqlite3_open_v2(uri_of(path_, options).c_str(), &opened,
                                       flags | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
    connection_.reset(opened);
    check(result);
    sqlite3_busy_timeout(opened, 100);
    // Closing must not write to a damaged file, nor remove a log that is now another database's.
    sqlite3_db_config(opened, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
    // This replaces SQLite's own copying of the log, so that we know when the main file may change.
    const auto note_pages = [](void* pages, sqlite3* /*connection*/, const char* /*name*/, int count) {
        *static_cast<int*>(pages) = count;
        return SQLITE_OK;
    };
    sqlite3_wal_hook(opened, note_pages, &log_pages_);
}

Database::~Database() {
    for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
}

Database::Pointer Database::in_memory(const Format& format) {
    Pointer database{new Database{"", SQLITE_OPEN_READWRITE}};
    database->run_script(format.schema);
    return database;
}

Database::Pointer Database::to_read(const std::string& path, const Format& format) {
    const bool has_log = id_of(path + log_suffix).has_value();
    // Without that option, even a reader would make a log.
    Pointer database{new Database{path, SQLITE_OPEN_READONLY, has_log ? "" : "immutable=1"}};
    database->run_script("BEGIN");  // so that all its queries see one moment
    database->check_format(format);
    // SQLite reads the missing part of a page as zeros.
    if (!has_log && database->file_ && database->file_->size % database->run("PRAGMA page_size") != 0)
        throw codec::Malformed{"it is cut short"};
    return database;
}

Database::Pointer Database::to_write(const std::string& path, const Format& format) {
    Pointer database{new Database{path, SQLITE_OPEN_READWRITE}};
    database->settings_ = format.settings + "PRAGMA secure_delete = OFF; PRAGMA temp_store = MEMORY;";
    database->most_log_pages_ = format.log_pages;
    database->log_ = state_of(path + log_suffix);
    return database;
}

Database::Pointer Database::create(const std::string& path, const std::string& draft, const Format& format,
                                   const std::function<void(Database&)>& fill,
                                   const std::atomic<bool>& abandoned) try {
    const auto require = [&](bool done) {
        if (!done || abandoned) throw cannot("write", path);
    };
    unlink(draft.c_str());
    const Descriptor file{open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, file_mode)};
    const Descriptor directory{open(std::filesystem::path{path}.parent_path().c_str(), O_RDONLY | O_CLOEXEC)};
    require(file && directory);
    {
        Database made{draft, SQLITE_OPEN_READWRITE};
        made.path_ = path;  // for its errors
        made.run_script(
            fmt::format("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; {} PRAGMA application_id = {}; "
                        "PRAGMA user_version = {}; BEGIN",
                        format.schema, format.id, format.version));
        fill(made);
        made.run_script("COMMIT; PRAGMA journal_mode = WAL");
    }
    require(fsync(file.get()) == 0);
    // SQLite would apply an earlier database's log to the new one, so that must be gone first.
    unlink((path + index_suffix).c_str());
    require(unlink((path + log_suffix).c_str()) == 0 ? fsync(directory.get()) == 0 : errno == ENOENT);
    require(rename(draft.c_str(), path.c_str()) == 0);
    Pointer database = to_write(path, format);
    require(fsync(directory.get()) == 0);
    return database;
} catch (...) {
    unlink(draft.c_str());
    throw;
}

void Database::check_format(const Format& format) {
    const auto version = static_cast<std::uint32_t>(run("PRAGMA user_version"));
    if (run("PRAGMA application_id") != format.id || version < format.version)
        throw codec::Malformed{"it is some other database"};
    if (version > format.version) throw codec::OtherVersion{version, format.version};
}

void Database::check(int result) const {
    if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE) return;
    const int error = result == SQLITE_FULL ? ENOSPC : errno;
    // Our statements are sound, so a plain error means that the tables are not ours.
    if (result == SQLITE_CORRUPT || result == SQLITE_NOTADB || result == SQLITE_ERROR ||
        result == SQLITE_READONLY || sqlite3_extended_errcode(connection_.get()) == SQLITE_IOERR_SHORT_READ)
        throw codec::Malformed{printable(sqlite3_errmsg(connection_.get()))};
    const bool of_system = result == SQLITE_FULL || result == SQLITE_IOERR || result == SQLITE_CANTOPEN;
    throw cannot(sqlite3_db_readonly(connection_.get(), "main") == 1 ? "read" : "write", path_,
                 of_system && error != 0 ? error_text(error) : sqlite3_errstr(result));
}

void Database::run_script(const std::string& sql) {
    errno = 0;
    check(sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

Database::Rows Database::query(std::string_view sql, Parameters parameters) {
    if (!settings_.empty()) run_script(settings_);
    settings_.clear();
    sqlite3_stmt*& statement = statements_[sql];
    if (statement == nullptr)
        check(
            sqlite3_prepare_v2(connection_.get(), sql.data(), static_cast<int>(sql.size()), &statement, {}));
    for (int place = 1; const auto& parameter : parameters) {
        const auto* bytes = std::get_if<std::string_view>(&parameter);
        check(bytes != nullptr ? sqlite3_bind_blob64(statement, place++, bytes->data(), bytes->size(), {})
                               : sqlite3_bind_int64(statement, place++, std::get<std::int64_t>(parameter)));
    }
    return {*this, statement};
}

std::int64_t Database::run(std::string_view sql, Parameters parameters) {
    Rows rows = query(sql, parameters);
    return rows.step() ? rows.number(0) : 0;
}

void Database::transaction(const std::function<void()>& work) {
    check_intact();
    try {
        run("BEGIN IMMEDIATE");
        if (!log_) log_ = state_of(path_ + log_suffix);
        work();
        run("COMMIT");
    } catch (...) {
        sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
        throw;
    }
    check_intact();
    if (log_) log_->size = state_of(path_ + log_suffix).value_or(*log_).size;
    // A log of the usual length is written over, since a sync is slower if the file has grown.
    if (log_pages_ > most_log_pages_) copy_log(log_pages_ > 2 * most_log_pages_);
}

std::optional<Database::FileState> Database::state_of(const std::string& path) {
    struct stat found {};
    if (stat(path.c_str(), &found) != 0) return std::nullopt;
    return FileState{
        {found.st_dev, found.st_ino}, {found.st_mtim.tv_sec, found.st_mtim.tv_nsec}, found.st_size};
}

bool Database::intact() const {
    if (path_.empty()) return true;
    const std::optional<FileState> log = state_of(path_ + log_suffix);
    return file_ && state_of(path_) == file_ &&
           (!log_ || (log && log->id == log_->id && log->size >= log_->size));
}

void Database::check_intact() const {
    if (!intact()) throw codec::Malformed{"it was removed or changed"};
}

// If this fails for want of room, the log still has everything, and the next transaction tries again.
void Database::copy_log(bool truncate) {
    const int result =
        sqlite3_wal_checkpoint_v2(connection_.get(), nullptr,
                                  truncate ? SQLITE_CHECKPOINT_TRUNCATE : SQLITE_CHECKPOINT_PASSIVE, {}, {});
    log_pages_ = 0;
    if (truncate && log_) log_->size = 0;
    if (const std::optional<FileState> now = state_of(path_); now && file_ && now->id == file_->id)
        file_ = now;
    if (result == SQLITE_CORRUPT) file_.reset();
}

// The main file shrinks only when the log is copied, and a short log may have freed most of it.
void Database::give_back_space() {
    if (log_ && log_->size > 0 && intact() && log_->size + file_->size > small_files) copy_log(true);
    if (!file_) return;
    largest_ = std::max(largest_, file_->size);
    if (file_->size >= largest_ / 2) return;
    // The rows were in memory too, and the allocator would keep what they took.
    largest_ = file_->size;
    malloc_trim(0);
}

void Database::remove_log_on_close() {
    if (intact()) sqlite3_db_config(connection_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, nullptr);
}

}  // namespace raa::server
