#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace raa {

// The same in every command; the values are those of <sysexits.h> and the shell.
enum class ExitCode : std::uint8_t {
    ok = 0,
    usage = 64,
    damaged = 65,
    unavailable = 69,
    io = 74,
    lock_lost = 75,
    denied = 77,
    settings = 78,
    timed_out = 124,
    cannot_run = 126,
    not_found = 127,
};

// Ends a command. The text is one line: the fact, the values, and what to do next.
class Failure : public std::runtime_error {
public:
    Failure(ExitCode code, const std::string& text) : std::runtime_error{text}, code_{code} {}
    [[nodiscard]] ExitCode code() const { return code_; }

private:
    ExitCode code_;
};

}  // namespace raa
