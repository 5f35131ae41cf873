#include "node/core/services/history/history_service.hpp"

namespace raa {
namespace {

// A member that has just started has yet to answer a PING, and one that answers may have a slow disk.
constexpr Duration patience_with_absence = std::chrono::milliseconds{1500};
constexpr Duration patience_with_store = std::chrono::seconds{10};

}  // namespace

void HistoryService::on_call(OpenCall call, const call::History& asked) {
    const bool own = asked.member == config_.address;
    const std::optional<Member> member =
        own ? group_.self().member : group_.members().list().find(asked.member);
    if (!own && !group_.started()) return call.fail(call::Error::unavailable, "the group has yet to form");
    if (!own && !(member && group_.members().contains(*member)))
        return call.fail(call::Error::unavailable, "it is no member");

    const auto page = std::make_shared<std::optional<HistoryPage>>();
    Survey<HistoryReport> survey{.deadline = io_.now.steady + patience_with_store,
                                 .deadline_for_absent = io_.now.steady + patience_with_absence};
    survey.whom.insert(*member);
    survey.on_answer = [page](Member /*from*/, const HistoryReport& report) {
        *page = report.page;
        return true;
    };
    survey.on_end = [this, call, page, own, member] {
        if (*page) return call.reply(call::Holds{.page = std::move(**page)});
        call.fail(call::Error::unavailable, own || group_.detector().in_touch(*member)
                                                ? "its history could not be read in time"
                                                : "it is down or out of reach");
    };
    HistoryQuery query{asked.filter};
    query.filter.prefixes = call.prefixes();
    surveys_.begin(query, std::move(survey));
}

// A group that has just been founded may have replaced one that had other members.
void HistoryService::started(bool first) {
    if (!first) return;
    members_ = group_.members().ids().size();
    io_.out.members_left |= group_.formation().founded();
}

// Members leave one at a time, so each removal shortens the list.
void HistoryService::members_changed() {
    const std::size_t members = group_.members().ids().size();
    io_.out.members_left |= members < std::exchange(members_, members);
}

}  // namespace raa
