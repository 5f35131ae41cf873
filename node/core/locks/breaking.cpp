// How a node obeys `raa break`.
#include <fmt/format.h>

#include "node/core/locks/locks.hpp"

namespace raa {

BreakOutcome Locks::break_hold(const BreakOrder& order) {
    return obey(break_orders_.remember(io_.now.steady, order));
}

BreakOutcome Locks::obey(const BreakOrders::Heard& heard) {
    const BreakOrder& order = heard.order;
    BreakOutcome outcome = BreakOutcome::not_held;
    std::set<RequestNumber> broken;
    for (const auto& [number, request] : table_.all()) {
        if (!request.entered || request.token != order.token || request.asked.lock != order.lock) continue;
        const bool allowed = order.covers(*request.who);
        outcome = std::max(outcome, allowed ? BreakOutcome::broken : BreakOutcome::denied);
        if (allowed) broken.merge(table_.broken_with(request));
    }
    const Breaker by{clip(order.by.user, limits::name_bytes), clip(order.by.host, limits::name_bytes),
                     clip(order.by.reason, limits::name_bytes)};
    for (const RequestNumber number : broken) {
        ClientRequest& part = table_.at(number);
        if (covers(order.prefixes, part.asked.lock)) take_back(part, by, heard.due);
    }
    return outcome;
}

// Its client is asked to stop, and the hold is renewed until `due`.
void Locks::take_back(ClientRequest& request, const Breaker& by, Instant due) {
    if (request.last_deadline != never || due >= request.recall_at) return;
    if (!request.broken) {
        request.broken = by;
        clearance_.take_out(request.stored_grant(), request.who);
        io_.info(fmt::format("the hold of {} with token {} was {}", quote(request.asked.lock),
                             raw(request.token), tell(by)));
    }
    if (due <= io_.now.steady) return recall(request);
    request.recall_at = due;
    next_expiry_ = std::min(next_expiry_, due);
    io_.reply(request.caller.client,
              call::Revoked{request.caller.id, tell(*request.broken), due - io_.now.steady});
}

// The broken hold lasts until its client has left, or has passed the deadline that it was last told.
void Locks::recall(ClientRequest& request) {
    request.recall_at = never;
    request.last_deadline = sessions_.at(request.caller.client).deadline;
    io_.reply(request.caller.client, call::Revoked{request.caller.id, tell(*request.broken)});
}

}  // namespace raa
