#include "node/core/base/journal.hpp"

namespace raa {

Journal::Journal(Io& io, const NodeConfig& config, LamportClock& clock)
    : io_{io},
      clock_{clock},
      physical_{io.now.steady, io.now.wall + config.clock_offset, config.clock_drift_ppm, config.min_delay} {}

void Journal::begin(Incarnation self, std::optional<Incarnation> after) {
    self_ = self;
    seq_ = 0;
    vector_ = {};
    record(event::Start{after});
}

void Journal::add(Incarnation peer) {
    vector_.set(peer, 0);
    record(event::Add{peer});
}

void Journal::drop(Incarnation peer, bool bye) {
    record(event::Drop{peer, bye});
    vector_.erase(peer);
}

EventPtr Journal::record(event::What what) {
    clock_.tick();
    return publish(std::move(what));
}

EventPtr Journal::publish(event::What what) {
    vector_.set(self_, ++seq_);
    auto made =
        std::make_shared<const Event>(Event{self_, seq_, clock_.time(), vector_, time(), std::move(what)});
    history_.push_back(made);
    for (history_weight_ += weight_of(*made); history_weight_ > limits::history_events; history_.pop_front())
        history_weight_ -= weight_of(*history_.front());
    io_.out.events.push_back(made);
    return made;
}

void Journal::observe(WallTime timestamp, Member sender) {
    constexpr Duration noticeable = std::chrono::milliseconds{10};
    const Duration jump = physical_.observe(io_.now.steady, timestamp);
    if (jump >= noticeable) record(event::ClockJump{jump, sender});
}

Fetched Journal::fetch(const Fetch& query) const {
    constexpr std::size_t most = 1'024;
    Fetched fetched{query};
    for (const EventPtr& past : history_) {
        if (past->by == query.of && past->seq >= query.from) fetched.events.push_back(past);
        if (fetched.events.size() == most) break;
    }
    std::vector<EventPtr>& events = fetched.events;
    events.erase(after_weight(events.begin(), events.end(), most), events.end());
    return fetched;
}

}  // namespace raa
