#include "node/cli/nesting.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <cstdlib>

#include "common/protocol/lock_names.hpp"
#include "node/cli/client_commands.hpp"
#include "node/cli/waiting.hpp"

namespace raa::cli {

std::vector<std::uint64_t> enclosing_holds(std::size_t most) {
    const char* variable = std::getenv("RAA_HELD");
    std::vector<std::uint64_t> holds;
    for (std::string_view rest = trim(variable != nullptr ? variable : ""); !rest.empty();) {
        std::uint64_t hold = 0;
        const auto [end, error] = std::from_chars(rest.begin(), rest.end(), hold);
        if (error != std::errc{}) break;
        holds.push_back(hold);
        rest = trim({end, rest.end()});
    }
    if (holds.size() > most) holds.erase(holds.begin(), holds.end() - static_cast<std::ptrdiff_t>(most));
    return holds;
}

std::string held_variable(const std::vector<std::uint64_t>& own) {
    std::vector<std::uint64_t> holds = enclosing_holds();
    holds.insert(holds.end(), own.begin(), own.end());
    return fmt::format("{}", fmt::join(holds, " "));
}

std::optional<Claim> enclosing_claim(Channel& channel, const std::string& lock) {
    const std::vector<std::uint64_t> holds = enclosing_holds();
    if (holds.empty()) return std::nullopt;
    // After a restart of the node, the hold is listed only once it has been reclaimed.
    for (bool again = true;; again = false) {
        const auto status = expect<call::Status>(channel.call(call::Inspect{.lock = lock}));
        for (const Claim& claim : status.claims) {
            if (claim.token && !claim.kept && std::ranges::count(holds, hold_id(lock, *claim.token)) != 0)
                return claim;
        }
        if (!again || status.joined.value_or(true)) return std::nullopt;
        await_joining(channel);
    }
}

}  // namespace raa::cli
