#include "monitor/model/findings.hpp"

namespace raa::monitor {

const event::Subject* subject_of(const Event& event) {
    return std::visit(
        [](const auto& what) -> const event::Subject* {
            if constexpr (requires { what.subject; }) return &what.subject;
            return nullptr;
        },
        event.what);
}

RequesterPtr client_of(const Event& asked) {
    const auto* request = std::get_if<event::Request>(&asked.what);
    return request != nullptr ? request->client : std::get<event::Park>(asked.what).client;
}

bool concerns(const Event& event, const std::optional<std::string>& lock) {
    if (!lock) return true;
    return std::visit(
        [&](const auto& what) {
            if constexpr (requires { what.subject; }) return what.subject.lock == *lock;
            if constexpr (requires { what.lock; }) return what.lock == *lock;
            return !requires {
                what.eventcount;
            };
        },
        event.what);
}

}  // namespace raa::monitor
