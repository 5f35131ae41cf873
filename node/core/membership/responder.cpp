#include "node/core/membership/responder.hpp"

namespace raa {
namespace {

// A witness stores this much more than it must, and writes again when half of that is used up. So it seldom
// syncs, and grants do not wait while it does.
constexpr std::int64_t write_ahead = std::int64_t{1} << 24U;

}  // namespace

void Responder::answer(const Ping& ping) {
    if (!witness_.hear(io_.now.steady, ping)) return;
    const std::int64_t needed = raw(std::max(ping.ceiling, ping.foreseen.value_or(Token{})));
    const bool raises = raw(storage_.draft().ceiling) < needed + write_ahead / 2;
    if (raises) storage_.edit().ceiling = Token{needed + write_ahead};
    const bool covered = storage_.covers(ping.ceiling);
    // One action serves all the PINGs that wait for the same write, so a full disk does not pile them up.
    if (raises || (!covered && unconfirmed_.empty()))
        storage_.when_stored(this, [this] { confirm_ceilings(); });
    if (!covered) unconfirmed_.insert_or_assign(ping.from.member, ping);
    send_(pong(ping));
}

void Responder::confirm_ceilings() {
    std::erase_if(unconfirmed_, [&](const auto& entry) {
        const bool covered = storage_.covers(entry.second.ceiling);
        if (covered) send_(pong(entry.second));
        return covered;
    });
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
