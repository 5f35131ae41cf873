// One SQLite database with a write-ahead log. This is the only code that calls SQLite.
//
// Everything here may block, and may throw: codec::Malformed if the file is damaged, or was removed or
// changed by somebody else, and Failure if the system refuses a read or a write.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <unordered_map>
#include <variant>

#include "node/server/file_id.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace raa::server {

class Database {
public:
    struct Format {
        std::int32_t id{};  // SQLite's application_id
        std::uint32_t version{};
        std::string schema;
        std::string settings;  // pragmas for a connection that writes
        int log_pages{};       // a log of more pages is copied into the main file
    };

    // The result of a query. Its blobs last until the next step.
    class Rows {
    public:
        Rows(const Database& database, sqlite3_stmt* statement)
            : database_{database}, statement_{statement} {}
        Rows(const Rows&) = delete;
        Rows& operator=(const Rows&) = delete;
        ~Rows();

        bool step();
        [[nodiscard]] std::int64_t number(int column) const;
        [[nodiscard]] std::string_view blob(int column) const;

    private:
        const Database& database_;
        sqlite3_stmt* statement_;
    };

    using Pointer = std::unique_ptr<Database>;
    using Parameters = std::initializer_list<std::variant<std::int64_t, std::string_view>>;

    static constexpr std::string_view magic = "SQLite format 3";  // with which every file starts

    static Pointer in_memory(const Format& format);
    // It changes nothing but the index of the log, and another process may be writing.
    static Pointer to_read(const std::string& path, const Format& format);
    // It reads and writes nothing until the first query.
    static Pointer to_write(const std::string& path, const Format& format);
    // Fills the file `draft`, syncs it and renames it to `path`, so that a crash leaves the old file or the
    // whole new one. Once `abandoned` is set, it fails at its next step.
    static Pointer create(const std::string& path, const std::string& draft, const Format& format,
                          const std::function<void(Database&)>& fill,
                          const std::atomic<bool>& abandoned = false);

    Database(const Database&) = delete;
    Database& operator=(const Database&) = delete;
    ~Database();

    void check_format(const Format& format);

    // `sql` is a literal with one statement. Blobs among the parameters must outlast the result.
    Rows query(std::string_view sql, Parameters parameters = {});
    // Returns the first value of the result, or 0 if there is none.
    std::int64_t run(std::string_view sql, Parameters parameters = {});
    void run_script(const std::string& sql);
    void transaction(const std::function<void()>& work);

    // Whether the path still names the files as this connection left them.
    [[nodiscard]] bool intact() const;
    void copy_log(bool truncate = false);  // into the main file, with syncs
    void give_back_space();                // that the log and any deleted rows take
    // Has closing copy the log into the main file and remove it, which takes two syncs.
    void remove_log_on_close();

private:
    struct FileState {
        FileId id;
        std::pair<time_t, long> modified;
        off_t size{};
        bool operator==(const FileState&) const = default;
    };
    static std::optional<FileState> state_of(const std::string& path);

    Database(std::string path, int flags, std::string_view options = "");
    void check(int result) const;
    void check_intact() const;

    std::string path_;  // empty in memory
    std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
    std::unordered_map<std::string_view, sqlite3_stmt*> statements_;
    std::string settings_;  // until they have been applied
    std::optional<FileState> file_;
    std::optional<FileState> log_;
    off_t largest_{};  // size of the main file, since memory was last given back
    int log_pages_{};
    int most_log_pages_{};
};

}  // namespace raa::server
