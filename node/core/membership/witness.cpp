#include "node/core/membership/witness.hpp"

namespace raa {

Witness::Heard* Witness::touch(Instant now, Incarnation who) {
    std::erase_if(heard_, [&](const Heard& it) { return now - it.when > timing_.memory(); });
    auto heard = std::ranges::find(heard_, who, &Heard::of);
    if (heard == heard_.end()) {
        if (heard_.size() >= limits::incarnations) return nullptr;
        heard = heard_.insert(heard, {who});
    }
    heard->when = now;
    return &*heard;
}

bool Witness::hear(Instant now, const Ping& ping) {
    Heard* heard = touch(now, ping.from);
    if (heard == nullptr) return false;
    heard->leased |= ping.leased;  // An older PING, from before its lease, may arrive late.
    ceiling_ = std::max(ceiling_, ping.ceiling);
    return true;
}

void Witness::hear(Instant now, const Bye& bye) {
    if (Heard* heard = touch(now, bye.from)) {
        heard->bye = bye.counter;
        heard->bye_timestamp = bye.timestamp;
    }
}

void Witness::remember_dropped(Incarnation who) {
    if (dropped_.size() == limits::incarnations) dropped_.pop_front();
    dropped_.push_back(who);
}

Pong Witness::answer(Instant now, const Ping& ping) const {
    Pong pong{.asker = ping.from,
              .round = ping.round,
              .horizon = horizon(now),
              .ceiling = ceiling_,
              .dropped = std::ranges::count(dropped_, ping.from) != 0};
    if (ping.light) {
        // It lists nobody, so with any other horizon everybody would count as silent.
        pong.horizon = Duration::zero();
        return pong;
    }
    pong.sightings.reserve(heard_.size());
    for (const Heard& heard : heard_) {
        if (heard.of != ping.from)
            pong.sightings.push_back(
                {heard.of, heard.leased, now - heard.when, heard.bye, heard.bye_timestamp});
    }
    return pong;
}

Duration silence_of(Incarnation who, const Pong& pong) {
    const auto sighting = std::ranges::find(pong.sightings, who, &Sighting::of);
    return sighting == pong.sightings.end() ? pong.horizon : sighting->silence;
}

}  // namespace raa
