#include "node/server/state_directory.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <filesystem>

#include "common/net/private_directory.hpp"
#include "node/server/state_files.hpp"

namespace raa::server {
namespace {

constexpr std::size_t few_saves = 8;  // between two checks

Failure unusable(const std::string& path, int error) {
    const bool denied = error == EACCES || error == EPERM || error == EROFS;
    const bool mistaken = error == ENOTDIR || error == EEXIST || error == ENOENT || error == ENAMETOOLONG;
    return {denied     ? ExitCode::denied
            : mistaken ? ExitCode::usage
                       : ExitCode::io,
            fmt::format("cannot use {}: {}; give --state-dir a directory that this user can read and write",
                        quote(path), error_text(error))};
}

// Whoever could replace the state could make this node forget its tokens and its group.
Descriptor open_usable(const std::string& path) {
    Descriptor directory{open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    struct stat found {};
    if (!directory || faccessat(directory.get(), ".", W_OK, AT_EACCESS) != 0 ||
        fstat(directory.get(), &found) != 0)
        throw unusable(path, errno);
    if ((found.st_mode & S_IWOTH) == 0) return directory;
    throw Failure{
        ExitCode::denied,
        fmt::format("every user of this host can write to the state directory {}; run `chmod o-w` on it, or "
                    "give --state-dir a new directory inside it",
                    quote(path))};
}

// Files that were copied here, or written by an earlier release, may be open to others. The directory itself
// keeps its mode, as it may have other uses.
void make_files_private(const std::string& path) {
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator{path, ignored}) {
        const std::string name = entry.path().filename();
        bool ours = name == saves_name || name == old_history_name || name.starts_with(checkpoint_prefix);
        for (const std::string database : {state_name, history_name})
            ours |= name == database || name == database + log_suffix || name == database + index_suffix;
        const std::filesystem::file_status found = entry.symlink_status(ignored);
        if (ours && is_regular_file(found) && found.permissions() != std::filesystem::perms{file_mode})
            chmod(entry.path().c_str(), file_mode);
    }
}

Descriptor open_locked(const std::string& path) {
    if (const std::error_code error = create_private_directory(path)) throw unusable(path, error.value());
    Descriptor directory = open_usable(path);
    if (flock(directory.get(), LOCK_EX | LOCK_NB) == 0) return directory;
    if (errno != EWOULDBLOCK) throw unusable(path, errno);
    throw Failure{
        ExitCode::unavailable,
        fmt::format("the state directory {} is in use by another node; give each node its own", quote(path))};
}

bool write_all(const Descriptor& file, std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t count = write(file.get(), bytes.data(), bytes.size());
        if (count < 0) return false;
        bytes.remove_prefix(static_cast<std::size_t>(count));
    }
    return true;
}

// It sets `database`, unless the state is in the plain file of an earlier release, or there is none.
std::optional<StoredState> read_state(const std::string& directory, std::optional<StateDatabase>& database,
                                      std::vector<Register>* registers) {
    const std::string path = std::filesystem::path{directory} / state_name;
    if (faccessat(AT_FDCWD, path.c_str(), R_OK, AT_EACCESS) != 0 && errno != ENOENT)
        throw unusable(path, errno);
    try {
        const std::optional<std::string> start = read_start(path, Database::magic.size());
        if (!start) return std::nullopt;
        if (start == Database::magic) return database.emplace(directory).read(registers);
        if (start->empty()) throw codec::Malformed{"it is empty"};
        return codec::decode_state(read_start(path, limits::message_bytes).value_or(""));
    } catch (const codec::Malformed& fault) {
        throw unreadable(path, fault, "move it away to start without this node's tokens and eventcounts");
    }
}

}  // namespace

std::optional<StoredState> check_state_directory(const std::string& path) {
    // The node makes a missing one, or its service manager does.
    if (access(path.c_str(), F_OK) != 0 && errno == ENOENT) return std::nullopt;
    open_usable(path);
    std::optional<StateDatabase> unused;
    return read_state(path, unused, nullptr);
}

StateDirectory::StateDirectory(std::string path, Poller& poller, std::function<void()> on_loss)
    : path_{std::move(path)}, on_loss_{std::move(on_loss)}, directory_{open_locked(path_)} {
    make_files_private(path_);
    poller.watch(worker_.descriptor(), [this] { worker_.run_completions(); });
}

