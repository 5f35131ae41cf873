// A listening ZeroMQ socket in the event loop.
#pragma once

#include "common/clock/host.hpp"
#include "common/net/socket.hpp"
#include "node/server/log.hpp"
#include "node/server/poller.hpp"

namespace raa::server {

class Listener {
public:
    Listener(net::Socket socket, Poller& poller, Log& log);
    Listener(const Listener&) = delete;
    Listener& operator=(const Listener&) = delete;
    ~Listener();

    // The descriptor will not signal again until drain() has emptied the socket, so do not sleep.
    [[nodiscard]] bool unread() const { return unread_; }

    // For one turn at most.
    void drain(const auto& handle) {
        if (!unread_) return;
        const Instant end = host_instant() + longest_turn;
        do {
            const std::optional<net::Message> message = socket_.receive();
            unread_ = message.has_value();
            if (message) handle(*message);
        } while (unread_ && host_instant() < end);
    }

    // Any use of the socket may swallow its descriptor's signal.
    net::Socket& socket() {
        unread_ = true;
        return socket_;
    }

private:
    net::Socket socket_;
    Poller* poller_;
    bool unread_ = true;
};

}  // namespace raa::server
