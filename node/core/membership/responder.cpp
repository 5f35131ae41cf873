#include "node/core/membership/responder.hpp"

namespace raa {
namespace {

// A witness stores this much more than it must, and writes again when half of that is used up. So it seldom
// syncs, and grants do not wait while it does.
constexpr std::int64_t write_ahead = std::int64_t{1} << 24U;

}  // namespace

std::optional<Pong> Responder::answer(const Ping& ping) {
    if (!witness_.hear(io_.now.steady, ping)) return std::nullopt;
    const std::int64_t needed = raw(std::max(ping.ceiling, ping.foreseen.value_or(Token{})));
    if (raw(storage_.draft().ceiling) < needed + write_ahead / 2)
        storage_.edit().ceiling = Token{needed + write_ahead};
    if (!storage_.covers(ping.ceiling)) unconfirmed_.insert_or_assign(ping.from.member, ping);
    return pong(ping);
}

std::vector<Pong> Responder::saved() {
    std::vector<Pong> pongs;
    std::erase_if(unconfirmed_, [&](const auto& entry) {
        const bool covered = storage_.covers(entry.second.ceiling);
        if (covered) pongs.push_back(pong(entry.second));
        return covered;
    });
    return pongs;
}

Pong Responder::pong(const Ping& ping) const {
    Pong made = witness_.answer(io_.now.steady, ping);
    made.stored = storage_.ceiling();
    made.disk_fault = storage_.fault();
    made.promised = storage_.draft().promise.has_value();
    made.forgetful = storage_.draft().forgetful.value_or(false);
    return made;
}

}  // namespace raa
