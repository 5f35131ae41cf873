// Which statuses of one lock are worth telling to somebody who watches its holders.
#pragma once

#include "common/protocol/client.hpp"

namespace raa {

class HolderNews {
public:
    // Give it each status in turn, with no waiters among its claims.
    bool is_news(const call::Status& status) {
        // A lock that was shown as free with a member missing is news once that is certain.
        const bool unsure = status.claims.empty() && !status.unanswered.empty();
        const bool news = !holders_ || status.skipped.value_or(false) || status.omitted != omitted_ ||
                          (unsure_ && !unsure) ||
                          !std::ranges::equal(status.claims, *holders_, {}, &Claim::holder, &Claim::holder);
        if (!news) return false;
        holders_ = status.claims;
        omitted_ = status.omitted;
        unsure_ = unsure;
        return true;
    }

private:
    std::optional<std::vector<Claim>> holders_;
    std::uint64_t omitted_{};
    bool unsure_{};
};

}  // namespace raa
