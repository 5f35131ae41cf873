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

    // For one turn at most. Call it at every turn of the loop, which also gets a refusal into the log.
    void drain(const auto& handle) {
        if (refused_at_) report_lasting_refusal();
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
    void on_handshake(net::Handshake outcome);
    void report_lasting_refusal();
    void report(net::Handshake outcome);

    net::Socket socket_;
    Poller* poller_;
    Log* log_;
    std::uint16_t port_;
    std::optional<Instant> refused_at_;  // the first wrong secret since a handshake last succeeded
    bool unread_ = true;
};

}  // namespace raa::server
