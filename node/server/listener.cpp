#include "node/server/listener.hpp"

#include <fmt/format.h>

namespace raa::server {
namespace {

// A caller that has two secrets may try the wrong one first. Handshakes do not name their caller, so any
// success this soon is taken for its second try. One that has only a wrong secret keeps calling.
constexpr Duration time_for_a_second_try = std::chrono::seconds{2};

}  // namespace

Listener::Listener(net::Socket socket, Poller& poller, Log& log)
    : socket_{std::move(socket)}, poller_{&poller}, log_{&log}, port_{socket_.port()} {
    poller.watch(socket_.descriptor(), [this] { unread_ = true; });
    poller.watch(socket_.handshake_descriptor(), [this] {
        while (const auto outcome = socket_.next_handshake()) on_handshake(*outcome);
    });
}

Listener::~Listener() {
    poller_->forget(socket_.descriptor());
    poller_->forget(socket_.handshake_descriptor());
}

void Listener::on_handshake(net::Handshake outcome) {
    if (outcome == net::Handshake::succeeded) {
        refused_at_.reset();
    } else if (outcome != net::Handshake::wrong_secret) {
        report(outcome);
    } else if (!refused_at_) {
        refused_at_ = host_instant();
    }
}

void Listener::report_lasting_refusal() {
    if (host_instant() - *refused_at_ < time_for_a_second_try) return;
    refused_at_.reset();
    report(net::Handshake::wrong_secret);
}

void Listener::report(net::Handshake outcome) {
    const std::string text = fmt::format("refused a connection to port {}: {}", port_, net::explain(outcome));
    log_->complain(text, text);
}

}  // namespace raa::server
