// --state-dir: the files `state` and `checkpoint-<T>`, each replaced whole or not at all.
//
// The directory is whatever its path names now, since that is where the next process will look. If it has
// been removed or moved away, the next write makes and locks it again.
#pragma once

#include <atomic>

#include "common/net/worker.hpp"
#include "common/protocol/stored.hpp"
#include "node/server/file_id.hpp"
#include "node/server/poller.hpp"

namespace raa::server {

// Throws Failure if a node could not start on it. It only reads, and a node may be using the directory.
std::optional<StoredState> check_state_directory(const std::string& path);

class StateDirectory {
public:
    // Called in the event loop once the file is on the disk, or with the reason why it is not.
    using Done = std::function<void(const std::optional<std::string>& error)>;

    // Creates it if missing, and keeps other nodes out. Throws Failure.
    StateDirectory(std::string path, Poller& poller);
    StateDirectory(const StateDirectory&) = delete;
    StateDirectory& operator=(const StateDirectory&) = delete;
    ~StateDirectory();  // finishes the writes, without calling back

    // Before any write. Throws Failure{damaged}, and leaves the file as it is.
    [[nodiscard]] std::optional<StoredState> load();

    void save(StoredState state, Done done);
    void save(LocalState checkpoint, Done done);

    // Calls back in the event loop, once for each loss, if `state` is no longer what was last read or
    // written.
    void check(std::function<void()> on_loss);

    // Writes that have not replaced their file yet stop at their next step, so that a slow disk delays the
    // exit by one sync at most.
    void abandon_writes() { abandoned_ = true; }

    [[nodiscard]] const std::string& path() const { return path_; }

private:
    struct Version {
        FileId file;
        std::pair<time_t, long> modified;
        bool operator==(const Version&) const = default;
    };

    // These run on the worker.
    [[nodiscard]] std::optional<Version> version_of(const char* name) const;
    [[nodiscard]] std::optional<std::string> replace(const std::string& name, std::string_view bytes);
    void follow_path();

    std::string path_;
    bool checking_{};
    std::atomic<bool> abandoned_{};

    // The worker's, once it has a job.
    Descriptor directory_;
    std::optional<Address> owner_;
    std::optional<Version> stored_;

    Worker worker_;
};

}  // namespace raa::server
