#include "node/server/async_log.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <climits>
#include <condition_variable>
#include <mutex>
#include <utility>

#include "common/limits.hpp"

namespace raa::server {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_waiting = limits::mib;
constexpr auto pause_between_writes = 10ms;  // spares a busy node a wake-up for every line
constexpr auto patience_at_exit = 500ms;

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

struct AsyncLog::Queue {
    void drain_into(int descriptor) {
        std::unique_lock guard{mutex};
        while (!closing || !text.empty()) {
            changed.wait(guard, [this] { return closing || !text.empty(); });
            std::string lines = std::exchange(text, {});
            if (dropped > 0) {
                lines += fmt::format("({} lines dropped: the output was read too slowly)\n", dropped);
                dropped = 0;
            }
            guard.unlock();
            write_lines(descriptor, lines);
            guard.lock();
            changed.wait_for(guard, pause_between_writes, [this] { return closing; });
        }
        drained = true;
        changed.notify_all();
    }

    std::mutex mutex;
    std::condition_variable changed;
    std::string text;
    std::uint64_t dropped{};
    bool closing{};
    bool drained{};
};

AsyncLog::AsyncLog(int descriptor)
    : queue_{std::make_shared<Queue>()}, thread_{[queue = queue_, descriptor] {
          queue->drain_into(descriptor);
      }} {}

AsyncLog::~AsyncLog() {
    std::unique_lock guard{queue_->mutex};
    queue_->closing = true;
    queue_->changed.notify_all();
    const bool drained =
        queue_->changed.wait_for(guard, patience_at_exit, [this] { return queue_->drained; });
    guard.unlock();
    drained ? thread_.join() : thread_.detach();
}

void AsyncLog::write(std::string_view line) {
    const std::lock_guard guard{queue_->mutex};
    if (queue_->text.size() >= most_waiting) {
        ++queue_->dropped;
        return;
    }
    if (queue_->text.empty()) queue_->changed.notify_all();
    queue_->text.append(line).push_back('\n');
}

}  // namespace raa::server
