#include "node/core/membership/witness.hpp"

namespace raa {

Witness::Record* Witness::touch(Instant now, Incarnation who) {
    std::erase_if(records_, [&](const Record& record) { return now - record.heard > timing_.memory(); });
    auto record = std::ranges::find(records_, who, &Record::of);
    if (record == records_.end()) {
        if (records_.size() >= limits::incarnations) return nullptr;
        record = records_.insert(record, {who});
    }
    record->heard = now;
    return &*record;
}

bool Witness::hear(Instant now, const Ping& ping) {
    Record* record = touch(now, ping.from);
    if (record == nullptr) return false;
    record->leased |= ping.leased;  // an older PING without the flag may arrive late
    ceiling_ = std::max(ceiling_, ping.ceiling);
    return true;
}

void Witness::hear(Instant now, const Bye& bye) {
    if (Record* record = touch(now, bye.from)) {
        record->bye = bye.counter;
        record->bye_timestamp = bye.timestamp;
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
        pong.horizon = Duration::zero();  // or whoever is not listed would count as silent
        return pong;
    }
    pong.sightings.reserve(records_.size());
    for (const Record& record : records_) {
        if (record.of != ping.from)
            pong.sightings.push_back(
                {record.of, record.leased, now - record.heard, record.bye, record.bye_timestamp});
    }
    return pong;
}

Duration silence_of(Incarnation who, const Pong& pong) {
    const auto sighting = std::ranges::find(pong.sightings, who, &Sighting::of);
    return sighting == pong.sightings.end() ? pong.horizon : sighting->silence;
}

}  // namespace raa
