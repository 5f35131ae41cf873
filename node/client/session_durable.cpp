// A Session's calls about durable holds. It keeps nothing of such a hold, but a call may need two steps.
#include <utility>

#include "node/client/session.hpp"

namespace raa {

void Session::on_stored(Instant now, CallId id, call::Stored stored) {
    Call& call = calls_.at(id);
    auto* asked = std::get_if<call::Durable>(&call.question);
    if (asked == nullptr) return;
    const Duration taken = now - call.asked_at;  // Rule 36: the span counts from when we asked.
    const bool acquires = asked->operation == call::DurableOperation::acquire;
    // A long wait in the queue has used the span up, although the TTL has only just begun.
    const bool has_waited = acquires && stored.span && taken > *stored.span / 8;
    if (has_waited) {
        *asked = {.operation = call::DurableOperation::renew, .lock = asked->lock, .wait = timing_.lease};
        call.until = now + timing_.lease;
        call.renews_grant = true;
    }
    // Rule 37: with no token, the node has only looked the hold up.
    if (has_waited || (!acquires && !asked->token)) {
        asked->token = stored.token;
        by_wire_id_.erase(call.wire_id);
        return send(now, id, call);
    }
    if (stored.span) stored.span = std::max(*stored.span - taken, Duration::zero());
    finish(id, std::move(stored));
}

void Session::on_value(CallId id, const call::Value& value) {
    if (!calls_.at(id).renews_grant) return finish(id, value);
    finish(id, call::Failed{.error = call::Error::unavailable,
                            .text = "the hold ended before its grant could be used; give it a longer TTL"});
}

}  // namespace raa
