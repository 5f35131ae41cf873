// A job learns from RAA_HELD which holds enclose it, and so does any `raa lock` that it runs. Each is a
// hold_id, a colon, and the RAA_TOKEN that its job was given, which under --also is not the hold's own.
#pragma once

#include "node/client/channel.hpp"

namespace raa::cli {

// For Remarks::within: the innermost.
std::vector<std::uint64_t> enclosing_holds();

// The variable's value for a job that also has these.
std::string held_variable(const notice::Held& own);

// The enclosing hold of this lock, with its job's token, if the group still knows of one. A process that has
// outlived its job has the variable too, and must not pass.
std::optional<Claim> enclosing_claim(Channel& channel, const std::string& lock);

}  // namespace raa::cli
