// Events as sentences, for a node's own output and the monitor's.
#pragma once

#include <functional>
#include <string>

#include "common/protocol/event.hpp"

namespace raa {

using NameOf = std::function<std::string(Member)>;

// Printable, and without its subject: "enters demo after waiting 0.3 ms (token 17)".
std::string tell(const Event& event, const NameOf& name_of_member);

// A message with what it is about: "REPLY for demo (request t=17)".
std::string tell(const event::Passage& message);

// Whose a durable hold is, and for how long: "owner 'web1', 29.5 s left".
std::string tell(const DurableHold& hold);

// Why `decider` treated a request so, with names for the algorithm's "this" and "it": "P1 holds demo".
std::string reason_for(const event::Decide& decision, Member decider, const NameOf& name_of_member);

}  // namespace raa
