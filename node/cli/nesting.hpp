// A job learns from RAA_HELD which holds enclose it, and so does any `raa lock` that it runs.
#pragma once

#include "node/client/channel.hpp"

namespace raa::cli {

// Each a hold_id, the innermost last; no more than `most`.
std::vector<std::uint64_t> enclosing_holds(std::size_t most = 64);

// The variable's value for a job that also has these.
std::string held_variable(const std::vector<std::uint64_t>& own);

// The enclosing hold of this lock, if the group still knows of one. A process that has outlived its job has
// the variable too, and must not pass.
std::optional<Claim> enclosing_claim(Channel& channel, const std::string& lock);

}  // namespace raa::cli
