// Assertions that stay on in release builds. A node that stops is safe, and one that goes on in a wrong state
// is not. Input from outside is validated, never asserted.
#pragma once

#include <fmt/format.h>

#include <stdexcept>

namespace raa {

// It ends a node as a crash would, and lets the simulator name the seed.
class BrokenInvariant : public std::logic_error {
public:
    using std::logic_error::logic_error;
};

}  // namespace raa

#define RAA_INVARIANT(condition, ...)                                                                \
    do {                                                                                             \
        if (condition) break;                                                                        \
        throw ::raa::BrokenInvariant{"a bug in raa, please report it: " + fmt::format(__VA_ARGS__)}; \
    } while (false)
