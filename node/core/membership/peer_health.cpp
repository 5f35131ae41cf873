#include "node/core/membership/peer_health.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/text/duration.hpp"

namespace raa {
namespace {

constexpr std::size_t rounds_remembered = 1'024;
constexpr std::size_t many_incarnations = 3;  // within a witness's memory

}  // namespace

void PeerHealth::note_pings() {
    for (const Outbox::Mail& mail : io_.out.mail) {
        const auto* frame = std::get_if<Frame>(&mail.message);
        const Ping* ping = frame != nullptr ? std::get_if<Ping>(&frame->body) : nullptr;
        if (ping == nullptr) continue;
        if (!sent_.empty() && sent_.front().from == ping->from && sent_.front().round == ping->round)
            continue;
        if (sent_.size() == rounds_remembered) sent_.pop_back();
        sent_.push_front({ping->from, ping->round, io_.now.steady});
    }
}

void PeerHealth::receive(const Frame& frame) {
    const Ping* ping = std::get_if<Ping>(&frame.body);
    const Pong* pong = std::get_if<Pong>(&frame.body);
    if (ping == nullptr && pong == nullptr) return;
    Peer& peer = peers_[frame.sender];
    ping != nullptr ? on_ping(peer, *ping) : on_pong(peer, *pong);
    const bool troubled = too_slow(peer) || keeps_restarting(peer);
    if (!std::exchange(peer.reported, troubled) && troubled) io_.problem(trouble(frame.sender, peer));
}

void PeerHealth::on_ping(Peer& peer, const Ping& ping) const {
    peer.incarnations[ping.from] = io_.now.steady;
    if (peer.incarnations.size() <= many_incarnations) return;
    peer.incarnations.erase(
        std::ranges::min_element(peer.incarnations, {}, [](const auto& heard) { return heard.second; }));
}

void PeerHealth::on_pong(Peer& peer, const Pong& pong) const {
    const auto ping = std::ranges::find_if(
        sent_, [&](const Sent& it) { return it.from == pong.asker && it.round == pong.round; });
    if (ping == sent_.end()) return;
    if (io_.now.steady - peer.answered > timing_.memory()) peer.slow_since.reset();
    peer.answered = io_.now.steady;
    peer.round_trip = peer.answered - ping->when;
    if (peer.round_trip <= timing_.longest_round_trip()) {
        peer.slow_since.reset();
    } else if (!peer.slow_since) {
        peer.slow_since = peer.answered;
    }
}

Duration PeerHealth::round_trip(Member member) const {
    const auto peer = peers_.find(member);
    return peer == peers_.end() ? Duration::zero() : std::min(peer->second.round_trip, timing_.lease / 2);
}

// For a whole lease, since a process that thaws also answers late, but all at once.
bool PeerHealth::too_slow(const Peer& peer) const {
    return peer.slow_since && peer.answered - *peer.slow_since >= timing_.lease &&
           io_.now.steady - peer.answered < timing_.memory();
}

bool PeerHealth::keeps_restarting(const Peer& peer) const {
    return peer.incarnations.size() == many_incarnations &&
           std::ranges::all_of(peer.incarnations, [&](const auto& heard) {
               return io_.now.steady - heard.second < timing_.memory();
           });
}

std::string PeerHealth::trouble(Member member, const Peer& peer) const {
    if (too_slow(peer)) {
        return fmt::format(
            "the link to {} is too slow for a lease of {}: a round trip takes {}; re-form the group with "
            "--lease {} or more",
            label_(member), exactly(timing_.lease), approximately(peer.round_trip),
            exactly(std::chrono::ceil<std::chrono::seconds>(4 * peer.round_trip)));
    }
    return fmt::format(
        "{} keeps restarting or losing its lease, and requests may wait out each lease that it leaves; see "
        "its log, or stop it",
        label_(member));
}

std::string PeerHealth::troubles() const {
    std::string text;
    for (const auto& [member, peer] : peers_) {
        if (too_slow(peer) || keeps_restarting(peer)) text += "; " + trouble(member, peer);
    }
    return text;
}

}  // namespace raa
