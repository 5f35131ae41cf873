#include "node/core/locks/stored_holds.hpp"

#include <fmt/format.h>

namespace raa {

const DurableHold* hold_of_owner(const RegisterValue& value, const std::string& owner,
                                 const Requester& user) {
    const auto found = std::ranges::find_if(value.holds, [&](const DurableHold& it) {
        return it.owner == owner && is_same_user(*it.client, user);
    });
    return found == value.holds.end() ? nullptr : &*found;
}

OperationId remove_holds(Registers& registers, Journal& journal, const std::string& lock,
                         event::Reason reason, std::function<bool(DurableHold&)> ends,
                         std::function<void(bool removed)> done) {
    // A round that seemed to fail may have removed them, and the next then finds nothing to remove.
    const auto picked = std::make_shared<std::map<Token, DurableHold>>();
    return registers.rounds.change(
        register_of_lock(lock),
        [picked, ends = std::move(ends)](RegisterValue& value, Ballot /*round*/) {
            for (DurableHold& hold : std::exchange(value.holds, {})) {
                ends(hold) ? (*picked)[hold.token] = hold : value.holds.emplace_back(hold);
            }
        },
        [picked, &journal, lock, reason, done = std::move(done)](const RegisterValue& value) {
            for (const DurableHold& hold : value.holds) picked->erase(hold.token);
            for (const auto& [token, hold] : *picked)
                journal.record(event::Freed{lock, std::make_shared<const DurableHold>(hold), reason});
            if (done) done(!picked->empty());
        });
}

std::vector<Claim> durable_claims(const Replica& replica, const Group& group, WallTime now,
                                  const std::optional<std::string>& only) {
    std::vector<Claim> claims;
    const auto add = [&](const std::string& key, const RegisterValue& /*with old ages*/ = {}) {
        const Register current = replica.read(key);
        for (const DurableHold& hold : current.value.holds) {
            Claim& claim = claims.emplace_back(hold.as_claim(key.substr(1), now));
            if (!group.members().contains(claim.member)) claim.member = group.self().member;
        }
        return true;
    };
    only ? static_cast<void>(add(register_of_lock(*only))) : replica.for_each(register_of_lock({}), add);
    return claims;
}

std::string no_answer_about_register(std::string_view lock) {
    return fmt::format(
        "too few members answered about the durable holds of {}; see in `raa status` that a majority is up, "
        "and has kept and can write its state",
        quote(lock));
}

}  // namespace raa
