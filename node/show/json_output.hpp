// What --json prints. Scripts depend on these fields: add to them, and rename none.
#pragma once

#include "common/protocol/client.hpp"
#include "common/protocol/deadlock.hpp"
#include "node/core/services/checkpoint/global_state.hpp"

namespace raa {

// Over HTTP a token is a string, since many languages read a JSON number as a double.
enum class TokenForm : std::uint8_t { number, text };

std::string to_json(const call::Status& status, const std::vector<Deadlock>& deadlocks,
                    TokenForm form = TokenForm::number);
std::string holders_to_json(const std::string& lock, const call::Status& status,
                            TokenForm form = TokenForm::number);
std::string members_to_json(const call::Status& status);
std::string to_json(const GlobalState& global);
std::string to_json(const std::string& lock, const call::Stored& hold);
std::string to_json(const JobHistory& job, bool latest_is_running);

}  // namespace raa
