#include "tests/sim/clock_condition.hpp"

#include <fmt/format.h>

#include "tests/sim/oracle.hpp"

namespace raa::sim {

void ClockCondition::see(const Event& event) {
    const auto after_all_of = [&](Incarnation who, std::string_view why) {
        expect_after(who, times_[who].size(), event, why);
    };
    after_all_of(event.by, "the event before it");
    std::visit(Overloaded{[&](const event::Send& it) {
                              sends_[{event.by, it.peer, it.number}] = event.seq;
                          },
                          [&](const event::Receive& it) {
                              if (const auto send = sends_.extract({it.peer, event.by, it.number}))
                                  expect_after(it.peer, send.mapped(), event, "its send");
                          },
                          [&](const event::Start& it) {
                              if (it.after) after_all_of(*it.after, "the end of the lease before it");
                          },
                          [&](const event::Drop& it) {
                              if (it.bye) after_all_of(it.peer, "the BYE");
                          },
                          [](const auto&) {}},
               event.what);
    for (const auto& [who, seq] : event.vector.entries()) {
        if (who != event.by) expect_after(who, seq, event, "an event in its vector");
    }
    times_[event.by].push_back(event.lamport);
}

void ClockCondition::expect_after(Incarnation who, std::uint64_t seq, const Event& event,
                                  std::string_view why) const {
    if (seq == 0) return;
    const LamportTime cause = times_.at(who).at(seq - 1);
    if (cause < event.lamport) return;
    throw Violation{fmt::format("the Clock Condition is broken: event {} of n{} is at {}, and {} at {}",
                                event.seq, raw(event.by.member), raw(event.lamport), why, raw(cause))};
}

}  // namespace raa::sim
