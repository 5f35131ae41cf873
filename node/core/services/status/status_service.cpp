#include "node/core/services/status/status_service.hpp"

namespace raa {

void StatusService::on_call(OpenCall call, const call::Inspect& asked) {
    const StatusQuery filter{asked.lock, call.prefixes()};
    ++topics_[filter].calls;
    queue({call, filter, censuses_begun_});
}

void StatusService::queue(Call call) {
    const ClientId client = call.open.caller().client;
    tasks_.push(client, [this, queued = std::move(call)] { return serve(queued); });
}

void StatusService::on_question(Questioner from, const StatusQuery& query) {
    if (tasks_.size_of(from.member) >= call::Inspect::rules().most_open) return;
    if (!queued_questions_.insert(from).second) return;
    tasks_.push(from.member, [this, from, query] {
        queued_questions_.erase(from);
        StatusReport report = own_claims(locks_, query);
        report.lack = restart_check_.own_lack();
        surveys_.answer(from, std::move(report));
        return true;
    });
}

void StatusService::step() {
    if (!pacer_.rested(io_.now.steady)) return;
    while (!tasks_.empty()) {
        if (tasks_.pop().second()) return pacer_.begin_work(io_.now.steady);
    }
}

bool StatusService::serve(const Call& call) {
    Topic& topic = topics_.at(call.filter);
    const bool wanted = call.open.is_wanted();
    if (wanted && topic.latest_number <= call.last_stale) {
        topic.waiting.push_back(call);
        if (topic.waiting.size() > 1) return false;
        take_census(core_, call.filter, [this, &topic, number = ++censuses_begun_](Census census) {
            topic.latest = std::move(census);
            topic.latest_number = number;
            for (Call& waiting : std::exchange(topic.waiting, {})) queue(std::move(waiting));
        });
        return true;
    }
    call::Status status;
    if (wanted) {
        status = status_with(core_, topic.latest);
        status.restart_obstacles = restart_check_.obstacles(topic.latest.lacks);
    }
    call.open.reply(std::move(status));
    if (--topic.calls == 0) topics_.erase(call.filter);
    return wanted;
}

}  // namespace raa
