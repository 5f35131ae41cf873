// A listening ZeroMQ socket in the event loop.
#pragma once

#include <csignal>

#include "common/clock/host.hpp"
#include "common/net/socket.hpp"
#include "node/server/cpu_alarm.hpp"
#include "node/server/log.hpp"
#include "node/server/poller.hpp"

namespace raa::server {

class Listener {
public:
    // Each listener of a process needs a signal of its own.
    Listener(net::Socket socket, Poller& poller, Log& log, int alarm_signal = SIGRTMIN);

    // Closes the connections that are past a limit, or whose key was revoked. A busy process does this by
    // itself, so that a flood is noticed in time. Call it now and then for the sake of an idle one.
    void check();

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
    void read_handshakes();
    void complain(std::string_view verb, std::string_view reason);

    net::Socket socket_;
    Log* log_;
    std::uint16_t port_;
    CpuAlarm alarm_;
    bool unread_ = true;
};

}  // namespace raa::server
