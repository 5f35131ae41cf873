#include "node/core/membership/surveys.hpp"

namespace raa {

SurveyId Surveys::add(SurveyQuestion::Query query, Survey<SurveyAnswer> survey) {
    const SurveyId id = ++last_id_;
    const Member self = group_.self().member;
    const bool awaits_self = survey.whom.contains(self);
    survey.whom.erase(self);
    running_[id] = std::make_shared<Running>(
        Running{std::move(survey), {id, std::move(query)}, awaits_self, timing_.retransmission()});
    timers_.set(id, io_.now.steady);
    return id;
}

void Surveys::cancel(SurveyId id) {
    running_.erase(id);
    timers_.cancel(id);
}

void Surveys::step() {
    while (const std::optional<SurveyId> id = timers_.pop(io_.now.steady)) {
        const std::shared_ptr<Running> survey = running_.at(*id);
        if (!end_if_over(*survey)) ask(*survey);
    }
}

// The pause doubles up to a limit, so that a member that is only slow is not buried in repeats.
void Surveys::ask(Running& survey) {
    Duration round_trip{};
    for (const Member member : group_.members().ids()) {
        if (!survey.whom.contains(member) || !group_.detector().in_touch(member)) continue;
        group_.mailer().mail(member, survey.question);
        round_trip = std::max(round_trip, group_.detector().round_trip(member));
    }
    const Instant now = io_.now.steady;
    timers_.set(survey.question.survey,
                std::min({now + round_trip + survey.pause, survey.deadline,
                          now < survey.deadline_for_absent ? survey.deadline_for_absent : never}));
    survey.pause = std::min(2 * survey.pause, 4 * timing_.retransmission());
    if (survey.awaits_self) ask_self_(survey.question);
}

void Surveys::answer(Questioner to, SurveyAnswer::Report report) {
    SurveyAnswer answer{to.survey, std::move(report)};
    if (!to.member) return take(std::nullopt, answer);
    if (group_.members().contains(*to.member)) group_.mailer().mail(*to.member, std::move(answer));
}

void Surveys::receive(Member from, const SurveyAnswer& answer) {
    take(from, answer);
}

// `from` is empty for this node's own answer.
void Surveys::take(std::optional<Member> from, const SurveyAnswer& answer) {
    const auto found = running_.find(answer.survey);
    if (found == running_.end()) return;
    const std::shared_ptr<Running> survey = found->second;
    const bool awaited = from ? survey->whom.contains(*from) : survey->awaits_self;
    if (!awaited || io_.now.steady >= survey->deadline) return;
    if (!survey->on_answer(from.value_or(group_.self().member), answer)) return;
    if (from) survey->whom.erase(*from);
    survey->awaits_self &= from.has_value();
    if (running_.contains(answer.survey)) end_if_over(*survey);
}

bool Surveys::end_if_over(Running& survey) {
    const Instant now = io_.now.steady;
    const auto awaited = [&](Member member) {
        return survey.whom.contains(member) &&
               (now < survey.deadline_for_absent || group_.detector().in_touch(member));
    };
    if (now < survey.deadline && (survey.awaits_self || std::ranges::any_of(group_.members().ids(), awaited)))
        return false;
    cancel(survey.question.survey);
    survey.on_end();
    return true;
}

}  // namespace raa
