// A node's three clocks, and the events that they stamp.
#pragma once

#include <deque>
#include <functional>
#include <utility>

#include "common/clock/lamport.hpp"
#include "common/clock/physical.hpp"
#include "common/protocol/watch.hpp"
#include "node/core/base/config.hpp"
#include "node/core/base/io.hpp"

namespace raa {

class Journal {
public:
    Journal(Io& io, const NodeConfig& config);

    void begin(Incarnation self, std::optional<Incarnation> after);
    void add(Incarnation peer);
    void drop(Incarnation peer, bool bye);

    // Recording does not tick the Lamport clock: only requests, entries, exits and advances do.
    EventPtr record(event::What what);
    LamportTime tick();
    void reach(LamportTime time);
    void observe(const Message& message);
    void observe(WallTime timestamp, Member sender);

    // `ring` runs just before the Lamport clock would reach `time` or pass it, and must set the next alarm.
    void set_alarm(std::optional<LamportTime> time, std::function<void()> ring);

    [[nodiscard]] LamportTime lamport() const { return lamport_.time(); }
    [[nodiscard]] const VectorClock& vector() const { return vector_; }
    [[nodiscard]] WallTime time() const { return physical_.read(io_.now.steady); }

    void trace(bool on) { tracing_ = on; }
    [[nodiscard]] bool tracing() const { return tracing_; }
    [[nodiscard]] Fetched fetch(const Fetch& query) const;

private:
    void ring_before(LamportTime time);

    Io& io_;
    LamportClock lamport_;
    VectorClock vector_;
    PhysicalClock physical_;
    Incarnation self_;
    std::uint64_t seq_ = 0;
    std::deque<EventPtr> history_;
    std::optional<LamportTime> alarm_;
    std::function<void()> ring_;
    bool tracing_ = false;
};

}  // namespace raa
