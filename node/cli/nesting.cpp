#include "node/cli/nesting.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <sstream>

#include "common/protocol/lock_names.hpp"
#include "node/cli/client_commands.hpp"
#include "node/cli/waiting.hpp"

namespace raa::cli {

namespace {

constexpr std::size_t most_inherited = 64;

using Inherited = std::vector<std::pair<std::uint64_t, Token>>;

Inherited inherited_holds(std::size_t most) {
    const char* variable = std::getenv("RAA_HELD");
    std::istringstream words{variable != nullptr ? variable : ""};
    Inherited holds;
    std::uint64_t id = 0;
    std::int64_t token = 0;
    for (char colon = 0; words >> id >> colon >> token;) holds.emplace_back(id, Token{token});
    if (holds.size() > most) holds.erase(holds.begin(), holds.end() - static_cast<std::ptrdiff_t>(most));
    return holds;
}

}  // namespace

std::vector<std::uint64_t> enclosing_holds() {
    std::vector<std::uint64_t> ids;
    for (const auto& [id, token] : inherited_holds(limits::enclosing_holds)) ids.push_back(id);
    return ids;
}

std::string held_variable(const notice::Held& own) {
    Inherited holds = inherited_holds(most_inherited);
    for (const std::uint64_t id : own.holds) holds.emplace_back(id, own.token);
    std::string text;
    for (const auto& [id, token] : holds)
        text += fmt::format("{}{}:{}", text.empty() ? "" : " ", id, raw(token));
    return text;
}

std::optional<Claim> enclosing_claim(Channel& channel, const std::string& lock) {
    const Inherited holds = inherited_holds(most_inherited);
    if (holds.empty()) return std::nullopt;
    // After a restart of the node, the hold is listed only once it has been reclaimed.
    for (bool again = true;; again = false) {
        const auto status = expect<call::Status>(channel.call(call::Inspect{.lock = lock}));
        for (Claim claim : status.claims) {
            if (!claim.token || claim.kept) continue;
            const auto hold =
                std::ranges::find(holds, hold_id(lock, *claim.token), &Inherited::value_type::first);
            if (hold == holds.end()) continue;
            claim.token = hold->second;
            return claim;
        }
        if (!again || status.joined) return std::nullopt;
        await_joining(channel);
    }
}

}  // namespace raa::cli
