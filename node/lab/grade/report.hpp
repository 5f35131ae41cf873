// A grade, for a person and for a program.
#pragma once

#include "node/lab/grade/grade.hpp"

namespace raa::lab {

std::string headline(const Grade& grade);  // "FAIL (overlap): ..."
std::string text_report(const Grade& grade, const Effort& effort);
std::string json_report(const Grade& grade, const Effort& effort);

// Of a failure, for a picture. It has the program's stderr, and the verdict even if there are no steps.
Trace trace_to_draw(const Grade& grade);

// For a class's spreadsheet, as CSV.
std::string heading_row();
std::string row_of(const std::string& submission, const Grade& grade, const std::string& page);

}  // namespace raa::lab
