// A lock whose name is a path is taken under two names. The text keeps out those who use the same text, on
// any host. The path that it resolves to here keeps out those who spell it differently.
#pragma once

#include "node/client/channel.hpp"
#include "node/show/spellings.hpp"

namespace raa::cli {

bool looks_like_path(std::string_view name);

// The name itself, and then its resolved path if it has one that differs. A key with prefixes has only the
// name. The node's list says which keys have any, so this may ask the node, and throw Failure.
std::vector<std::string> spellings_of(Channel& channel, const std::string& name);

// Adds the claims on another spelling to a status.
void add_claims(call::Status& status, call::Status other);
// The claims on every spelling of the name. Throws Failure.
call::Status inspect_spellings(Channel& channel, const std::string& name);

}  // namespace raa::cli
