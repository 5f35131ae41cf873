#include "node/server/poller.hpp"

#include <sys/timerfd.h>

#include <algorithm>
#include <span>

#include "common/clock/host.hpp"
#include "common/error.hpp"

namespace raa::server {
namespace {

[[noreturn]] void cannot_poll() {
    throw Failure{ExitCode::io, "cannot wait for input: " + error_text() + "; raise `ulimit -n`"};
}

}  // namespace

Poller::Poller() : epoll_{epoll_create1(EPOLL_CLOEXEC)}, timer_{timerfd_create(CLOCK_BOOTTIME, TFD_CLOEXEC)} {
    if (!epoll_ || !timer_) cannot_poll();
    watch(timer_.get(), [this] { set_alarm(never); });
}

void Poller::watch(int descriptor, Handler on_ready) {
    epoll_event interest{EPOLLIN, {.fd = descriptor}};
    if (epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, descriptor, &interest) != 0) cannot_poll();
    const auto index = static_cast<std::size_t>(descriptor);
    if (handlers_.size() <= index) handlers_.resize(index + 1);
    handlers_[index] = std::move(on_ready);
}

void Poller::also_for_writing(int descriptor, bool wanted) {
    epoll_event interest{wanted ? EPOLLIN | EPOLLOUT : std::uint32_t{EPOLLIN}, {.fd = descriptor}};
    epoll_ctl(epoll_.get(), EPOLL_CTL_MOD, descriptor, &interest);
}

void Poller::forget(int descriptor) {
    if (epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, descriptor, nullptr) == 0) {
        handlers_[static_cast<std::size_t>(descriptor)] = nullptr;
    }
}

void Poller::wait(Instant deadline, bool answer_expected) {
    const bool due = deadline <= host_instant();
    // A busy node's deadline moves later at every step. Waking once too early costs less than following it.
    if (!due && deadline < alarm_) set_alarm(deadline);

    // Room for all, or a peer's message would take its turn among thousands of busy clients.
    ready_.resize(handlers_.size());
    int count = 0;
    const auto look = [&](int timeout = 0) {
        count = epoll_wait(epoll_.get(), ready_.data(), static_cast<int>(ready_.size()), timeout);
        return count > 0;
    };
    if (due || !answer_expected || !spinner_.spin(look)) look(due ? 0 : -1);
    for (const epoll_event& event : std::span{ready_.data(), static_cast<std::size_t>(std::max(count, 0))}) {
        // A copy, since the handler may forget itself.
        if (const Handler handler = handlers_[static_cast<std::size_t>(event.data.fd)]) handler();
    }
}

void Poller::set_alarm(Instant deadline) {
    alarm_ = deadline;
    itimerspec setting{};
    if (deadline != never) setting.it_value = to_timespec(deadline.time_since_epoch());
    timerfd_settime(timer_.get(), TFD_TIMER_ABSTIME, &setting, nullptr);
}

}  // namespace raa::server
