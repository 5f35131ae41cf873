// Lets the front keep open a connection that the supervisor has made since the fork, after a restart of the
// node. If the supervisor alone had it, killing the supervisor would free the lock while the job lived.
//
// The socket is sent down a line that nobody reads. It stays open there while any process has that line, so
// this works while the front is stopped too.
#pragma once

#include "node/job/job.hpp"

namespace raa::cli {

class SocketKeeper {
public:
    // In place of the one before, which its node has closed. Throws if it cannot.
    void keep(int socket);

private:
    std::pair<Line, Line> line_ = Line::make();
    bool keeps_one_{};
};

}  // namespace raa::cli
