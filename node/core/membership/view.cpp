#include "node/core/membership/view.hpp"

#include "common/invariant.hpp"
#include "node/core/membership/witness.hpp"

namespace raa {

View::Findings View::weigh(Instant now, Member witness, const Pong& pong, Round& round) {
    const Duration threshold = timing_.expiry_threshold(now - round.started);
    Findings findings;
    if (pong.horizon == Duration::zero() && pong.sightings.empty())
        return findings;  // a light PONG, or a witness that has just started
    const auto exceeds_threshold = [&](Duration span) {
        if (span <= threshold) findings.until_more = std::min(findings.until_more, threshold - span);
        return span > threshold;
    };

    // Rule 4. Our PING said that we have a lease, so whoever reads a quorum after us finds us. The witness
    // has listened for a whole lease, so it lists everybody whose present lease it helped to give.
    const bool read_is_due = !list_read_ || (!gone_.empty() && round.number > stale_rounds_);
    if (read_is_due && round.said_leased && exceeds_threshold(pong.horizon))
        read_quorum(witness, pong, round, findings);

    // Rule 5. The peer was leased before this round, and a majority saw no PING for a whole lease, so its
    // lease has expired, which is final.
    for (const auto& [peer, entry] : entries_) {
        if (round.number <= entry.rounds_before || !exceeds_threshold(silence_of(peer, pong))) continue;
        round.highest_ceiling = std::max(round.highest_ceiling, pong.ceiling);
        round.silent[peer].insert(witness);
        if (members_->is_majority(round.silent[peer])) findings.to_drop.push_back(peer);
    }
    return findings;
}

void View::read_quorum(Member witness, const Pong& pong, Round& round, Findings& findings) {
    round.read.insert(witness);
    round.highest_ceiling = std::max(round.highest_ceiling, pong.ceiling);
    for (const Sighting& sighting : pong.sightings) {
        if (sighting.leased && !sighting.bye && sighting.of != self_) round.leased.insert(sighting.of);
    }
    if (!members_->is_majority(round.read)) return;

    // A quorum read only adds to the view. A peer that has said HELLO stays, whether it is listed or not.
    findings.quorum_read = !std::exchange(quorum_read_, true);
    findings.list_read = !std::exchange(list_read_, true);
    if (round.number > stale_rounds_) gone_ = {};
    for (const Incarnation peer : round.leased) {
        if (!entries_.contains(peer) && !has_dropped(peer)) findings.to_add.push_back(peer);
    }
}

View::Entry& View::add(Incarnation peer, std::uint64_t rounds_started) {
    peers_.insert(std::ranges::lower_bound(peers_, peer), peer);
    return entries_.emplace(peer, Entry{rounds_started}).first->second;
}

void View::drop(Incarnation peer) {
    const bool was_there = entries_.erase(peer) != 0;
    RAA_INVARIANT(was_there, "a peer of member {} is dropped, and is not in the view", raw(peer.member));
    std::erase(peers_, peer);
    if (dropped_.size() == limits::incarnations) dropped_.pop_front();
    dropped_.push_back(peer);
}

void View::read_again(Member gone, std::uint64_t rounds_started) {
    gone_.insert(gone);
    stale_rounds_ = rounds_started;
}

bool View::complete() const {
    return quorum_read_ &&
           std::ranges::all_of(entries_, [](const auto& entry) { return entry.second.greeted; });
}

std::vector<Incarnation> View::strangers(const VectorClock& vector) const {
    std::vector<Incarnation> unmet;
    auto peer = peers_.begin();  // both are sorted, and mostly the same
    for (const auto& [known, seq] : vector.entries()) {
        if (peer != peers_.end() && *peer != known) peer = std::lower_bound(peer, peers_.end(), known);
        if (peer != peers_.end() && *peer == known) {
            ++peer;
        } else if (known != self_ && !has_dropped(known)) {
            unmet.push_back(known);
        }
    }
    return unmet;
}

View::Entry* View::find(Incarnation peer) {
    const auto found = entries_.find(peer);
    return found == entries_.end() ? nullptr : &found->second;
}

}  // namespace raa
