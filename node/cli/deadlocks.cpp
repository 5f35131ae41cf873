#include "node/cli/deadlocks.hpp"

#include "node/cli/client_commands.hpp"
#include "node/show/deadlock_search.hpp"

namespace raa::cli {

std::vector<Deadlock> deadlocks_in(const call::Status& status, bool whole, const Destination& node) {
    DeadlockSearch search{status.claims, whole};
    if (!search.wants_all_claims()) return {};
    try {
        for (Channel channel{node, "raa status"}; search.wants_all_claims();)
            search.see(expect<call::Status>(channel.call(call::Inspect{})).claims);
    } catch (const Failure&) {
        return {};  // the status in hand is still worth showing
    }
    return search.found();
}

void say_deadlock(const std::string& text) {
    static std::string said;
    if (std::exchange(said, text) == text) return;
    say(text + "; end one of these, and take locks in one order, or with --also or --reentrant");
}

}  // namespace raa::cli
