#pragma once

#include <memory>

#include "node/client/shared_channel.hpp"

namespace raa {

// One request for a lock, from the asking to the release. A Mutex has one for each thread that is inside, and
// a raa_hold is one.
//
// Use it under its channel's guard. Unless the request has failed, release it before it is destroyed.
class Hold {
public:
    enum class State : std::uint8_t { waiting, failed, held, lost, released };

    // Is told whenever state() or has_news() may have changed. It runs as a SharedChannel::Listener does.
    using Observer = std::function<void(const Hold&)>;

    Hold(std::shared_ptr<SharedChannel> channel, call::Acquire&& request, Observer observer);
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;

    // One of these two asks for the lock, and throws as Channel::ask does. After wait(), the state is `held`
    // or `failed`. start() returns at once, and a later check() finds the answer.
    void wait(SharedChannel::Guard& guard);
    void start();

    // Brings the state up to date: it accepts a grant that has arrived, and looks at the deadline.
    State check();
    // Returns a grant that the program has not used. The request may then be made again.
    void give_back();
    // Withdraws the request, or ends the hold.
    void release();

    // Whether a request through `other` could wait for this hold. Another channel may lead to another group,
    // where the same name is another lock, so this asks that group. It is false if the group cannot answer.
    // Call it under no guard.
    bool is_held_in_group_of(SharedChannel& other);

    [[nodiscard]] State state() const { return state_; }
    // Whether check() has an answer that it has not yet given, or the request is over.
    [[nodiscard]] bool has_news() const {
        return offer_ || (state_ != State::waiting && state_ != State::held);
    }
    [[nodiscard]] const call::Failed& failure() const { return failure_; }
    [[nodiscard]] const std::string& why_lost() const { return why_lost_; }
    [[nodiscard]] Token token() const { return grant_.token; }
    [[nodiscard]] int slot() const { return grant_.slot.value_or(0); }

    [[nodiscard]] SharedChannel& channel() const { return *channel_; }
    [[nodiscard]] const call::Acquire& request() const { return request_; }
    [[nodiscard]] Duration time_left() const;  // of a request that has a time limit

private:
    [[nodiscard]] Session::Question question() const;
    void hear(const Notice& answer);
    void accept_offer();
    void ask_again();
    void fail(call::Failed failure);
    void lose(std::string why);
    void become(State state);

    std::shared_ptr<SharedChannel> channel_;
    call::Acquire request_;
    Observer observer_;
    Instant until_;

    State state_ = State::waiting;
    CallId id_{};
    std::optional<notice::Held> offer_;  // a grant that the program has not been told of
    notice::Held grant_;
    call::Failed failure_;
    std::string why_lost_;
};

}  // namespace raa
