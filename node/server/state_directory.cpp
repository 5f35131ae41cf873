#include "node/server/state_directory.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <filesystem>

#include "common/codec/codec.hpp"
#include "common/error.hpp"
#include "common/text/text.hpp"

namespace raa::server {
namespace {

constexpr const char* state_name = "state";
constexpr const char* draft_name = "draft";
constexpr mode_t file_mode = 0644;

Failure unusable(const std::string& path, int error) {
    const bool denied = error == EACCES || error == EPERM || error == EROFS;
    const bool mistaken = error == ENOTDIR || error == EEXIST || error == ENOENT || error == ENAMETOOLONG;
    return {denied     ? ExitCode::denied
            : mistaken ? ExitCode::usage
                       : ExitCode::io,
            fmt::format("cannot use {}: {}; give --state-dir a directory that this user can read and write",
                        quote(path), error_text(error))};
}

// A new directory could vanish in a power cut, with all that was synced inside it.
void create_durably(const std::filesystem::path& directory) {
    std::error_code error;
    if (directory.empty() || std::filesystem::exists(directory, error)) return;
    create_durably(directory.parent_path());
    if (!std::filesystem::create_directory(directory, error) && error)
        throw unusable(directory, error.value());
    const Descriptor parent{open((directory / "..").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    fsync(parent.get());
}

Descriptor open_locked(const std::string& path) {
    create_durably(path);
    Descriptor directory{open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    if (!directory || faccessat(directory.get(), ".", W_OK, AT_EACCESS) != 0) throw unusable(path, errno);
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

}  // namespace

StateDirectory::StateDirectory(std::string path, Poller& poller)
    : path_{std::move(path)}, directory_{open_locked(path_)} {
    poller.watch(worker_.descriptor(), [this] { worker_.run_completions(); });
}

StateDirectory::~StateDirectory() {
    worker_.drain();
}

std::optional<StoredState> StateDirectory::load() const {
    const std::string path = std::filesystem::path{path_} / state_name;
    const Descriptor file{openat(directory_.get(), state_name, O_RDONLY | O_NONBLOCK | O_CLOEXEC)};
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
            fmt::format("{} has format version {}, and this raa reads version {}; run the newer raa "
                        "that wrote it",
                        quote(path), other.theirs(), StoredState::version)};
    } catch (const codec::Malformed& malformed) {
        throw Failure{ExitCode::damaged,
                      fmt::format("{} is damaged: {}; move it away to start without this node's tokens and "
                                  "eventcounts",
                                  quote(path), malformed.what())};
    }
}

void StateDirectory::save(StoredState state, Done done) {
    write_later(
        state_name, [state = std::move(state)] { return codec::encode(state); }, std::move(done));
}

void StateDirectory::save(LocalState checkpoint, Done done) {
    std::string name = fmt::format("checkpoint-{}", raw(checkpoint.at));
    write_later(
        std::move(name), [state = std::move(checkpoint)] { return codec::encode(state); }, std::move(done));
}

void StateDirectory::write_later(std::string name, std::function<std::string()> encode, Done done) {
    worker_.submit([this, name = std::move(name), encode = std::move(encode), done = std::move(done)] {
        return Worker::Completion{[done, error = replace(name, encode())] { done(error); }};
    });
}

std::optional<std::string> StateDirectory::replace(const std::string& name, std::string_view bytes) const {
    const int directory = directory_.get();
    const Descriptor draft{
        openat(directory, draft_name, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, file_mode)};
    if (draft && write_all(draft, bytes) && fsync(draft.get()) == 0 &&
        renameat(directory, draft_name, directory, name.c_str()) == 0 && fsync(directory) == 0) {
        return std::nullopt;
    }
    const std::string why = error_text();
    unlinkat(directory, draft_name, 0);
    return fmt::format("cannot write {}: {}", quote((std::filesystem::path{path_} / name).string()), why);
}

}  // namespace raa::server
