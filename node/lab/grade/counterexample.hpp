#pragma once

#include "node/lab/grade/trial.hpp"

namespace raa::lab {

// A failed trial, to be shown. Of a run that goes on and on, it has only the beginning, and of a long one the
// end.
Trace trace_of(const Trial& trial);

// For each node, the lines that it read.
std::vector<std::string> inputs_of(const Trial& trial);

}  // namespace raa::lab
