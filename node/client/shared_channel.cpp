#include "node/client/shared_channel.hpp"

#include <sys/eventfd.h>
#include <sys/timerfd.h>

#include <array>
#include <utility>
#include <vector>

#include "common/clock/host.hpp"
#include "common/protocol/timing.hpp"

namespace raa {

// The node frees a dead program's locks once every copy of its socket is closed, so a child of fork() closes
// its copies at once. fork() waits for every guard, so the child knows of every descriptor that it has.
struct SharedChannel::Registry {
    std::mutex mutex;  // taken before any channel's guard
    std::vector<SharedChannel*> channels;

    static const int handlers;

    static void before_fork() {
        registry->mutex.lock();
        for (SharedChannel* channel : registry->channels) channel->mutex_.lock();
    }

    static void in_parent() {
        for (SharedChannel* channel : registry->channels) channel->mutex_.unlock();
        registry->mutex.unlock();
    }

    static void in_child() {
        const Uncancellable uncancellable;
        for (SharedChannel* channel : registry->channels) {
            channel->inherited_ = true;
            channel->close_descriptors();
            channel->mutex_.unlock();
        }
        registry->channels.clear();
        registry->mutex.unlock();
    }
};

// Made when the library is loaded, so that the program's own fork handlers run outside ours and may use it.
// Never destroyed, as a Client may be destroyed while the program exits.
SharedChannel::Registry* const SharedChannel::registry = new Registry;
const int SharedChannel::Registry::handlers = pthread_atfork(before_fork, in_parent, in_child);

SharedChannel::SharedChannel(Destination node, std::string_view command, std::optional<Duration> lease)
    : SharedChannel{std::lock_guard{registry->mutex}, std::move(node), command, lease} {}

SharedChannel::SharedChannel(const std::lock_guard<std::mutex>& /*no_fork*/, Destination node,
                             std::string_view command, std::optional<Duration> lease)
    : channel_{std::move(node), command, nullptr, lease},
      reader_bell_{above_standard_streams(Descriptor{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)})},
      timer_{above_standard_streams(Descriptor{timerfd_create(CLOCK_BOOTTIME, TFD_CLOEXEC | TFD_NONBLOCK)})} {
    if (!reader_bell_ || !timer_) throw out_of_descriptors();
    const SignalsBlocked blocked;
    background_ = std::thread{[this] { keep_renewed(); }};
    registry->channels.push_back(this);
}

SharedChannel::~SharedChannel() {
    {
        const Guard held = guard();
        closing_ = true;
        wake_by(host_instant());
    }
    background_.join();
    {
        // It waits without the guard, for which a fork() would wait with every other channel stopped.
        Guard held = guard();
        channel_.say_goodbye([&](std::span<pollfd> descriptors, Instant until) {
            held.unlock();
            poll_until(descriptors, until);
            held.lock();
        });
    }
    const std::lock_guard no_fork{registry->mutex};
    close_descriptors();
    std::erase(registry->channels, this);
}

void SharedChannel::close_descriptors() {
    channel_.close_sockets();
    reader_bell_ = {};
    timer_ = {};
    for (Descriptor& bell : bells_) bell = {};
}

CallId SharedChannel::ask(Session::Question&& question) {
    const bool reconnects = !channel_.session().is_connected();
    const CallId id = channel_.ask(std::move(question));
    if (reconnects && reader_ != nullptr) eventfd_write(reader_bell_.get(), 1);
    wake_by(reconnects ? host_instant() : channel_.next_exchange());
    return id;
}

CallId SharedChannel::start(Session::Question&& question, Listener listener) {
    const CallId id = ask(std::move(question));
    started_.emplace(id, std::move(listener));
    if (!reads_in_background_) wake_by(host_instant());
    return id;
}

Notice SharedChannel::call(Guard& guard, Session::Question&& question) {
    const CallId id = ask(std::move(question));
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
    // We look at the clock ourselves, because after a pause this thread may run before the background one.
    return trusted_.contains(hold) && host_instant() < channel_.session().deadline(hold);
}

void SharedChannel::on_distrust(CallId hold, Listener listener) {
    trusted_.at(hold) = std::move(listener);
}

void SharedChannel::release(CallId hold, bool unused) {
    started_.erase(hold);
    trusted_.erase(hold);
    channel_.release(hold, unused);
    wake_by(channel_.next_exchange());
}

SharedChannel::Bell SharedChannel::open_bell(Descriptor made) {
    Descriptor bell = above_standard_streams(std::move(made));
    if (!bell) throw std::runtime_error{"no descriptor to poll: " + error_text() + "; raise `ulimit -n`"};
    return bells_.insert(bells_.end(), std::move(bell));
}

void SharedChannel::read_for(Guard& guard, Waiter& waiter) {
    std::array<pollfd, 2> readable{{{channel_.descriptor(), POLLIN}, {reader_bell_.get(), POLLIN}}};
    reader_ = &waiter;
    guard.unlock();
    if (!spinner_.spin([&] { return poll(readable.data(), readable.size(), 0) > 0; }))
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
    // The background thread may still be polling the old socket.
    if (!started_.empty() && channel_.descriptor() != before) wake_by(host_instant());
    wake_by(channel_.next_exchange());
}

void SharedChannel::deliver(Notice notice) {
    if (std::holds_alternative<notice::Held>(notice.what)) trusted_.try_emplace(notice.call);
    if (const auto* status = std::get_if<call::Status>(&notice.what); status != nullptr && status->watching) {
        if (const auto watch = started_.find(notice.call); watch != started_.end()) watch->second(notice);
    } else if (const auto waiter = waiters_.extract(notice.call)) {
        waiter.mapped()->answer = std::move(notice);
        waiter.mapped()->turn.notify_one();
    } else if (const auto call = started_.extract(notice.call)) {
        call.mapped()(notice);
    } else if (const auto hold = trusted_.extract(notice.call); hold && hold.mapped()) {
        hold.mapped()(notice);
    }
}

// The timer is only ever brought forward, so a busy client sets it once for each renewal, not for each lock.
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

        // Polling the socket of a busy client would wake this thread for every grant. So while callers are
        // reading, it only wakes now and then, for a revocation or a renewal that none of them has read.
        // A remote client must also notice at once that its node has died, to withdraw what it has left
        // there.
        const bool holding = channel_.session().has_holds() || channel_.session().has_left_traces();
        const bool unattended = !std::exchange(called_, false) && reader_ == nullptr;
        reads_in_background_ =
            (unattended && holding) || !started_.empty() || channel_.session().is_searching();
        if (holding && !reads_in_background_)
            wake_by(host_instant() + Timing{channel_.session().lease()}.client_poll_interval());

        std::array<pollfd, 2> awaited{{{timer_.get(), POLLIN}, {channel_.descriptor(), POLLRDHUP}}};
        if (reads_in_background_) awaited[1].events = POLLIN;
        held.unlock();
        poll_until(awaited, never);
        held.lock();
    }
}

}  // namespace raa
