// A listening ZeroMQ socket in the event loop.
#pragma once

#include "common/net/socket.hpp"
#include "node/runtime/log.hpp"
#include "node/runtime/poller.hpp"

namespace raa::runtime {

class Inlet {
public:
    Inlet(net::Socket socket, Poller& poller, Log& log);
    Inlet(const Inlet&) = delete;
    Inlet& operator=(const Inlet&) = delete;
    ~Inlet();

    // The descriptor will not signal again until drain() has emptied the socket, so do not sleep.
    [[nodiscard]] bool unread() const { return unread_; }

    // Takes a bounded number of messages, so that a flood cannot starve the timers and the clients.
    void drain(const auto& handle) {
        constexpr int most = 256;
        for (int taken = 0; unread_ && taken < most; ++taken) {
            const std::optional<net::Message> message = socket_.receive();
            unread_ = message.has_value();
            if (message) handle(*message);
        }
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

}  // namespace raa::runtime
