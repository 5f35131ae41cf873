// What the monitor proves itself with.
#pragma once

#include <variant>

#include "common/net/secret.hpp"
#include "monitor/options.hpp"

namespace raa::monitor {

// Options come before the environment, and the user's own secret last. Throws Failure.
std::variant<net::Secrets, net::ClientKeyFile> secrets_for(const Options& options);

}  // namespace raa::monitor
