// The node's Lamport clock. Every event ticks it, and messages carry it: if a happened before b, C(a) < C(b).
#pragma once

#include "common/clock/lamport.hpp"

namespace raa {

class LogicalClock {
public:
    explicit LogicalClock(LamportTime start) { clock_.reach(start); }

    [[nodiscard]] LamportTime time() const { return clock_.time(); }
    LamportTime tick() { return clock_.tick(); }
    // A receipt comes after its send, and after our own last event.
    void receive(LamportTime timestamp) {
        reach(timestamp);
        tick();
    }
    void reach(LamportTime target) { clock_.reach(target); }

private:
    LamportClock clock_;
};

}  // namespace raa
