#include "node/core/services/withdrawals/withdrawal_service.hpp"

namespace raa {

void WithdrawalService::on_call(OpenCall call, const call::Withdraw& asked) {
    if (!group_.started()) return call.fail(call::Error::unavailable, "the group has yet to form");
    // Every member's counter will rise to this token, so a client must not be able to make one up.
    if (asked.token > group_.highest_ceiling())
        return call.fail(call::Error::unavailable, "this node knows of no token as high as that");
    if (asked.released && asked.released->size() > call::Withdraw::most_released)
        return call.fail(call::Error::invalid, "a withdrawal tells of at most 16 releases; give the latest");
    if (surveys_open_ >= 2 * call::Withdraw::rules().most_open)
        return call.fail(call::Error::limit, "too many withdrawals wait for a majority; try again later");

    const Withdrawal withdrawal{mutex::seal_of(asked.secret), asked.token};
    for (const call::Released& hold : asked.released.value_or(std::vector<call::Released>{})) {
        if (!has_read_release(hold, withdrawal.seal))
            record(hold, *core_.sessions.at(call.caller().client).who);
    }
    // If the requests are this node's, their FINISHED goes ahead, and the others need set nothing aside.
    locks_.withdraw(withdrawal.seal, withdrawal.token);
    group_.transport().flush(true);

    // The client is answered once a majority has heard, and the survey goes on for the other members.
    struct Progress {
        std::optional<OpenCall> call;
        SurveyId survey{};
        MemberSet heard;
    };
    const auto progress = std::make_shared<Progress>(Progress{call});
    Survey<WithdrawalReport> survey{.deadline = io_.now.steady + config_.settings.lease / 2};
    for (const Member member : group_.members().ids()) survey.whom.insert(member);
    survey.on_answer = [this, progress](Member from, const WithdrawalReport& /*empty*/) {
        progress->heard.insert(from);
        if (!progress->call || !group_.members().is_majority(progress->heard)) return true;
        std::exchange(progress->call, std::nullopt)->reply(call::Value{});
        if (surveys_open_ <= call::Withdraw::rules().most_open) return true;
        surveys_.cancel(progress->survey);
        --surveys_open_;
        return true;
    };
    survey.on_end = [this, progress] {
        --surveys_open_;
        if (progress->call)
            progress->call->fail(call::Error::unavailable, "no majority of the group answers");
    };
    ++surveys_open_;
    progress->survey = surveys_.begin(withdrawal, std::move(survey));
}

void WithdrawalService::on_question(Questioner from, const Withdrawal& withdrawal) {
    locks_.withdraw(withdrawal.seal, withdrawal.token);
    surveys_.answer(from, WithdrawalReport{});
}

bool WithdrawalService::has_read_release(const call::Released& hold, const Seal& seal) const {
    const RequestTable& table = locks_.requests();
    const auto is_that_hold = [&](RequestNumber it) { return table.all().at(it).token == hold.ticket.token; };
    return hold.ticket.claim.by == group_.self() && std::ranges::none_of(table.with_seal(seal), is_that_hold);
}

// For the history. The ticket shows that the hold was this client's, and in which mode.
void WithdrawalService::record(const call::Released& hold, const Requester& client) {
    for (const Mode mode : {Mode::exclusive, Mode::shared}) {
        if (!locks_.host().resilience().is_genuine(hold.ticket, {.lock = hold.lock, .mode = mode})) continue;
        Requester who = client;
        who.remarks = {.limit = hold.remarks.limit, .slot = hold.remarks.slot, .job = hold.remarks.job};
        if (hold.remarks.label) who.remarks.label = clip(*hold.remarks.label, limits::label_bytes);
        core_.journal.record(event::Released{hold.lock, mode, hold.ticket.token, hold.ticket.hold.by,
                                             std::make_shared<const Requester>(std::move(who)),
                                             std::min(hold.held, longest_hold), hold.outcome});
    }
}

}  // namespace raa
