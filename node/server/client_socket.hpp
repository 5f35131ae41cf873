// The Unix socket's place in the file system, whose permissions decide who may be a client.
#pragma once

#include <optional>
#include <string>

#include "common/net/worker.hpp"
#include "node/server/file_id.hpp"
#include "node/server/log.hpp"
#include "node/server/poller.hpp"

namespace raa::server {

gid_t group_named(const std::string& name);  // or numbered. Throws Failure.

class ClientSocket {
public:
    // Replaces a socket that a dead node left, and nothing else. Throws Failure.
    ClientSocket(std::string path, const std::optional<std::string>& group, Poller& poller, Log& log);
    ClientSocket(const ClientSocket&) = delete;
    ClientSocket& operator=(const ClientSocket&) = delete;
    ~ClientSocket();

    void watch(Poller::Handler on_connection);
    void pause();
    [[nodiscard]] Descriptor accept() const;  // sets errno if there is none

    // Soon makes the socket, its lock file or their directory again, if one has been removed.
    void check();

    [[nodiscard]] const std::string& path() const { return path_; }

private:
    void lock();
    void bind();
    void restore();
    void restore_directory() const;

    std::string path_;
    std::optional<gid_t> group_;
    std::string group_name_;
    Poller* poller_;
    Log* log_;
    struct stat directory_ {};  // as it was at the start
    Descriptor lock_;
    Descriptor listener_;
    std::optional<FileId> bound_;
    Poller::Handler on_connection_;  // empty while paused
    bool checking_{};
    Worker worker_;
};

}  // namespace raa::server
