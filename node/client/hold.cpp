#include "node/client/hold.hpp"

#include <algorithm>
#include <utility>

#include "common/clock/host.hpp"
#include "node/client/errors.hpp"

namespace raa {
namespace {

constexpr const char* not_renewed = "it was not renewed in time";

std::string cause_of_loss(const Notice& notice) {
    const auto* ending = std::get_if<notice::Ending>(&notice.what);
    if (ending != nullptr && ending->broken) return "it was " + *ending->broken;
    if (ending != nullptr && ending->revoked) return "its node is stopping";
    return ending != nullptr && ending->denied ? "its key was refused: " + *ending->denied : not_renewed;
}

bool lists_holder(SharedChannel& channel, const std::string& lock, Token token) try {
    SharedChannel::Guard guard = channel.guard();
    const Notice answer = channel.call(guard, call::Inspect{.lock = lock});
    const auto* status = std::get_if<call::Status>(&answer.what);
    return status != nullptr &&
           std::ranges::any_of(status->claims, [&](const auto& claim) { return claim.token == token; });
} catch (const Failure&) {
    return false;
}

}  // namespace

Hold::Hold(std::shared_ptr<SharedChannel> channel, call::Acquire&& request, Observer observer)
    : channel_{std::move(channel)},
      request_{std::move(request)},
      observer_{std::move(observer)},
      until_{request_.wait ? host_instant() + *request_.wait : never} {}

void Hold::wait(SharedChannel::Guard& guard) {
    // There is a second round only if a grant went bad before we could accept it.
    while (state_ == State::waiting) {
        hear(channel_->call(guard, question()));
        if (offer_) accept_offer();
    }
}

void Hold::start() {
    id_ = channel_->start(question(), [this](const Notice& answer) { hear(answer); });
}

Hold::State Hold::check() {
    if (offer_) {
        accept_offer();
        if (state_ == State::waiting) ask_again();
    }
    // After a pause, the program may run before the background thread that would report the loss.
    if (state_ == State::held && !channel_->trusted(id_)) lose(not_renewed);
    return state_;
}

void Hold::give_back() {
    channel_->release(id_, true);
    become(State::waiting);
}

void Hold::release() {
    if (state_ == State::released) return;
    channel_->release(id_, state_ == State::waiting);
    offer_.reset();
    become(State::released);
}

bool Hold::is_held_in_group_of(SharedChannel& other) {
    const auto is_held = [this] {
        const SharedChannel::Guard guard = channel_->guard();
        return check() == State::held;
    };
    if (channel_->inherited() || !is_held()) return false;
    // The hold may be lost while we wait for the group's answer.
    return &other == channel_.get() || (lists_holder(other, request_.lock, token()) && is_held());
}

Duration Hold::time_left() const {
    return std::max(until_ - host_instant(), Duration::zero());
}

Session::Question Hold::question() const {
    Session::Question question{request_};
    auto& request = std::get<call::Acquire>(question);
    if (request.wait) request.wait = time_left();
    return question;
}

void Hold::hear(const Notice& answer) {
    id_ = answer.call;
    if (const auto* failed = std::get_if<call::Failed>(&answer.what)) return fail(*failed);
    offer_ = std::get<notice::Held>(answer.what);
    observer_(*this);
}

void Hold::accept_offer() {
    notice::Held offer = *std::exchange(offer_, std::nullopt);
    // A grant that went bad before the program heard of it is no loss, so the request goes on waiting.
    if (!channel_->trusted(id_)) return give_back();
    grant_ = std::move(offer);
    channel_->on_distrust(id_, [this](const Notice& notice) { lose(cause_of_loss(notice)); });
    become(State::held);
}

void Hold::ask_again() try { start(); } catch (const Failure& failure) {
    fail(failed_of(failure));
} catch (const std::exception& error) {
    fail({0, call::Error::unavailable, error.what()});
}

void Hold::fail(call::Failed failure) {
    failure_ = std::move(failure);
    become(State::failed);
}

// The channel may report a loss that check() has found already. It knows the cause better.
void Hold::lose(std::string why) {
    why_lost_ = std::move(why);
    if (state_ != State::lost) become(State::lost);
}

void Hold::become(State state) {
    state_ = state;
    observer_(*this);
}

}  // namespace raa
