#include "common/net/async_log.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdint>
#include <mutex>
#include <string>
#include <thread>
#include <utility>

#include "common/limits.hpp"

namespace raa {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_waiting = limits::mib;
constexpr auto pause_between_writes = 10ms;  // spares a busy node a wake-up for every line
constexpr auto patience_at_exit = 500ms;

// It gives up at an error, as there is nowhere to report one.
void write_lines(int descriptor, std::string_view lines) {
    while (!lines.empty()) {
        // Whole lines, and no more than a pipe takes in one piece, so that nodes can share one.
        const std::size_t last_end = lines.rfind('\n', PIPE_BUF - 1);
        const std::size_t size = last_end == std::string_view::npos ? lines.size() : last_end + 1;
        if (const ssize_t count = ::write(descriptor, lines.data(), size); count >= 0) {
            lines.remove_prefix(static_cast<std::size_t>(count));
        } else if (errno == EAGAIN) {
            pollfd writable{descriptor, POLLOUT, 0};
            poll(&writable, 1, -1);
        } else if (errno != EINTR) {
            return;
        }
    }
}

}  // namespace

struct AsyncLog::Buffer {
    Buffer(int to, Dress as_line) : descriptor{to}, dress{std::move(as_line)} {}

    void flush() {
        std::unique_lock guard{mutex};
        std::string lines = std::exchange(text, {});
        if (const std::uint64_t missed = std::exchange(dropped, 0); missed > 0) {
            const std::string note =
                fmt::format("({} lines dropped: the output was read too slowly)", missed);
            lines += (dress ? dress(note) : note) + '\n';
        }
        guard.unlock();
        write_lines(descriptor, lines);
        std::this_thread::sleep_for(pause_between_writes);
    }

    int descriptor;
    Dress dress;
    std::mutex mutex;
    std::string text;
    std::uint64_t dropped{};
};

AsyncLog::AsyncLog(int descriptor, Dress dress)
    : buffer_{std::make_shared<Buffer>(descriptor, std::move(dress))} {}

AsyncLog::~AsyncLog() {
    worker_.drain(patience_at_exit);
}

void AsyncLog::write(std::string_view line) {
    const std::lock_guard guard{buffer_->mutex};
    if (buffer_->text.size() >= most_waiting) {
        ++buffer_->dropped;
        return;
    }
    if (buffer_->text.empty()) {
        worker_.submit([buffer = buffer_] {
            buffer->flush();
            return Worker::Completion{};
        });
    }
    buffer_->text.append(line).push_back('\n');
}

}  // namespace raa
