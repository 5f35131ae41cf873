// A trace as text. Each result is whole lines.
#pragma once

#include "node/lab/view/trace.hpp"

namespace raa::lab {

enum class Detail : std::uint8_t { sentences, tables };

std::string heading(const Trace& trace);
std::string tell_step(const Trace& trace, std::size_t index, Detail detail);

// Every node's clock, state and queue after a step, and the messages in flight.
std::string table(const Trace& trace, const Trace::Step& step);

// A space-time diagram for a terminal, where time runs down.
std::string chart(const Trace& trace);

}  // namespace raa::lab
