// What `raa status` prints for a person.
#pragma once

#include "common/protocol/client.hpp"
#include "common/protocol/deadlock.hpp"

namespace raa::cli {

void print_status(const call::Status& status, const std::vector<Deadlock>& deadlocks);
void print_one_lock(const std::string& lock, const call::Status& status,
                    const std::vector<Deadlock>& deadlocks);
void print_members(const call::Status& status);

}  // namespace raa::cli
