// Requests for one lock, in stamp order. Each mode has a set of its own, so that no question needs a scan.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <set>
#include <vector>

#include "common/protocol/message.hpp"

namespace raa::mutex {

class Queue {
public:
    void insert(const LockRequest& request) { of(request.mode).insert(request.stamp); }
    bool erase(const LockRequest& request) { return of(request.mode).erase(request.stamp) != 0; }
    void erase_all_of(Incarnation who) {
        for (auto& stamps : stamps_)
            std::erase_if(stamps, [&](const Stamp& stamp) { return stamp.by == who; });
    }

    [[nodiscard]] bool empty() const { return of(Mode::exclusive).empty() && of(Mode::shared).empty(); }
    [[nodiscard]] bool contains(const LockRequest& request) const {
        return of(request.mode).contains(request.stamp);
    }

    [[nodiscard]] std::optional<Stamp> first_conflict(Mode with) const {
        std::optional<Stamp> first;
        for (const Mode mode : modes) {
            if (!conflict(mode, with) || of(mode).empty()) continue;
            if (!first || *of(mode).begin() < *first) first = *of(mode).begin();
        }
        return first;
    }
    [[nodiscard]] bool conflicts_with(const LockRequest& request) const {
        return first_conflict(request.mode).has_value();
    }
    [[nodiscard]] bool has_earlier_conflict(const LockRequest& request) const {
        const std::optional<Stamp> first = first_conflict(request.mode);
        return first && *first < request.stamp;
    }

    // Takes out, earliest first, the requests that are not `blocked`, and hands each to `use`. Whatever
    // blocks a request must also block the later ones of its mode.
    void take_unless(const std::string& lock, auto blocked, auto use) {
        for (const Mode mode : modes) {
            while (!of(mode).empty()) {
                const LockRequest request{lock, *of(mode).begin(), mode};
                if (blocked(request)) break;
                erase(request);
                use(request);
            }
        }
    }

    void for_each_later_conflict(const LockRequest& request, auto use) const {
        for (const Mode mode : modes) {
            if (!conflict(mode, request.mode)) continue;
            for (auto later = of(mode).upper_bound(request.stamp); later != of(mode).end(); ++later) {
                use(LockRequest{request.lock, *later, mode});
            }
        }
    }

    void for_each_conflict(Mode with, auto use) const { for_each_later_conflict({.mode = with}, use); }

    [[nodiscard]] bool any_conflict(const LockRequest& request, auto test) const {
        return std::ranges::any_of(modes, [&](Mode mode) {
            return conflict(mode, request.mode) && std::ranges::any_of(of(mode), test);
        });
    }

    void list(const std::string& lock, std::vector<LockRequest>& into) const {
        for (const Mode mode : modes) {
            for (const Stamp& stamp : of(mode)) into.push_back({lock, stamp, mode});
        }
    }

private:
    static constexpr std::array modes{Mode::exclusive, Mode::shared};

    std::set<Stamp>& of(Mode mode) { return stamps_.at(raw(mode)); }
    [[nodiscard]] const std::set<Stamp>& of(Mode mode) const { return stamps_.at(raw(mode)); }

    std::array<std::set<Stamp>, 2> stamps_;
};

}  // namespace raa::mutex
