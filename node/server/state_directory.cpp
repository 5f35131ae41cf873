#include "node/server/state_directory.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <filesystem>

#include "common/codec/codec.hpp"
#include "common/error.hpp"
#include "common/net/private_directory.hpp"
#include "common/text/text.hpp"
#include "node/server/state_files.hpp"

namespace raa::server {
namespace {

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
        const bool ours = name == state_name || name == draft_name || name == history_name ||
                          name == old_history_name || name.starts_with(checkpoint_prefix);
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

std::optional<StoredState> read_state(const std::string& directory_path, const Descriptor& directory) {
    const std::string path = std::filesystem::path{directory_path} / state_name;
    const Descriptor file{openat(directory.get(), state_name, O_RDONLY | O_NONBLOCK | O_CLOEXEC)};
    if (!file && errno == ENOENT) return std::nullopt;
    struct stat found {};
    if (!file || fstat(file.get(), &found) != 0) throw unusable(path, errno);
    try {
        const auto size = static_cast<std::size_t>(found.st_size);
        if (!S_ISREG(found.st_mode)) throw codec::Malformed{"it is no regular file"};
        if (size > limits::message_bytes) throw codec::Malformed{"it is larger than any that raa writes"};
        std::string bytes(size, '\0');
        if (read(file.get(), bytes.data(), size) < 0) throw unusable(path, errno);
        return codec::decode_state(bytes);
    } catch (const codec::OtherVersion& other) {
        throw Failure{
            ExitCode::damaged,
            fmt::format("{} has format version {}, and this raa reads up to version {}; run the newer raa "
                        "that wrote it",
                        quote(path), other.theirs(), StoredState::latest_version)};
    } catch (const codec::Malformed& malformed) {
        throw Failure{ExitCode::damaged,
                      fmt::format("{} is damaged: {}; move it away to start without this node's tokens and "
                                  "eventcounts",
                                  quote(path), malformed.what())};
    }
}

}  // namespace

std::optional<StoredState> check_state_directory(const std::string& path) {
    // The node makes a missing one, or its service manager does.
    if (access(path.c_str(), F_OK) != 0 && errno == ENOENT) return std::nullopt;
    return read_state(path, open_usable(path));
}

StateDirectory::StateDirectory(std::string path, Poller& poller)
    : path_{std::move(path)}, directory_{open_locked(path_)} {
    make_files_private(path_);
    poller.watch(worker_.descriptor(), [this] { worker_.run_completions(); });
}

StateDirectory::~StateDirectory() {
    worker_.drain();
}

std::optional<StoredState> StateDirectory::load() {
    stored_ = version_of(state_name);
    std::optional<StoredState> state = read_state(path_, directory_);
    if (state) owner_ = state->address;
    return state;
}

void StateDirectory::save(StoredState state, Done done) {
    worker_.submit([this, contents = std::move(state), then = std::move(done)] {
        owner_ = contents.address;
        const std::optional<std::string> error = replace(state_name, codec::encode(contents));
        return Worker::Completion{[then, error] { then(error); }};
    });
}

void StateDirectory::save(LocalState checkpoint, Done done) {
    worker_.submit([this, contents = std::move(checkpoint), then = std::move(done)] {
        const std::optional<std::string> error =
            replace(fmt::format("{}{}", checkpoint_prefix, raw(contents.at)), codec::encode(contents));
        return Worker::Completion{[then, error] { then(error); }};
    });
}

void StateDirectory::check(std::function<void()> on_loss) {
    if (std::exchange(checking_, true)) return;
    worker_.submit([this, then = std::move(on_loss)] {
        const bool lost = stored_ && (version_of(state_name) != stored_ || id_of(path_) != id_of(directory_));
        if (lost) stored_.reset();
        return Worker::Completion{[this, then, lost] {
            checking_ = false;
            if (lost) then();
        }};
    });
}

std::optional<StateDirectory::Version> StateDirectory::version_of(const char* name) const {
    struct stat found {};
    if (fstatat(directory_.get(), name, &found, 0) != 0) return std::nullopt;
    return Version{{found.st_dev, found.st_ino}, {found.st_mtim.tv_sec, found.st_mtim.tv_nsec}};
}

// What this process remembers is at least as new as any copy of its own file, and may replace one. Another
// node's file, or one that cannot be read, may be the only record of its tokens.
void StateDirectory::follow_path() {
    if (id_of(path_) == id_of(directory_)) return;
    Descriptor directory = open_locked(path_);
    if (const std::optional<StoredState> found = read_state(path_, directory);
        found && found->address != owner_) {
        throw Failure{ExitCode::settings, fmt::format("{} now holds the state of {}; move that away",
                                                      quote(path_), printable(found->address.text()))};
    }
    directory_ = std::move(directory);
}

std::optional<std::string> StateDirectory::replace(const std::string& name, std::string_view bytes) {
    try {
        follow_path();
    } catch (const Failure& failure) {
        return failure.what();
    }
    const int directory = directory_.get();
    const Descriptor draft{
        openat(directory, draft_name, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, file_mode)};
    if (draft && write_all(draft, bytes) && !abandoned_ && fsync(draft.get()) == 0 && !abandoned_) {
        // Before it has its name, or a removal just after would be taken for what we stored.
        const std::optional<Version> written = version_of(draft_name);
        if (renameat(directory, draft_name, directory, name.c_str()) == 0 && fsync(directory) == 0) {
            if (name == state_name) stored_ = written;
            return std::nullopt;
        }
    }
    const std::string why = error_text();
    unlinkat(directory, draft_name, 0);
    return fmt::format("cannot write {}: {}", quote((std::filesystem::path{path_} / name).string()), why);
}

}  // namespace raa::server
