#include "node/core/services/once/once_service.hpp"

#include <fmt/format.h>

namespace raa {

void OnceService::on_call(OpenCall call, const call::Record& asked) {
    if (!is_name(asked.record.name) || !is_name(asked.record.key))
        return call.fail(call::Error::invalid, "a name and a key are 1 to 255 bytes; choose another");
    Call& made =
        calls_.emplace(call.caller(), Call{call, {asked.record, asked.write, asked.period}}).first->second;
    call.if_given_up([this, &made] { drop(made); });
    call.time_out_at(asked.wait ? io_.now.steady + *asked.wait : never, [this, &made] {
        std::string text = fmt::format(
            "too few members could {} the record of {}; see in `raa status` that a majority is up, and has "
            "kept and can write its state",
            made.query.write ? "store" : "vouch for", quote(made.query.record->name));
        drop(made).fail(call::Error::unavailable, std::move(text));
    });
    if (group_.started()) begin_round(made);
}

OpenCall OnceService::drop(const Call& call) {
    surveys_.cancel(call.round);
    return calls_.extract(call.open.caller()).mapped().open;
}

void OnceService::started(bool first) {
    if (!first) return;
    replica_.load();
    for (auto& [caller, call] : calls_) begin_round(call);
}

void OnceService::members_changed() {
    replica_.members_changed();
    for (auto& [caller, call] : calls_) begin_round(call);
}

// A round counts only answers of one epoch, and only for one lease. After that, a member that has answered
// may have lost its disk and be copying the records from the others.
void OnceService::begin_round(Call& call) {
    surveys_.cancel(call.round);
    call.counted = call.have_it = {};
    call.round = surveys_.begin(
        call.query,
        {.whom = group_.members().voters(),
         .deadline = io_.now.steady + config_.settings.lease,
         .on_answer = [this, &call](Member from, const RecordReport& it) { return count(call, from, it); },
         .on_end = [this, &call] { begin_round(call); }});
}

// Returns false for an answer that cannot be counted, so that its member is asked again.
bool OnceService::count(Call& call, Member from, const RecordReport& report) {
    const bool counts = call.query.write || report.whole;
    if (call.query.write || !report.records.empty()) call.have_it.insert(from);
    if (counts) call.counted.insert(from);

    const bool recorded = group_.members().is_majority(call.have_it);
    if (!recorded && !call.query.write && !report.records.empty()) {
        // The record's writer did not reach a majority. We finish its write, so that whoever looks next finds
        // what we have found.
        call.query.record = report.records.front();
        call.query.write = true;
        begin_round(call);
    } else if (recorded || group_.members().is_majority(call.counted)) {
        drop(call).reply(call::Value{.value = recorded ? 1 : 0});
    }
    return counts;
}

}  // namespace raa
