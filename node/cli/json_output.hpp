// What --json prints. Scripts depend on these fields: add to them, and rename none.
#pragma once

#include "common/wire/client.hpp"

namespace raa::cli {

std::string to_json(const call::Status& status);

}  // namespace raa::cli
