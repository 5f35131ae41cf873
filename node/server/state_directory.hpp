// --state-dir: the files `state` and `checkpoint-<T>`, each replaced whole or not at all.
#pragma once

#include "common/net/worker.hpp"
#include "common/protocol/stored.hpp"
#include "node/server/poller.hpp"

namespace raa::server {

class StateDirectory {
public:
    // Called in the event loop once the file is on the disk, or with the reason why it is not.
    using Done = std::function<void(const std::optional<std::string>& error)>;

    // Creates it if missing, and keeps other nodes out. Throws Failure.
    StateDirectory(std::string path, Poller& poller);
    StateDirectory(const StateDirectory&) = delete;
    StateDirectory& operator=(const StateDirectory&) = delete;
    ~StateDirectory();  // finishes the writes, without calling back

    // Throws Failure{damaged}, and leaves the file as it is.
    [[nodiscard]] std::optional<StoredState> load() const;

    void save(StoredState state, Done done);
    void save(LocalState checkpoint, Done done);

private:
    void write_later(std::string name, std::function<std::string()> encode, Done done);
    [[nodiscard]] std::optional<std::string> replace(const std::string& name, std::string_view bytes) const;

    std::string path_;
    Descriptor directory_;
    Worker worker_;
};

}  // namespace raa::server
