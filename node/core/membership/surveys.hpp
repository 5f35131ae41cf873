// Asks some members one question, repeats it to those that have not answered, and collects the answers.
//
// A survey uses no link, so it moves no clock. Its question may arrive late or more than once, and must do no
// harm then. An answer counts only for the survey that asked for it, and only until that survey's deadline.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include "common/clock/timer_queue.hpp"
#include "node/core/membership/group.hpp"

namespace raa {

template <class Report>
struct Survey {
    MemberSet whom;  // it may include this member
    Instant deadline = never;
    // From this time on, it does not wait for members that are out of touch.
    Instant deadline_for_absent = never;
    std::function<bool(Member, const Report&)> on_answer;  // false to have that member asked again
    // Runs when everybody has answered, or at a deadline; but not if the survey is cancelled.
    std::function<void()> on_end = [] {};
};

class Surveys {
public:
    // Takes a question that this node has put to itself to the service that answers it.
    using AskSelf = std::function<void(const SurveyQuestion&)>;

    Surveys(Io& io, const NodeConfig& config, Group& group, AskSelf ask_self)
        : io_{io},
          group_{group},
          timing_{config.settings.lease},
          ask_self_{std::move(ask_self)},
          last_id_{config.seed} {}

    // Nothing is sent and no callback runs before the next `step`. Callbacks may begin and cancel surveys.
    template <class Query>
    SurveyId begin(Query query, Survey<typename Query::Report> survey) {
        const auto take = [on_answer = std::move(survey.on_answer)](Member from, const SurveyAnswer& answer) {
            const auto* report = std::get_if<typename Query::Report>(&answer.report);
            return report != nullptr && on_answer(from, *report);
        };
        return add(std::move(query), {survey.whom, survey.deadline, survey.deadline_for_absent, take,
                                      std::move(survey.on_end)});
    }
    void cancel(SurveyId id);  // it may have ended already

    // For the service that was asked. It may answer at once, later, or never.
    void answer(Questioner to, SurveyAnswer::Report report);
    void receive(Member from, const SurveyAnswer& answer);

    void step();
    [[nodiscard]] Instant next_step() const { return timers_.next(); }

private:
    // Its `whom` are the other members that have yet to answer.
    struct Running : Survey<SurveyAnswer> {
        SurveyQuestion question;
        bool awaits_self{};
        Duration pause{};  // before it asks again
    };

    SurveyId add(SurveyQuestion::Query query, Survey<SurveyAnswer> survey);
    void take(std::optional<Member> from, const SurveyAnswer& answer);
    void ask(Running& survey);
    bool end_if_over(Running& survey);

    Io& io_;
    Group& group_;
    Timing timing_;
    AskSelf ask_self_;
    SurveyId last_id_;  // Ids start at random, so that answers to an earlier process do not count.
    // The pointers are shared, so that a survey outlives a callback which cancels it.
    std::map<SurveyId, std::shared_ptr<Running>> running_;
    TimerQueue<SurveyId> timers_;
};

}  // namespace raa
