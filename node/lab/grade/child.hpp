// A running program that is talked to in lines. No call waits beyond its deadline.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "common/clock/time.hpp"
#include "common/net/descriptor.hpp"

namespace raa::lab {

class Child {
public:
    static constexpr std::size_t longest_line = 16'384;

    enum class Trouble : std::uint8_t { none, late, closed, overlong };

    // In a process group of its own, which is killed with this object, or when a signal ends this program.
    // Throws Failure if it cannot be started.
    explicit Child(const std::vector<std::string>& command);
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child();

    // The line is written while read_line() waits.
    void post(const std::string& line) { unwritten_ += line + '\n'; }
    Trouble read_line(std::string& line, Instant deadline);

    [[nodiscard]] const std::string& unread() const { return unread_; }
    [[nodiscard]] const std::string& errors() const { return errors_; }  // the end of its stderr
    void forget_errors() { errors_.clear(); }

    // After `closed`: "exited with status 1".
    std::string how_it_ended(Instant deadline);

private:
    void exchange(Instant deadline);
    [[nodiscard]] std::optional<std::string> end() const;

    pid_t pid_{};
    Descriptor input_;
    Descriptor output_;
    Descriptor error_;
    std::string unwritten_;
    std::string unread_;
    std::string errors_;
};

}  // namespace raa::lab
