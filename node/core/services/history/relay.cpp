#include "node/core/services/history/relay.hpp"

namespace raa {
namespace {

constexpr Duration between_looks_at_member = std::chrono::milliseconds{100};
constexpr Duration between_history_queries = std::chrono::seconds{1};
// A member that has just started has yet to answer a PING, and one that answers may have a slow disk.
constexpr Duration patience_with_silence = std::chrono::milliseconds{1500};
constexpr Duration patience_with_store = std::chrono::seconds{10};

}  // namespace

void HistoryRelay::ask(ClientId client, const call::History& call) {
    if (calls_.size() >= limits::open_history_calls) {
        return io_.reply(client,
                         call::Failed{call.id, call::Error::limit,
                                      "too many history calls are under way on this node; try again"});
    }
    calls_.emplace(++last_number_, Call{{client, call.id}, call.member, call.filter, io_.now.steady});
    pursue(last_number_);
}

void HistoryRelay::step() {
    while (const std::optional<std::uint64_t> number = timers_.pop(io_.now.steady)) pursue(*number);
    if (group_.started()) notice_departures();
}

// Members leave one at a time, so each removal shortens the list. A group that has just been founded may have
// replaced one that had other members.
void HistoryRelay::notice_departures() {
    const std::size_t members = group_.members().ids().size();
    io_.out.members_left |= members_ ? members < *members_ : group_.formation().founded();
    members_ = members;
}

void HistoryRelay::pursue(std::uint64_t number) {
    Call& call = calls_.at(number);
    const Instant now = io_.now.steady;
    const bool own = call.member == config_.address;
    const std::optional<Member> member = group_.members().list().find(call.member);
    if (!own && !group_.started()) return fail(number, "the group has yet to form");
    if (!own && !(member && group_.members().contains(*member))) return fail(number, "it is no member");

    const bool answers = own || group_.detector().in_touch(*member);
    if (now - call.began >= (answers ? patience_with_store : patience_with_silence))
        return fail(number, answers ? "its history could not be read in time" : "it is down or out of reach");
    timers_.set(number, now + between_looks_at_member);
    if (!answers || now < call.ask_at) return;
    call.ask_at = now + between_history_queries;
    if (own) return io_.out.history_reads.push_back({std::nullopt, {number, call.filter}});
    group_.mailer().mail(*member, HistoryQuery{number, call.filter});
}

void HistoryRelay::receive(const Frame& frame) {
    if (const auto* query = std::get_if<HistoryQuery>(&frame.body)) {
        if (group_.members().contains(frame.sender)) io_.out.history_reads.push_back({frame.sender, *query});
    } else if (const auto* report = std::get_if<HistoryReport>(&frame.body)) {
        answer(report->number, report->page);
    }
}

void HistoryRelay::read(const Outbox::HistoryRead& asked, HistoryPage page) {
    if (!asked.by) return answer(asked.query.number, std::move(page));
    if (group_.members().contains(*asked.by))
        group_.mailer().mail(*asked.by, HistoryReport{asked.query.number, std::move(page)});
}

void HistoryRelay::answer(std::uint64_t number, HistoryPage page) {
    const auto call = calls_.extract(number);
    if (!call) return;
    timers_.cancel(number);
    const Caller caller = call.mapped().caller;
    io_.reply(caller.client, call::Holds{caller.id, std::move(page)});
}

void HistoryRelay::fail(std::uint64_t number, std::string why) {
    const Caller caller = calls_.extract(number).mapped().caller;
    io_.reply(caller.client, call::Failed{caller.id, call::Error::unavailable, std::move(why)});
}

}  // namespace raa
