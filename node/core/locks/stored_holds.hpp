// What the locks and the service of durable holds both do with a lock's register.
#pragma once

#include "node/core/registers/registers.hpp"

namespace raa {

inline std::string register_of_lock(std::string_view lock) {
    return register_key(RegisterKind::lock, lock);
}

// A key is not the user of the same name.
inline bool is_same_user(const Requester& one, const Requester& other) {
    return one.user == other.user && one.remote == other.remote;
}

// The hold that `user` has taken for `owner`, or null. Another user's owner of that name is somebody else.
const DurableHold* hold_of_owner(const RegisterValue& value, const std::string& owner, const Requester& user);

// Removes the holds that `ends` picks, which may also change the others. `done` is told if any is gone.
OperationId remove_holds(Registers& registers, Journal& journal, const std::string& lock,
                         event::Reason reason, std::function<bool(DurableHold&)> ends,
                         std::function<void(bool removed)> done = {});

// The durable holds in this member's copy, of one lock or of all, as they are shown.
std::vector<Claim> durable_claims(const Replica& replica, const Group& group, WallTime now,
                                  const std::optional<std::string>& only);

std::string no_answer_about_register(std::string_view lock);

}  // namespace raa
