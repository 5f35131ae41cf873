// A line of --log-format json. Scripts depend on these fields: add to them, and rename none.
#pragma once

#include "common/protocol/event.hpp"

namespace raa::server {

enum class Level : std::uint8_t { info, problem };
constexpr auto names(Level /*unused*/) {
    return name_list("info", "problem");
}

// `event` may be null. `node` is empty for an error that ends the process.
std::string json_line(WallTime time, std::string_view node, Level level, std::string_view message,
                      const Event* event = nullptr);

}  // namespace raa::server
