// Judges entries and exits. It shares nothing with the algorithms.
#pragma once

#include <fmt/format.h>

#include "node/lab/stage/narrator.hpp"

namespace raa::lab {

class Oracle {
public:
    explicit Oracle(const Setup& setup) : setup_{setup} {}

    // Returns an alarm, or nothing.
    std::string enter(const LockRequest& request) {
        const Narrator words{setup_};
        std::string alarm;
        for (const LockRequest& earlier : entries_) {
            if (!disorder_.empty() || !exclude(earlier, request)) continue;
            if (setup_.rank(earlier.stamp) <= setup_.rank(request.stamp)) continue;
            disorder_ = fmt::format("{} entered before {}, whose stamp is earlier", words.text(earlier),
                                    words.text(request));
            if (setup_.grants_in_stamp_order()) alarm = fmt::format("OUT OF ORDER: {}.", disorder_);
        }
        for (const LockRequest& holder : inside_) {
            if (!exclude(holder, request)) continue;
            alarm = fmt::format("OVERLAP: {} entered while {} held the lock.", words.name(request.stamp.by),
                                words.name(holder.stamp.by));
        }
        entries_.push_back(request);
        inside_.push_back(request);
        return alarm;
    }

    void leave(Stamp stamp) {
        std::erase_if(inside_, [&](const LockRequest& holder) { return holder.stamp == stamp; });
    }

    [[nodiscard]] bool overlap() const {
        for (auto one = inside_.begin(); one != inside_.end(); ++one) {
            if (std::any_of(inside_.begin(), one, [&](const auto& other) { return exclude(*one, other); }))
                return true;
        }
        return false;
    }
    [[nodiscard]] const std::string& disorder() const { return disorder_; }  // the first, in words
    [[nodiscard]] const std::vector<LockRequest>& entries() const { return entries_; }

private:
    static bool exclude(const LockRequest& one, const LockRequest& other) {
        return one.lock == other.lock && (one.mode == Mode::exclusive || other.mode == Mode::exclusive);
    }

    const Setup& setup_;
    std::vector<LockRequest> entries_;
    std::vector<LockRequest> inside_;
    std::string disorder_;
};

}  // namespace raa::lab
