#include "monitor/model/findings.hpp"

#include "common/protocol/lock_names.hpp"

namespace raa::monitor {

const event::Subject* subject_of(const Event& event) {
    return std::visit(
        [](const auto& what) -> const event::Subject* {
            if constexpr (requires { what.subject; }) return &what.subject;
            return nullptr;
        },
        event.what);
}

bool is_internal(const Event& event) {
    const event::Subject* subject = subject_of(event);
    return subject != nullptr && LockName{subject->lock}.internal();
}

bool is_detail(const Event& event) {
    return is<event::Send, event::Receive, event::Decide, event::Stored>(event) || is_internal(event);
}

const event::Reclaim* reclaim_of(const Event& event) {
    const auto* request = std::get_if<event::Request>(&event.what);
    return request != nullptr && request->reclaim ? &*request->reclaim : nullptr;
}

std::optional<std::uint64_t> seal_of(const Event& event) {
    if (const auto* request = std::get_if<event::Request>(&event.what)) return request->seal;
    const auto* enter = std::get_if<event::Enter>(&event.what);
    return enter != nullptr ? enter->seal : std::nullopt;
}

bool goes_inside(const Event& event) {
    const event::Reclaim* reclaim = reclaim_of(event);
    return reclaim != nullptr ? reclaim->resumed : is<event::Enter>(event);
}

HoldName hold_of(const Event& entry) {
    if (const event::Reclaim* reclaim = reclaim_of(entry))
        return {reclaim->grantor, reclaim->token, std::get<event::Request>(entry.what).subject.lock};
    const auto& enter = std::get<event::Enter>(entry.what);
    return {entry.by, enter.token, enter.subject.lock};
}

void Section::close_if_its_exit(const EventPtr& event) {
    if (exit || durable || !is<event::Exit>(*event) || event->by != by()) return;
    if (subject_of(*event)->request == subject().request) *this = {enter, event, event->seq};
}

const event::Subject& Section::subject() const {
    return *subject_of(*enter);
}

Token Section::token() const {
    const event::Reclaim* reclaim = reclaim_of(*enter);
    return reclaim != nullptr ? reclaim->token : std::get<event::Enter>(enter->what).token;
}

RequesterPtr client_of(const Event& asked) {
    const auto* request = std::get_if<event::Request>(&asked.what);
    return request != nullptr ? request->client : std::get<event::Park>(asked.what).client;
}

bool concerns(const Event& event, const std::optional<std::string>& lock) {
    if (!lock) return true;
    return std::visit(
        [&](const auto& what) {
            if constexpr (requires { what.subject; }) return LockName{what.subject.lock}.own == *lock;
            if constexpr (requires { what.lock; }) {
                const std::optional<std::string>& named = what.lock;
                return named && LockName{*named}.own == *lock;
            }
            return !requires {
                what.eventcount;
            };
        },
        event.what);
}

}  // namespace raa::monitor
