// A run as a space-time diagram (Lamport 1978).
#pragma once

#include <string>

#include "monitor/view/diagram/excerpt.hpp"

namespace raa::monitor {

// One page that needs no network.
std::string html_page(const Excerpt& excerpt);

// A log for ShiViz (Beschastnikh et al. 2016), with a host for each incarnation.
std::string shiviz_log(const Excerpt& excerpt);

}  // namespace raa::monitor
