#include "monitor/output.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>

#include <atomic>
#include <climits>
#include <csignal>

#include "common/error.hpp"
#include "common/text/text.hpp"

namespace raa::monitor {
namespace {

std::atomic<bool> signalled;

}  // namespace

void catch_signals() {
    struct sigaction action {};
    // Without SA_RESTART, so that it also ends a write that a stuck reader blocks.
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

Output::Output(const std::string& path)
    : file_{::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666)}, name_{quote(path)} {
    if (!file_) fail();
}

void Output::fail() const {
    const int error = errno;
    throw Failure{
        error == EACCES ? ExitCode::denied : ExitCode::io,
        fmt::format("cannot write {}: {}; choose another place, or make room", name_, error_text(error))};
}

void Output::flush() {
    constexpr int patience_ms = 3000;
    if (text_.empty()) return;
    const int descriptor = file_ ? file_.get() : STDOUT_FILENO;
    // EINVAL: it is a pipe or a device.
    if (file_ && !std::exchange(begun_, true) && ftruncate(descriptor, 0) != 0 && errno != EINVAL) fail();
    for (std::string_view rest = text_; !rest.empty() && !unread_;) {
        pollfd room{descriptor, POLLOUT, 0};
        const bool wary = stop_signalled() && !file_;
        unread_ = wary && ::poll(&room, 1, patience_ms) == 0;
        if (unread_) break;
        const ssize_t written = ::write(descriptor, rest.data(),
                                        wary ? std::min<std::size_t>(rest.size(), PIPE_BUF) : rest.size());
        if (written >= 0) {
            rest.remove_prefix(static_cast<std::size_t>(written));
        } else if (errno == EAGAIN) {
            ::poll(&room, 1, patience_ms);
        } else if (!file_ && (errno == EPIPE || (errno == EIO && stop_signalled()))) {
            unread_ = true;
        } else if (errno != EINTR) {
            fail();
        }
    }
    text_.clear();
}

void Output::close() {
    flush();
    // Some file systems report a full disk only now.
    if (file_ && fdatasync(file_.get()) != 0 && errno != EINVAL && errno != EROFS) fail();
}

}  // namespace raa::monitor
