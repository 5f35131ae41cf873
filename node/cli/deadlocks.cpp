#include "node/cli/deadlocks.hpp"

#include "node/cli/client_commands.hpp"

namespace raa::cli {

std::vector<Deadlock> deadlocks_in(const call::Status& status, bool whole, const Destination& node) {
    const auto waits = [](const Claim& claim) { return !claim.token && claim.age >= shortest_deadlock; };
    if (whole ? find_deadlocks(status.claims).empty() : std::ranges::none_of(status.claims, waits)) return {};
    std::vector<Deadlock> found;
    try {
        Channel channel{node, "raa status"};
        const auto all_claims = [&] { return expect<call::Status>(channel.call(call::Inspect{})).claims; };
        const std::vector<Claim> earlier = whole ? status.claims : all_claims();
        if (find_deadlocks(earlier).empty()) return {};
        found = find_deadlocks(claims_in_both(earlier, all_claims()));
    } catch (const Failure&) {
        return {};  // the status in hand is still worth showing
    }
    if (whole) return found;
    std::erase_if(found, [&](const Deadlock& deadlock) {
        return std::ranges::none_of(deadlock.waits, [&](const Deadlock::Wait& wait) {
            return std::ranges::count(status.claims, wait.waiter.lock, &Claim::lock) > 0;
        });
    });
    return found;
}

void say_deadlock(const std::string& text) {
    static std::string said;
    if (std::exchange(said, text) == text) return;
    say(text + "; end one of these, and take locks in one order, or with --also or --reentrant");
}

}  // namespace raa::cli
