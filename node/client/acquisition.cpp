#include "node/client/acquisition.hpp"

#include <fmt/format.h>
#include <sys/eventfd.h>

#include <utility>

#include "common/clock/host.hpp"
#include "common/text/text.hpp"

namespace raa {
namespace {

constexpr const char* not_renewed = "it was not renewed in time";

std::string why_lost(const Notice& notice) {
    const auto* ending = std::get_if<notice::Ending>(&notice.what);
    if (ending != nullptr && ending->broken) return "it was " + *ending->broken;
    if (ending != nullptr && ending->revoked) return "its node is stopping";
    return ending != nullptr && ending->denied ? "its key was refused: " + *ending->denied : not_renewed;
}

}  // namespace

Acquisition::Acquisition(std::shared_ptr<SharedChannel> channel, call::Acquire request)
    : channel_{std::move(channel)},
      request_{std::move(request)},
      until_{request_.wait ? host_instant() + *request_.wait : never} {}

Acquisition::~Acquisition() {
    if (channel_->inherited()) return;
    const SharedChannel::Guard guard = channel_->guard();
    channel_->release(id_, outcome_.result == RAA_PENDING);
    if (bell_) channel_->close_bell(*bell_);
}

Outcome Acquisition::wait() {
    if (channel_->inherited()) return outcome_in_child();
    SharedChannel::Guard guard = channel_->guard();
    // Only after a fault is there a second round.
    while (outcome_.result == RAA_PENDING) {
        hear(channel_->call(guard, question()));
        if (offer_) take_grant();
    }
    return outcome_;
}

Outcome Acquisition::start() {
    if (channel_->inherited()) return outcome_in_child();
    const SharedChannel::Guard guard = channel_->guard();
    ask();
    return {};
}

Outcome Acquisition::check() {
    if (channel_->inherited()) return outcome_in_child();
    const SharedChannel::Guard guard = channel_->guard();
    if (offer_) {
        take_grant();
        try {
            if (outcome_.result == RAA_PENDING) ask();
        } catch (const std::exception&) {
            outcome_ = outcome_of_exception();
        }
        update_bell();
    }
    check_trust();
    return outcome_;
}

Outcome Acquisition::cancel() {
    if (channel_->inherited()) return outcome_in_child();
    const SharedChannel::Guard guard = channel_->guard();
    check_trust();
    channel_->release(id_, outcome_.result == RAA_PENDING);
    offer_.reset();
    const Outcome before = std::exchange(
        outcome_, {RAA_CANCELLED, fmt::format("the lock {} has been given up", quote(request_.lock))});
    update_bell();
    return before.result == RAA_LOST ? before : Outcome{};
}

bool Acquisition::is_held_in_group_of(SharedChannel& other) {
    if (check().result != RAA_OK) return false;
    if (&other == channel_.get()) return true;
    const Token held = token();
    SharedChannel::Guard guard = other.guard();
    return other.lists_holder(guard, request_.lock, held);
}

Token Acquisition::token() const {
    const SharedChannel::Guard guard = channel_->guard();
    return grant_.token;
}

int Acquisition::slot() const {
    const SharedChannel::Guard guard = channel_->guard();
    return grant_.slot.value_or(0);
}

Outcome Acquisition::descriptor(int& number) {
    if (channel_->inherited()) return outcome_in_child();
    const SharedChannel::Guard guard = channel_->guard();
    if (!bell_) {
        bell_ = channel_->open_bell();
        update_bell();
    }
    number = (*bell_)->get();
    return {};
}

void Acquisition::close_descriptor() {
    const SharedChannel::Guard guard = channel_->guard();
    if (bell_) channel_->close_bell(*std::exchange(bell_, std::nullopt));
}

Session::Question Acquisition::question() const {
    call::Acquire request = request_;
    if (request.wait) request.wait = std::max(until_ - host_instant(), Duration::zero());
    return request.remarks.limit ? Session::Question{Compound{request}} : request;
}

void Acquisition::ask() {
    id_ = channel_->start(question(), [this](const Notice& answer) { hear(answer); });
}

void Acquisition::hear(const Notice& answer) {
    id_ = answer.call;
    if (const auto* held = std::get_if<notice::Held>(&answer.what)) {
        offer_ = *held;
    } else {
        outcome_ = outcome_of(std::get<call::Failed>(answer.what));
    }
    update_bell();
}

// A grant that went bad before the program heard of it is no loss, so it is given back and we go on waiting.
void Acquisition::take_grant() {
    notice::Held offer = *std::exchange(offer_, std::nullopt);
    if (!channel_->trusted(id_)) return channel_->release(id_, true);
    grant_ = std::move(offer);
    outcome_ = {};
    channel_->on_distrust(id_, [this](const Notice& notice) { lose(why_lost(notice)); });
}

// After a pause, the program may run before the thread that would tell us.
void Acquisition::check_trust() {
    if (outcome_.result == RAA_OK && !channel_->trusted(id_)) lose(not_renewed);
}

void Acquisition::lose(const std::string& why) {
    outcome_ = {RAA_LOST,
                fmt::format("lost the lock {} (token {}): {}", quote(request_.lock), raw(grant_.token), why)};
    update_bell();
}

void Acquisition::update_bell() {
    if (!bell_) return;
    if (offer_ || (outcome_.result != RAA_OK && outcome_.result != RAA_PENDING)) {
        eventfd_write((*bell_)->get(), 1);
    } else {
        eventfd_t rings = 0;
        eventfd_read((*bell_)->get(), &rings);
    }
}

}  // namespace raa
