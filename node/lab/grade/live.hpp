// Judges a program that has sockets of its own, by the lines that its copies print.
#pragma once

#include "node/lab/grade/child.hpp"
#include "node/lab/grade/grade.hpp"

namespace raa::lab {

// It runs one group, of the effort's first size, for the effort's duration.
Grade grade_live(const Program& program, const Effort& effort);

}  // namespace raa::lab
