// A grade, for a person and for a program.
#pragma once

#include "node/lab/grade/grader.hpp"

namespace raa::lab {

std::string text_report(const Grade& grade);
std::string json_report(const Grade& grade, std::size_t nodes, const Effort& effort);

}  // namespace raa::lab
