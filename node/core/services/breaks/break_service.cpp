#include "node/core/services/breaks/break_service.hpp"

#include <fmt/format.h>

#include "node/core/locks/stored_holds.hpp"

namespace raa {
namespace {

void answer(OpenCall call, const BreakOrder& order, BreakOutcome outcome) {
    if (outcome != BreakOutcome::denied)
        return call.reply(call::Value{.value = outcome == BreakOutcome::broken ? 1 : 0});
    call.fail(call::Error::denied,
              fmt::format("another user holds {}, and only {}", quote(order.lock),
                          order.remote ? "a key with the role admin may break that; use one"
                                       : "root and the node's user may break that; use sudo"));
}

}  // namespace

void BreakService::on_call(OpenCall call, const call::Break& asked) {
    const std::string reason = asked.reason.value_or("");
    if (!is_name(asked.lock) || reason.size() > limits::name_bytes)
        return call.fail(call::Error::invalid,
                         "a lock's name and a reason have at most 255 bytes; give less");

    const ClientSession& session = core_.sessions.at(call.caller().client);
    const BreakOrder order{asked.lock,
                           asked.token,
                           {session.who->user, session.who->host, reason},
                           session.origin.privileged,
                           session.who->remote,
                           session.origin.prefixes,
                           asked.grace.value_or(Duration::zero())};
    const auto outcome = std::make_shared<BreakOutcome>(BreakOutcome::not_held);
    Survey<BreakReport> survey{.deadline = io_.now.steady + config_.settings.lease / 2};
    for (const Member member : group_.members().ids()) {
        if (member == group_.self().member || group_.detector().in_touch(member)) survey.whom.insert(member);
    }
    survey.on_answer = [outcome](Member /*from*/, const BreakReport& report) {
        *outcome = std::max(*outcome, report.outcome);
        return true;
    };
    survey.on_end = [this, call, order, outcome, force = asked.force.value_or(false)] {
        const bool may_be_durable = *outcome == BreakOutcome::not_held && !config_.settings.ephemeral;
        may_be_durable&& call.is_wanted() ? break_durable(call, order, force) : answer(call, order, *outcome);
    };
    surveys_.begin(order, std::move(survey));
}

// The holder has no connection, so it cannot be told to stop. It may rely on the hold until its TTL.
void BreakService::break_durable(OpenCall call, const BreakOrder& order, bool force) {
    struct Found {
        BreakOutcome outcome{};
        bool endless{};
    };
    const auto found = std::make_shared<Found>();
    const auto ends = [order, force, found](DurableHold& hold) {
        if (hold.token != order.token) return false;
        found->outcome = order.covers(*hold.client) ? BreakOutcome::broken : BreakOutcome::denied;
        found->endless = !hold.ttl && !force;
        if (found->outcome == BreakOutcome::denied || found->endless) return false;
        if (!hold.broken || force) hold.broken = order.by;
        return force || hold.is_at_least();
    };
    const OperationId operation = remove_holds(
        registers_, core_.journal, order.lock, event::Reason::released, ends,
        [call, order, found](bool /*removed*/) {
            if (found->outcome == BreakOutcome::denied || !found->endless)
                return answer(call, order, found->outcome);
            call.fail(
                call::Error::invalid,
                fmt::format(
                    "the durable hold of {} has no TTL, so a break would never end it; make sure that its "
                    "owner has stopped, and add --force",
                    quote(order.lock)));
        });
    call.if_given_up([this, operation] { registers_.rounds.cancel(operation); });
    call.time_out_at(io_.now.steady + config_.settings.lease, [this, call, operation, lock = order.lock] {
        registers_.rounds.cancel(operation);
        call.fail(call::Error::unavailable, no_answer_about_register(lock));
    });
}

}  // namespace raa
