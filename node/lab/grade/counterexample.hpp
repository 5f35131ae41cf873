#pragma once

#include "node/lab/grade/trial.hpp"

namespace raa::lab {

// A failed trial, to be shown. Of a run that goes on and on, it has only the beginning.
Trace trace_of(const Trial& trial);

}  // namespace raa::lab
