// Puts a submission through its schedules, and shrinks the first that fails.
#pragma once

#include "node/lab/grade/child.hpp"
#include "node/lab/grade/grade.hpp"

namespace raa::lab {

Grade grade(const Program& program, const Effort& effort);

}  // namespace raa::lab
