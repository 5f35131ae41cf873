#include "node/core/services/breaks/break_service.hpp"

#include <fmt/format.h>

namespace raa {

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
                           session.who->remote};
    const auto outcome = std::make_shared<BreakOutcome>(BreakOutcome::not_held);
    Survey<BreakReport> survey{.deadline = io_.now.steady + config_.settings.lease / 2};
    for (const Member member : group_.members().ids()) {
        if (member == group_.self().member || group_.detector().in_touch(member)) survey.whom.insert(member);
    }
    survey.on_answer = [outcome](Member /*from*/, const BreakReport& report) {
        *outcome = std::max(*outcome, report.outcome);
        return true;
    };
    survey.on_end = [call, order, outcome] {
        if (*outcome != BreakOutcome::denied)
            return call.reply(call::Value{.value = *outcome == BreakOutcome::broken ? 1 : 0});
        call.fail(call::Error::denied,
                  fmt::format("another user holds {}, and only {}", quote(order.lock),
                              order.remote ? "a key with the role admin may break that; use one"
                                           : "root and the node's user may break that; use sudo"));
    };
    surveys_.begin(order, std::move(survey));
}

}  // namespace raa
