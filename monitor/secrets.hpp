// What the monitor proves itself with.
#pragma once

#include "common/net/secret.hpp"
#include "monitor/options.hpp"

namespace raa::monitor {

// Options come before the environment, and the user's own secret last. Throws Failure.
net::Secrets secrets_for(const Options& options);

}  // namespace raa::monitor
