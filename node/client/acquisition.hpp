#pragma once

#include <memory>

#include "node/client/outcome.hpp"
#include "node/client/shared_channel.hpp"

namespace raa {

// One request for a lock and then its hold, with no owning thread: a raa_hold. <raa/client.h> says what the
// calls mean. Each takes the channel's guard.
class Acquisition {
public:
    Acquisition(std::shared_ptr<SharedChannel> channel, call::Acquire request);
    Acquisition(const Acquisition&) = delete;
    Acquisition& operator=(const Acquisition&) = delete;
    ~Acquisition();

    // One of these comes first, while no other thread knows of this object. They throw as Channel::ask does.
    Outcome wait();
    Outcome start();

    Outcome check();
    Outcome cancel();
    bool is_held_in_group_of(SharedChannel& other);
    [[nodiscard]] Token token() const;
    [[nodiscard]] int slot() const;

    Outcome descriptor(int& number);
    void close_descriptor();

private:
    [[nodiscard]] Session::Question question() const;
    void ask();
    void hear(const Notice& answer);
    void take_grant();
    void check_trust();
    void lose(const std::string& why);
    void update_bell();

    std::shared_ptr<SharedChannel> channel_;
    call::Acquire request_;
    Instant until_;

    CallId id_{};
    Outcome outcome_{RAA_PENDING};
    std::optional<notice::Held> offer_;  // a grant that the program has not been told of
    notice::Held grant_;
    std::optional<SharedChannel::Bell> bell_;
};

}  // namespace raa
