#include "node/client/watch.hpp"

#include <sys/timerfd.h>

#include "common/clock/host.hpp"
#include "node/client/errors.hpp"

namespace raa {
namespace {

constexpr std::size_t most_unread = 64;
constexpr Duration pause_before_asking_again = std::chrono::milliseconds{100};

}  // namespace

LockStatus LockStatus::of(const call::Status& status) {
    // A node that is not ready may not know whom to ask. In a watch it lists them all as unanswered, and it
    // sends no new status merely because it has become ready.
    const bool asked_all = status.self && (status.watching || status.readiness == Readiness::ready);
    return {.claims = status.claims,
            .omitted = status.omitted,
            .complete = asked_all && status.unanswered.empty() && status.omitted == 0,
            .skipped = status.skipped.value_or(false)};
}

Watch::Watch(SharedChannel& channel, std::string lock)
    : channel_{channel},
      lock_{std::move(lock)},
      bell_{channel.open_bell(Descriptor{timerfd_create(CLOCK_BOOTTIME, TFD_CLOEXEC | TFD_NONBLOCK)})} {
    try {
        ask();
    } catch (...) {
        channel_.close_bell(bell_);
        throw;
    }
}

std::optional<LockStatus> Watch::take() {
    try {
        if (host_instant() >= ask_at_) ask();
    } catch (const Failure& failure) {
        on_failed(failed_of(failure));
    }
    std::optional<LockStatus> next;
    if (!unread_.empty()) {
        next = std::move(unread_.front());
        unread_.pop_front();
    }
    set_bell();
    return next;
}

void Watch::cancel() {
    channel_.release(id_);
    cancelled_ = true;
    ask_at_ = never;
    unread_.clear();
    set_bell();
}

void Watch::ask() {
    ask_at_ = never;
    id_ = channel_.start(call::Inspect{.lock = lock_, .watch = true},
                         [this](const Notice& notice) { hear(notice); });
}

void Watch::hear(const Notice& notice) {
    if (const auto* failed = std::get_if<call::Failed>(&notice.what)) {
        on_failed(*failed);
    } else {
        keep(LockStatus::of(std::get<call::Status>(notice.what)));
    }
    set_bell();
}

void Watch::on_failed(const call::Failed& failed) {
    if (failed.error != call::Error::unavailable || failed.text.starts_with(call::removal_notice)) {
        failure_ = failed;
        return;
    }
    ask_at_ = host_instant() + pause_before_asking_again;
    keep({.complete = false});
}

void Watch::keep(LockStatus status) {
    // Each new node begins with the present holders, which need not be news.
    if (latest_ && !status.skipped && status.complete == latest_->complete &&
        status.omitted == latest_->omitted &&
        std::ranges::equal(status.claims, latest_->claims, {}, &Claim::token, &Claim::token))
        return;
    if (unread_.size() == most_unread) {
        unread_.clear();
        status.skipped = true;
    }
    latest_ = status;
    unread_.push_back(std::move(status));
}

void Watch::set_bell() const {
    const Instant at = !unread_.empty() || failure_ || cancelled_ ? host_instant() : ask_at_;
    const itimerspec setting{.it_value = at == never ? timespec{} : to_timespec(at.time_since_epoch())};
    timerfd_settime(bell_->get(), TFD_TIMER_ABSTIME, &setting, nullptr);
}

}  // namespace raa
