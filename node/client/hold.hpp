#pragma once

#include <map>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "node/client/shared_channel.hpp"

namespace raa {

// One granted lock, from the grant until this object is destroyed, which releases it. Make, use and destroy
// it under its channel's guard.
class Hold {
public:
    // A copy of what names a hold, which may have ended since.
    struct Grant {
        std::shared_ptr<SharedChannel> channel;
        CallId id{};
        Mode mode{};
        Token token{};
        int slot{};  // of a semaphore

        // Whether it is being renewed and its deadline is still ahead. Needs the channel's guard.
        [[nodiscard]] bool trusted() const { return channel->trusted(id); }
    };

    // The calling thread owns it. `lock` and another owner of the channel must outlive it.
    Hold(std::string_view lock, Grant grant);
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    ~Hold();

    [[nodiscard]] const Grant& grant() const { return grant_; }
    [[nodiscard]] bool owned_by_this_thread() const { return entry_->first.first == this_thread_serial(); }

    // What the calling thread holds of this name, through any Client. Call it under any channel's guard, and
    // drop the result under none, as it may be a channel's last owner.
    [[nodiscard]] static std::vector<Grant> of_this_thread(std::string_view lock);

private:
    using ByOwner = std::multimap<std::pair<ThreadSerial, std::string_view>, const Hold*>;
    struct Index;
    static Index& index();

    Grant grant_;
    ByOwner::iterator entry_;
};

}  // namespace raa
