#include "node/server/json_log.hpp"

#include <nlohmann/json.hpp>

#include "common/text/date.hpp"

namespace raa::server {

std::string json_line(WallTime time, std::string_view node, Level level, std::string_view message,
                      const Event* event) {
    using Json = nlohmann::ordered_json;
    Json line{{"time", utc_date(time)}, {"level", name_of(level)}, {"node", node}, {"message", message}};
    if (event != nullptr) {
        line["lamport"] = raw(event->lamport);
        std::visit(
            [&](const auto& it) {
                line["event"] = it.tag;
                if constexpr (requires { it.subject; }) line["lock"] = it.subject.lock;
                if constexpr (requires { it.token; }) line["token"] = raw(it.token);
            },
            event->what);
    }
    // ASCII only, so that no name can steer a terminal.
    return line.dump(-1, ' ', true, Json::error_handler_t::replace);
}

}  // namespace raa::server
