// A trace as a space-time diagram (Lamport 1978), with a column for each step.
#pragma once

#include "node/lab/view/trace.hpp"

namespace raa::lab {

// Plain shapes with no style sheet, which slide programs read.
std::string svg_picture(const Trace& trace);

// One page that needs no network. It shows the picture as of any step, and saves that as SVG.
std::string html_page(const Trace& trace);

}  // namespace raa::lab
