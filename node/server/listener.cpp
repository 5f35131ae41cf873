#include "node/server/listener.hpp"

#include <fmt/format.h>

namespace raa::server {

Listener::Listener(net::Socket socket, Poller& poller, Log& log)
    : socket_{std::move(socket)}, poller_{&poller} {
    poller.watch(socket_.descriptor(), [this] { unread_ = true; });
    poller.watch(socket_.handshake_descriptor(), [this, &log, port = socket_.port()] {
        while (const auto outcome = socket_.next_handshake()) {
            if (*outcome == net::Handshake::succeeded) continue;
            const std::string text =
                fmt::format("refused a connection to port {}: {}", port, net::explain(*outcome));
            log.complain(text, text);
        }
    });
}

Listener::~Listener() {
    poller_->forget(socket_.descriptor());
    poller_->forget(socket_.handshake_descriptor());
}

}  // namespace raa::server
