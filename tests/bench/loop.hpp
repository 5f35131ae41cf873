// One client of one round, the same for every lock service.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace raa::bench {

class Lock {
public:
    virtual ~Lock() = default;
    virtual void lock() = 0;
    virtual void unlock() = 0;
};

using MakeLock = std::function<std::unique_ptr<Lock>(const std::vector<std::string>& arguments)>;

// Prints "ready", reads a start and an end in nanoseconds of CLOCK_MONOTONIC, and locks and unlocks between
// them. Then it writes three native 64-bit times per entry: asked, entered and left.
int run_client(int argc, char** argv, const MakeLock& make);

}  // namespace raa::bench
