// The kinds of value that only a node's options take. Each function throws Failure for a bad one.
#pragma once

#include <string>

#include "common/clock/time.hpp"

namespace raa::cli {

Duration parse_lease(std::string_view text);
Duration parse_patience(std::string_view text);
double parse_drift(std::string_view text);  // in parts per million
std::string parse_name(const std::string& text);
std::string parse_path(const std::string& text);
std::uint64_t parse_history_size(std::string_view text);  // "32M", "32 MiB", "512k", or a number of bytes

}  // namespace raa::cli
