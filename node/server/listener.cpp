#include "node/server/listener.hpp"

#include <fmt/format.h>

namespace raa::server {
namespace {

using namespace std::chrono_literals;

// Of processor time, between two checks of the connections. ZeroMQ reads some megabytes in that time. With
// many connections a check takes longer, and so comes less often.
constexpr Duration least_between_checks = 10ms;
constexpr Duration between_checks_per_connection = 40us;

}  // namespace

Listener::Listener(net::Socket socket, Poller& poller, Log& log, int alarm_signal)
    : socket_{std::move(socket)}, log_{&log}, port_{socket_.port()}, alarm_{alarm_signal} {
    poller.watch(socket_.descriptor(), [this] { unread_ = true; });
    poller.watch(socket_.handshake_descriptor(), [this] {
        read_handshakes();
        if (socket_.connections().needs_check()) check();
    });
    poller.watch(alarm_.descriptor(), [this] { check(); });
    alarm_.set(least_between_checks);
}

void Listener::check() {
    read_handshakes();
    net::Connections& connections = socket_.connections();
    for (const std::string_view reason : connections.check()) complain("closed", reason);
    alarm_.set(std::max<Duration>(least_between_checks, between_checks_per_connection * connections.size()));
}

void Listener::read_handshakes() {
    while (const auto outcome = socket_.next_handshake()) {
        if (*outcome != net::Handshake::succeeded) complain("refused", net::explain(*outcome));
    }
}

void Listener::complain(std::string_view verb, std::string_view reason) {
    const std::string text = fmt::format("{} a connection to port {}: {}", verb, port_, reason);
    log_->complain(text, text);
}

}  // namespace raa::server
