#include "node/client/shared_channel.hpp"

#include <sys/eventfd.h>
#include <sys/timerfd.h>

#include <atomic>
#include <csignal>

#include "common/clock/host.hpp"
#include "common/error.hpp"

namespace raa {
namespace {

// Rises in the child of each fork(). Comparing pids would add a system call to every lock and unlock.
unsigned generation() {
    static std::atomic<unsigned> forks;
    [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { ++forks; });
    return forks;
}

}  // namespace

std::thread start_quiet_thread(std::function<void()> run) {
    struct Blocked {
        sigset_t before{};
        Blocked() {
            sigset_t all;
            sigfillset(&all);
            pthread_sigmask(SIG_SETMASK, &all, &before);
        }
        ~Blocked() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }
    } const blocked;
    return std::thread{std::move(run)};
}

SharedChannel::SharedChannel(LocalNode node, std::string_view command)
    : generation_{generation()},
      channel_{std::move(node), command},
      reader_bell_{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)},
      timer_{timerfd_create(CLOCK_BOOTTIME, TFD_CLOEXEC | TFD_NONBLOCK)} {
    if (!reader_bell_ || !timer_) {
        throw Failure{ExitCode::unavailable,
                      "cannot set up a client: " + error_text() + "; raise `ulimit -n`"};
    }
    background_ = start_quiet_thread([this] { keep_renewed(); });
}

SharedChannel::~SharedChannel() {
    {
        const Guard held = guard();
        closing_ = true;
        wake_by(host_instant());
    }
    background_.join();
}

bool SharedChannel::inherited() const {
    return generation() != generation_;
}

Notice SharedChannel::call(Guard& guard, Session::Question question) {
    const bool reconnects = !channel_.session().is_connected();
    const CallId id = channel_.ask(std::move(question));
    if (reconnects && reader_ != nullptr) eventfd_write(reader_bell_.get(), 1);
    wake_by(reconnects ? host_instant() : channel_.next_exchange());
    called_ = true;

    Waiter waiter;
    waiters_.emplace(id, &waiter);
    while (!waiter.answer) {
        if (reader_ == nullptr) {
            read_for(guard, waiter);
        } else {
            waiter.turn.wait(guard);
        }
    }
    if (reader_ == nullptr && !waiters_.empty()) waiters_.begin()->second->turn.notify_one();
    return std::move(*waiter.answer);
}

bool SharedChannel::trusted(CallId hold) const {
    // The clock decides, for after a pause this thread may run before the background one.
    return trusted_.contains(hold) && host_instant() < channel_.session().deadline(hold);
}

void SharedChannel::on_distrust(CallId hold, std::function<void()> callback) {
    trusted_.at(hold) = std::move(callback);
}

void SharedChannel::release(CallId hold, bool unused) {
    trusted_.erase(hold);
    channel_.release(hold, unused);
    wake_by(channel_.next_exchange());
}

void SharedChannel::read_for(Guard& guard, Waiter& waiter) {
    std::array<pollfd, 2> readable{{{channel_.descriptor(), POLLIN}, {reader_bell_.get(), POLLIN}}};
    reader_ = &waiter;
    guard.unlock();
    poll_until(readable, never);
    guard.lock();
    reader_ = nullptr;
    eventfd_t rings = 0;
    if (readable[1].revents != 0) eventfd_read(reader_bell_.get(), &rings);
    exchange();
}

void SharedChannel::exchange() {
    const int before = channel_.descriptor();
    channel_.exchange();
    for (Notice& notice : channel_.notices()) deliver(std::move(notice));
    channel_.notices().clear();
    if (reader_ != nullptr && (reader_->answer || channel_.descriptor() != before)) {
        eventfd_write(reader_bell_.get(), 1);
    }
    wake_by(channel_.next_exchange());
}

void SharedChannel::deliver(Notice notice) {
    if (const auto waiter = waiters_.extract(notice.call)) {
        if (std::holds_alternative<notice::Held>(notice.what)) trusted_.try_emplace(notice.call);
        waiter.mapped()->answer = std::move(notice);
        waiter.mapped()->turn.notify_one();
    } else if (const auto hold = trusted_.extract(notice.call); hold && hold.mapped()) {
        hold.mapped()();
    }
}

// The timer is only ever brought forward, so a busy client sets it once a heartbeat, not once a lock.
void SharedChannel::wake_by(Instant at) {
    if (at >= timer_at_) return;
    timer_at_ = at;
    const itimerspec setting{.it_value = to_timespec(std::max(at.time_since_epoch(), Duration{1}))};
    timerfd_settime(timer_.get(), TFD_TIMER_ABSTIME, &setting, nullptr);
}

void SharedChannel::keep_renewed() {
    Guard held = guard();
    while (!closing_) {
        const itimerspec off{};
        timerfd_settime(timer_.get(), 0, &off, nullptr);
        timer_at_ = never;
        exchange();

        // Watching the socket of a busy client would wake this thread for every grant. Then it only looks in
        // now and again, for a revoke or a renewal that no caller was there to read.
        const bool holding = channel_.session().has_holds();
        const bool watch = !std::exchange(called_, false) && holding && reader_ == nullptr;
        if (holding && !watch) wake_by(host_instant() + channel_.session().lease() / 20);

        std::array<pollfd, 2> awaited{{{timer_.get(), POLLIN}, {channel_.descriptor(), POLLRDHUP}}};
        if (watch) awaited[1].events = POLLIN;
        held.unlock();
        poll_until(awaited, never);
        held.lock();
    }
}

}  // namespace raa
