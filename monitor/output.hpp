// Text on its way to a file or to stdout, with every failure reported. A thread writes it, so that a reader
// that has stopped holds up neither the verdict nor the metrics.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "common/net/worker.hpp"

namespace raa::monitor {

class Output {
public:
    // Stdout. It drops lines rather than wait, and puts `notice(lines)` in their place.
    explicit Output(std::function<std::string(std::uint64_t)> notice);
    // A file, which only its owner may read from then on. One that exists keeps its contents until there is
    // something to write. These throw Failure.
    explicit Output(const std::string& path);
    Output(const Output&) = delete;
    Output& operator=(const Output&) = delete;
    ~Output();  // removes a file that it made and never wrote

    std::string& text() { return text_; }
    void flush();  // starts writing
    void drain();  // waits until all is written; after a signal to stop, only while the reader takes some
    void close();

    // The reader of stdout has gone, as `head` does. That ends the watch, and is no failure.
    [[nodiscard]] bool unread() const { return unread_; }
    // Its reader stayed, and did not get everything.
    [[nodiscard]] bool cut() const { return cut_; }

private:
    struct Sink;
    [[noreturn]] void fail(int error) const;
    void start_writing();

    std::shared_ptr<Sink> sink_;  // shared with a write that may never return
    std::function<std::string(std::uint64_t)> notice_;
    std::string path_;  // empty for stdout
    std::string text_;
    Worker writer_;
    Instant writing_since_ = never;
    std::uint64_t dropped_{};  // lines, since the last notice
    bool made_{};
    bool begun_{};
    bool unread_{};
    bool cut_{};
};

// Whether a short write would return at once, or within `patience`.
bool writable(int descriptor, Duration patience = {});

// A write then fails with an error to report, and not with a signal.
void survive_failed_writes();

// SIGINT, SIGTERM and SIGHUP ask the monitor to stop, and to give its verdict.
void catch_signals();
bool stop_signalled();

}  // namespace raa::monitor
