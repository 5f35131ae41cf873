// A running program that is talked to in lines. No call waits beyond its deadline.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "common/clock/time.hpp"
#include "common/net/descriptor.hpp"

namespace raa::lab {

struct Program {
    std::vector<std::string> command;
    std::string directory = ".";  // in which it runs
};

class Child {
public:
    static constexpr std::size_t longest_line = 16'384;

    enum class Trouble : std::uint8_t { none, late, closed, overlong };

    // In a process group of its own, which is killed with this object, or when a signal ends this program.
    // Throws Failure if it cannot be started. Output::terminal gives it one terminal for stdout and stderr,
    // to which most programs write each line at once.
    enum class Output : std::uint8_t { pipes, terminal };
    explicit Child(const Program& program, Output output = Output::pipes);
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child();

    // The line is written while read_line() waits.
    void post(const std::string& line) { unwritten_ += line + '\n'; }
    Trouble read_line(std::string& line, Instant deadline);

    std::vector<std::string> take_lines();  // all that it has written by now
    void freeze(bool frozen) const;
    [[nodiscard]] std::optional<std::string> end() const;  // "exited with status 1"

    [[nodiscard]] const std::string& unread() const { return unread_; }
    [[nodiscard]] const std::string& errors() const { return errors_; }  // the end of its stderr
    void forget_errors() { errors_.clear(); }

    // After `closed`.
    std::string how_it_ended(Instant deadline);

private:
    void exchange(Instant deadline);

    pid_t pid_{};
    Descriptor input_;
    Descriptor output_;
    Descriptor error_;
    std::string unwritten_;
    std::string unread_;
    std::string errors_;
};

}  // namespace raa::lab
