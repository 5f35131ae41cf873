// Who is at the other end of a connection, for `raa status` and the monitor.
#pragma once

#include <sys/socket.h>

#include <map>

#include "common/net/worker.hpp"
#include "common/protocol/group.hpp"
#include "node/server/poller.hpp"

namespace raa::server {

Requester this_process(std::string command);

class Requesters {
public:
    explicit Requesters(Poller& poller);

    // Calls back at once for a user seen before. Another's name may have to come from a slow directory
    // server.
    void identify(const ucred& peer, const std::function<void(Requester)>& then);

private:
    std::string host_;
    std::map<uid_t, std::string> users_;
    Worker worker_;
};

}  // namespace raa::server
