#include "node/core/membership/view.hpp"

#include "node/core/membership/witness.hpp"

namespace raa {

View::Findings View::weigh(Instant now, Member witness, const Pong& pong, Round& round) {
    const Duration expiry_threshold = timing_.expiry_threshold(now - round.started);
    Findings findings;

    // Rule 4. The flag makes us visible to whoever takes a quorum read after ours; the horizon means that the
    // witness would remember whoever holds a lease now.
    if (!quorum_read_ && round.flagged && pong.horizon > expiry_threshold)
        read_quorum(witness, pong, round, findings);

    // Rule 5. The peer was leased before this round, and a majority saw no PING for a whole lease, so its
    // lease has expired; and a lease expiry is final.
    for (auto& [peer, entry] : entries_) {
        const Duration silence = silence_of(peer, pong);
        if (silence < pong.horizon)
            entry.sign_of_life = std::max(entry.sign_of_life, round.started - silence);
        if (round.number <= entry.rounds_before || silence <= expiry_threshold) continue;
        round.silent[peer].insert(witness);
        if (round.silent[peer].is_majority_of(group_size_)) findings.to_drop.push_back(peer);
    }
    return findings;
}

void View::read_quorum(Member witness, const Pong& pong, Round& round, Findings& findings) {
    round.vouching.insert(witness);
    for (const Sighting& sighting : pong.sightings) {
        if (sighting.leased && !sighting.bye && sighting.of != self_) round.leased.insert(sighting.of);
    }
    if (!round.vouching.is_majority_of(group_size_)) return;

    // It adds to the view: whoever has said HELLO meanwhile stays, listed or not.
    findings.quorum_read = quorum_read_ = true;
    for (const Incarnation peer : round.leased) {
        if (!entries_.contains(peer)) findings.to_add.push_back(peer);
    }
}

View::Entry& View::add(Instant now, Incarnation peer, std::uint64_t rounds_started) {
    peers_.insert(std::ranges::lower_bound(peers_, peer), peer);
    return entries_.emplace(peer, Entry{Link{self_, peer, timing_, group_size_}, rounds_started, now})
        .first->second;
}

void View::drop(Incarnation peer) {
    entries_.erase(peer);
    std::erase(peers_, peer);
}

bool View::complete() const {
    return quorum_read_ &&
           std::ranges::all_of(entries_, [](const auto& entry) { return entry.second.greeted; });
}

View::Entry* View::find(Incarnation peer) {
    const auto found = entries_.find(peer);
    return found == entries_.end() ? nullptr : &found->second;
}

}  // namespace raa
