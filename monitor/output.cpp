#include "monitor/output.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <utility>

#include "common/clock/host.hpp"
#include "common/error.hpp"
#include "common/limits.hpp"
#include "common/net/descriptor.hpp"
#include "common/text/text.hpp"

namespace raa::monitor {
namespace {

using namespace std::chrono_literals;

// It takes both to call a reader stuck: a large snapshot is more text than that at once.
constexpr std::size_t most_waiting = 8 * limits::mib;
constexpr Duration patience_with_reader = 3s;
// The files name other users' locks, hosts and programs.
constexpr mode_t private_mode = 0600;

std::atomic<bool> signalled;

}  // namespace

void catch_signals() {
    struct sigaction action {};
    action.sa_handler = [](int) { signalled = true; };
    for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
    struct sigaction before {};
    sigaction(SIGHUP, nullptr, &before);
    if (before.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);  // as under nohup
}

void survive_failed_writes() {
    for (const int number : {SIGPIPE, SIGXFSZ}) std::signal(number, SIG_IGN);
}

bool stop_signalled() {
    return signalled;
}

bool writable(int descriptor, Duration patience) {
    pollfd room{descriptor, POLLOUT, 0};
    return ::poll(&room, 1, static_cast<int>(patience / 1ms)) != 0;
}

struct Output::Sink {
    // Returns 0, or an errno. In pieces, so that a slow reader shows progress.
    int write(std::string_view rest) {
        const int descriptor = file ? file.get() : STDOUT_FILENO;
        while (!rest.empty()) {
            const ssize_t count = ::write(descriptor, rest.data(), std::min(rest.size(), 16 * limits::kib));
            if (count >= 0) {
                rest.remove_prefix(static_cast<std::size_t>(count));
                ++writes;
            } else if (errno == EAGAIN) {
                writable(descriptor, 1s);
            } else if (errno != EINTR) {
                return errno;
            }
        }
        return 0;
    }

    Descriptor file;
    std::atomic<std::uint64_t> writes;
};

Output::Output(std::function<std::string(std::uint64_t)> notice)
    : sink_{std::make_shared<Sink>()}, notice_{std::move(notice)} {}

Output::Output(const std::string& path) : sink_{std::make_shared<Sink>()}, path_{path} {
    constexpr int flags = O_WRONLY | O_CREAT | O_CLOEXEC;
    sink_->file = Descriptor{::open(path.c_str(), flags | O_EXCL, private_mode)};
    made_ = static_cast<bool>(sink_->file);
    if (!made_) sink_->file = Descriptor{::open(path.c_str(), flags, private_mode)};
    struct stat status {};
    if (!sink_->file || fstat(sink_->file.get(), &status) != 0) fail(errno);
    // A pipe or a device keeps its mode, since others use it too.
    if (S_ISREG(status.st_mode) && fchmod(sink_->file.get(), private_mode) != 0) {
        throw Failure{ExitCode::denied, fmt::format("cannot make {} private: {}; choose a file of your own",
                                                    quote(path_), error_text())};
    }
}

Output::~Output() {
    if (made_ && !begun_) ::unlink(path_.c_str());
}

void Output::fail(int error) const {
    throw Failure{error == EACCES ? ExitCode::denied : ExitCode::io,
                  fmt::format("cannot write {}: {}; choose another place, or make room",
                              notice_ ? "the output" : quote(path_), error_text(error))};
}

void Output::start_writing() {
    if (writing_since_ != never) writer_.run_completions();
    if (unread_) text_.clear();
    if (text_.empty() || writing_since_ != never) return;
    // EINVAL: it is a pipe or a device.
    if (sink_->file && !std::exchange(begun_, true) && ftruncate(sink_->file.get(), 0) != 0 &&
        errno != EINVAL)
        fail(errno);
    if (dropped_ > 0) text_.insert(0, notice_(std::exchange(dropped_, 0)));
    writing_since_ = host_instant();
    writer_.submit([this, sink = sink_, batch = std::exchange(text_, {})]() -> Worker::Completion {
        return [this, error = sink->write(batch)] {
            writing_since_ = never;
            unread_ = notice_ && (error == EPIPE || (error == EIO && stop_signalled()));
            if (error != 0 && !unread_) fail(error);
        };
    });
}

void Output::flush() {
    start_writing();
    if (text_.size() < most_waiting || host_instant() - writing_since_ < patience_with_reader) return;
    if (!notice_) return drain();
    dropped_ += static_cast<std::uint64_t>(std::ranges::count(text_, '\n'));
    text_.clear();
    cut_ = true;
}

void Output::drain() {
    for (start_writing(); writing_since_ != never; start_writing()) {
        const bool hurried = stop_signalled();
        const std::uint64_t before = sink_->writes;
        if (writer_.drain(hurried ? patience_with_reader : 100ms) || !hurried || sink_->writes != before)
            continue;
        if (!notice_) fail(EAGAIN);
        cut_ = true;
        return;
    }
}

void Output::close() {
    drain();
    // Some file systems report a full disk only now.
    if (sink_->file && fdatasync(sink_->file.get()) != 0 && errno != EINVAL && errno != EROFS) fail(errno);
}

}  // namespace raa::monitor
