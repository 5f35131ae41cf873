// The events that a node publishes, and the vector and physical clocks that stamp them.
#pragma once

#include <deque>

#include "common/clock/lamport.hpp"
#include "common/clock/physical.hpp"
#include "common/protocol/monitoring.hpp"
#include "node/core/base/config.hpp"
#include "node/core/base/io.hpp"

namespace raa {

class Journal {
public:
    Journal(Io& io, const NodeConfig& config, LamportClock& clock);

    void begin(Incarnation self, std::optional<Incarnation> after);
    void add(Incarnation peer);
    void drop(Incarnation peer, bool bye);

    EventPtr record(event::What what);   // ticks the Lamport clock
    EventPtr publish(event::What what);  // for a caller that has just moved that clock itself
    void observe(const VectorClock& vector) { vector_.observe(vector); }
    void observe(WallTime timestamp, Member sender);

    [[nodiscard]] const VectorClock& vector() const { return vector_; }
    [[nodiscard]] WallTime time() const { return physical_.read(io_.now.steady); }

    void trace(bool on) { tracing_ = on; }
    [[nodiscard]] bool tracing() const { return tracing_; }
    [[nodiscard]] Fetched fetch(const Fetch& query) const;

private:
    Io& io_;
    LamportClock& clock_;
    VectorClock vector_;
    PhysicalClock physical_;
    Incarnation self_;
    std::uint64_t seq_ = 0;
    std::deque<EventPtr> history_;
    std::size_t history_weight_ = 0;
    bool tracing_ = false;
};

}  // namespace raa
