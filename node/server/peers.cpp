#include "node/server/peers.hpp"

#include <fmt/format.h>

#include "common/clock/host.hpp"
#include "common/codec/codec.hpp"

namespace raa::server {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_peers = 3 * limits::members;  // while a group forms, members go by several names
constexpr std::size_t most_early = 8;
constexpr std::size_t largest_early = 64 * limits::kib;

constexpr Duration between_failed_look_ups = 1s;
constexpr Duration between_checks = 1s;
constexpr Duration between_look_ups = 30s;
constexpr Duration in_use_for = 2s;
constexpr Duration unused_for_too_long = 60s;
constexpr Duration time_to_leave = 250ms;

}  // namespace

Peers::Peers(net::Network& network, Poller& poller, Log& log)
    : network_{&network}, poller_{&poller}, log_{&log} {
    poller.watch(resolver_.descriptor(), [this] {
        for (const net::Resolution& resolution : resolver_.take()) on_resolved(resolution);
    });
}

Peers::~Peers() {
    for (auto& [address, peer] : peers_) {
        if (peer.socket) peer.socket->linger(time_to_leave);
    }
}

void Peers::add(Instant now, const Address& to, const PeerMessage& message) {
    std::string bytes = codec::encode(message);
    std::string& frame = unsent_[to];
    if (!frame.empty() && codec::bundle(frame, bytes)) return;
    if (!frame.empty()) send(now, to, std::move(frame));
    frame = std::move(bytes);
}

void Peers::flush(Instant now) {
    for (auto& [to, frame] : std::exchange(unsent_, {})) send(now, to, std::move(frame));
}

void Peers::send(Instant now, const Address& to, std::string frame) {
    if (!make_room_for(now, to)) return;
    Peer& peer = peers_[to];
    const bool taken = peer.socket && peer.socket->send(frame);
    if (!taken && frame.size() <= largest_early) peer.early.push_back(std::move(frame));
    if (peer.early.size() > most_early) peer.early.pop_front();
    tend(now, to, peer, taken);
}

void Peers::keep_open(Instant now, const Address& to) {
    if (!make_room_for(now, to)) return;
    Peer& peer = peers_[to];
    peer.used = now;
    // Asking ZeroMQ takes system calls, and its monitor tells of any change in the connection.
    const bool may_have_changed =
        now - peer.checked >= between_checks && peer.checked < peer.changed + between_checks;
    if (!peer.refusing && !may_have_changed && now < peer.look_up_at) return;
    tend(now, to, peer, peer.socket && peer.socket->can_send());
}

void Peers::tend(Instant now, const Address& address, Peer& peer, bool open) {
    peer.used = peer.checked = now;
    // ZeroMQ reconnects by itself, but not after a protocol error, nor to a name that has moved.
    if (!open && peer.socket && !peer.refusing) peer.look_up_at = now + network_->longest_round_trip();
    peer.refusing = !open;
    if (now >= peer.look_up_at) {
        peer.look_up_at = now + between_failed_look_ups;
        resolver_.ask(address);
    }
    if (now >= next_sweep_) {
        forget_unused_since(now - unused_for_too_long);
        next_sweep_ = now + unused_for_too_long;
    }
}

// A peer that is in use keeps its place. ZeroMQ frees a closed socket later, on another thread, so replacing
// peers as fast as new addresses come would take memory without a limit.
bool Peers::make_room_for(Instant now, const Address& address) {
    if (peers_.size() < most_peers || peers_.contains(address)) return true;
    const auto oldest = std::ranges::min_element(peers_, {}, [](const auto& it) { return it.second.used; });
    if (now - oldest->second.used < in_use_for) return false;
    hang_up(oldest->second);
    peers_.erase(oldest);
    return true;
}

void Peers::on_resolved(const net::Resolution& resolution) {
    const auto found = peers_.find(resolution.address);
    if (found == peers_.end()) return;
    const Address& address = found->first;
    Peer& peer = found->second;
    const Instant now = host_instant();

    // While the name server is down, the last known number is the best guess.
    std::vector<net::Endpoint> endpoints = resolution.endpoints;
    if (endpoints.empty() && peer.socket) endpoints = {peer.endpoint};
    if (endpoints.empty()) {
        return report(address, peer,
                      fmt::format("its name does not resolve ({}); still trying", resolution.error));
    }
    if (peer.socket && !peer.refusing && std::ranges::count(endpoints, peer.endpoint) > 0) {
        peer.look_up_at = now + between_look_ups;
        return;
    }

    // A slow link needs several round trips, and the handshake has a time-out of its own.
    if (peer.socket && peer.socket->shaking_hands()) return;

    hang_up(peer);
    peer.endpoint = endpoints[peer.dials++ % endpoints.size()];
    peer.refusing = true;
    peer.look_up_at = now + network_->longest_round_trip();
    try {
        peer.socket = network_->dial(net::Dialler::peer, peer.endpoint, peer.secret);
        poller_->watch(peer.socket->handshake_descriptor(),
                       [this, found] { on_handshakes(found->first, found->second); });
    } catch (const Failure&) {
        hang_up(peer);
        report(address, peer, "no socket can be made; raise `ulimit -n`");
    }
}

void Peers::on_handshakes(const Address& address, Peer& peer) {
    peer.changed = host_instant();
    while (const auto outcome = peer.socket->next_handshake()) {
        if (*outcome != net::Handshake::succeeded) {
            report(address, peer, net::explain(*outcome));
            continue;
        }
        peer.trouble.clear();
        peer.refusing = false;
        for (const std::string& message : std::exchange(peer.early, {})) peer.socket->send(message);
    }
}

void Peers::report(const Address& address, Peer& peer, std::string_view trouble) {
    if (peer.trouble == trouble) return;
    peer.trouble = trouble;
    log_->complain(trouble, fmt::format("cannot talk to {}: {}", address.text(), trouble));
}

void Peers::hang_up(Peer& peer) {
    if (!peer.socket) return;
    poller_->forget(peer.socket->handshake_descriptor());
    peer.secret = peer.socket->secret();
    peer.socket.reset();
}

void Peers::forget_unused_since(Instant time) {
    for (auto& [address, peer] : peers_) {
        if (peer.used < time) hang_up(peer);
    }
    std::erase_if(peers_, [&](const auto& it) { return it.second.used < time; });
}

}  // namespace raa::server
