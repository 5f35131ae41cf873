// --state-dir: the database `state`, and the files `checkpoint-<T>`, which are written whole or not at all.
//
// The directory is whatever its path names now, since that is where the next process will look. If it has
// been removed or moved away, the next write makes and locks it again.
#pragma once

#include "common/net/worker.hpp"
#include "node/server/poller.hpp"
#include "node/server/state_database.hpp"

namespace raa::server {

// Throws Failure if a node could not start on it. It only reads, and a node may be using the directory.
std::optional<StoredState> check_state_directory(const std::string& path);

class StateDirectory {
public:
    // Called in the event loop once the write is on the disk, or with the reason why it is not.
    using Done = std::function<void(const std::optional<std::string>& error)>;

    // Creates it if missing, and keeps other nodes out. Throws Failure.
    // `on_loss` is called in the event loop when the database is found removed, replaced or damaged. From
    // then on, a save fails unless it has all the registers.
    StateDirectory(std::string path, Poller& poller, std::function<void()> on_loss);
    StateDirectory(const StateDirectory&) = delete;
    StateDirectory& operator=(const StateDirectory&) = delete;
    ~StateDirectory();  // finishes the writes, without calling back

    // Before any write. It migrates the file of an earlier release. Throws Failure{damaged}, and then leaves
    // the files as they are.
    [[nodiscard]] std::optional<StoredState> load(std::vector<Register>& registers);

    void save(Save save, Done done);
    void save(LocalState checkpoint, Done done);

    // Looks for a loss, and gives back unused space.
    void check();

    // Writes stop at their next step, so that a slow disk delays the exit as little as it can.
    void abandon_writes() { abandoned_ = true; }

    [[nodiscard]] const std::string& path() const { return path_; }

private:
    // These run on the worker.
    [[nodiscard]] std::optional<std::string> store(Save save);
    void write_file(const std::string& name, std::string_view bytes);
    bool notice_loss();  // true once for each
    void follow_path();

    std::string path_;
    std::function<void()> on_loss_;
    bool checking_{};
    std::atomic<bool> abandoned_{};

    // The worker's, once it has a job.
    Descriptor directory_;
    std::optional<Address> owner_;
    std::optional<StateDatabase> database_;  // none before the first save, and after a loss
    bool lost_{};
    std::size_t saves_since_check_{};

    Worker worker_;
};

}  // namespace raa::server
