// What `raa status` prints for a person.
#pragma once

#include "common/protocol/client.hpp"

namespace raa::cli {

void print_status(const call::Status& status);
void print_members(const call::Status& status);

}  // namespace raa::cli