StateDirectory::~StateDirectory() {
    worker_.drain();
    if (database_ && !abandoned_) database_->file().remove_log_on_close();
}

std::optional<StoredState> StateDirectory::load(std::vector<Register>& registers) {
    std::optional<StateDatabase> found;
    std::optional<StoredState> state = read_state(path_, found, &registers);
    if (state) owner_ = state->address;
    if (found) found->open();
    database_ = std::move(found);
    // If the disk is full, the old file stays, and the first save makes the database or reports the fault.
    if (state && !database_) std::ignore = store({*state});
    return state;
}

void StateDirectory::save(Save save, Done done) {
    worker_.submit([this, contents = std::move(save), then = std::move(done)]() mutable {
        const bool partial = !contents.all_registers;
        const std::optional<std::string> error = store(std::move(contents));
        return Worker::Completion{[this, then, error, lost = lost_ && partial] {
            if (lost) on_loss_();
            then(error);
        }};
    });
}

std::optional<std::string> StateDirectory::store(Save save) try {
    owner_ = save.state.address;
    ++saves_since_check_;
    notice_loss();
    // A new database with only some of the registers would look whole to the next process.
    if (lost_ && !save.all_registers) throw codec::Malformed{"it was removed or changed"};
    if (abandoned_) return "the node is stopping";
    if (database_) {
        database_->write(std::move(save));
    } else {
        follow_path();
        StateDatabase made{path_};
        made.create(std::move(save), abandoned_);
        database_ = std::move(made);
        lost_ = false;
    }
    return std::nullopt;
} catch (const codec::Malformed& fault) {
    database_.reset();
    lost_ = true;
    return cannot("write", std::filesystem::path{path_} / state_name, fault.what()).what();
} catch (const Failure& failure) {
    return failure.what();
}

void StateDirectory::save(LocalState checkpoint, Done done) {
    worker_.submit([this, contents = std::move(checkpoint), then = std::move(done)] {
        const bool lost = notice_loss();
        std::optional<std::string> error;
        try {
            write_file(fmt::format("{}{}", checkpoint_prefix, raw(contents.at)), codec::encode(contents));
        } catch (const Failure& failure) {
            error = failure.what();
        }
        return Worker::Completion{[this, then, error, lost] {
            if (lost) on_loss_();
            then(error);
        }};
    });
}

void StateDirectory::check() {
    if (std::exchange(checking_, true)) return;
    worker_.submit([this] {
        // A busy log would only grow again, and that makes its syncs slower.
        const bool busy = std::exchange(saves_since_check_, 0) > few_saves;
        if (database_ && !abandoned_ && !busy) database_->file().give_back_space();
        return Worker::Completion{[this, lost = notice_loss()] {
            checking_ = false;
            if (lost) on_loss_();
        }};
    });
}

bool StateDirectory::notice_loss() {
    if (!database_ || (database_->file().intact() && id_of(path_) == id_of(directory_))) return false;
    database_.reset();
    lost_ = true;
    return true;
}

// What this process remembers is at least as new as any copy of its own state, and may replace one. Another
// node's state, or one that cannot be read, may be the only record of its tokens.
void StateDirectory::follow_path() {
    if (id_of(path_) == id_of(directory_)) return;
    Descriptor directory = open_locked(path_);
    if (const std::optional<StoredState> found = check_state_directory(path_);
        found && found->address != owner_) {
        throw Failure{ExitCode::settings, fmt::format("{} now holds the state of {}; move that away",
                                                      quote(path_), printable(found->address.text()))};
    }
    directory_ = std::move(directory);
}

void StateDirectory::write_file(const std::string& name, std::string_view bytes) {
    follow_path();
    const int directory = directory_.get();
    const Descriptor draft{
        openat(directory, draft_name, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, file_mode)};
    if (draft && write_all(draft, bytes) && !abandoned_ && fsync(draft.get()) == 0 && !abandoned_ &&
        renameat(directory, draft_name, directory, name.c_str()) == 0 && fsync(directory) == 0)
        return;
    const std::string why = error_text();
    unlinkat(directory, draft_name, 0);
    throw cannot("write", std::filesystem::path{path_} / name, why);
}

}  // namespace raa::server
