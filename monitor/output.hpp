// Text on its way to a file or to stdout, with every failure reported.
#pragma once

#include <string>

#include "common/net/descriptor.hpp"

namespace raa::monitor {

class Output {
public:
    Output() = default;  // stdout
    // A file that exists keeps its contents until there is something to write. These throw Failure.
    explicit Output(const std::string& path);

    std::string& text() { return text_; }
    void flush();
    void close();

    // The reader of stdout has gone, as `head` does. That ends the watch, and is no failure.
    [[nodiscard]] bool unread() const { return unread_; }

private:
    [[noreturn]] void fail() const;

    Descriptor file_;
    std::string name_ = "the output";
    std::string text_;
    bool begun_{};
    bool unread_{};
};

// A write then fails with an error to report, and not with a signal.
void survive_failed_writes();

// SIGINT, SIGTERM and SIGHUP ask the monitor to stop, and to give its verdict.
void catch_signals();
bool stop_signalled();

}  // namespace raa::monitor
