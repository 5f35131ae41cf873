#include "node/core/services/breaks/breaks.hpp"

#include <fmt/format.h>

namespace raa {

void Breaks::ask(ClientId client, const ClientSession& session, const call::Break& call) {
    const std::string reason = call.reason.value_or("");
    if (!is_name(call.lock) || reason.size() > limits::name_bytes) {
        return io_.reply(client,
                         call::Failed{call.id, call::Error::invalid,
                                      "a lock's name and a reason have at most 255 bytes; give less"});
    }
    if (open_.size() >= limits::open_status_calls)
        return io_.reply(client, call::Failed{call.id, call::Error::limit,
                                              "too many breaks are under way on this node; try again"});

    const BreakOrder order{++last_number_,
                           call.lock,
                           call.token,
                           {session.who->user, session.who->host, reason},
                           session.origin.privileged,
                           session.who->remote};
    Open& open =
        open_[order.number] = {{client, call.id}, order, io_.now.steady + timing_.lease / 2, {}, obey(order)};
    for (const Member member : group_.members().ids()) {
        if (member != group_.self().member && group_.detector().in_touch(member)) open.awaited.insert(member);
    }
    repeat_at_ = io_.now.steady;
}

void Breaks::receive(const Frame& frame) {
    if (const auto* order = std::get_if<BreakOrder>(&frame.body))
        group_.mailer().mail(frame.sender, BreakAnswer{order->number, obey(*order)});
    const auto* answer = std::get_if<BreakAnswer>(&frame.body);
    const auto found = answer != nullptr ? open_.find(answer->number) : open_.end();
    if (found == open_.end()) return;
    found->second.awaited.erase(frame.sender);
    found->second.outcome = std::max(found->second.outcome, answer->outcome);
}

BreakOutcome Breaks::obey(const BreakOrder& order) {
    std::erase_if(heard_, [&](const Heard& it) {
        return std::tie(it.order.lock, it.order.token, it.order.by.user, it.order.remote,
                        it.order.privileged) ==
               std::tie(order.lock, order.token, order.by.user, order.remote, order.privileged);
    });
    if (heard_.size() == limits::remembered_breaks) heard_.pop_front();
    heard_.push_back({order, io_.now.steady});
    return locks_.break_hold(order);
}

const BreakOrder* Breaks::order_against(const std::string& lock, Token token, const Requester& holder) const {
    const auto heard = std::ranges::find_if(heard_, [&](const Heard& it) {
        return it.order.lock == lock && it.order.token == token && it.order.covers(holder);
    });
    return heard == heard_.end() ? nullptr : &heard->order;
}

bool Breaks::refuses(ClientId client, const ClientSession& session, const call::Reclaim& call) {
    const bool broken = order_against(call.lock, call.ticket.token, *session.who) != nullptr;
    if (broken) io_.reply(client, call::Failed{call.id, call::Error::busy, "the hold has been broken"});
    return broken;
}

void Breaks::hold_resumed(const ClientSession& session, std::uint64_t id) {
    if (!session.requests.contains(id)) return;
    const ClientRequest& request = locks_.requests().all().at(session.requests.at(id));
    if (!request.entered || request.broken) return;
    if (const BreakOrder* order = order_against(request.asked.lock, request.token, *request.who))
        locks_.break_hold(*order);
}

void Breaks::step() {
    while (!heard_.empty() && io_.now.steady - heard_.front().at > 2 * timing_.lease) heard_.pop_front();
    std::erase_if(open_, [&](const auto& entry) {
        const Open& open = entry.second;
        const bool over = open.awaited.empty() || io_.now.steady >= open.until;
        if (over) answer(open);
        return over;
    });
    if (open_.empty() || io_.now.steady < repeat_at_) return;
    repeat_at_ = io_.now.steady + timing_.retransmission();
    for (const auto& [number, open] : open_) {
        for (const Member member : open.awaited) group_.mailer().mail(member, open.order);
    }
}

void Breaks::answer(const Open& open) {
    const auto [client, id] = open.caller;
    if (open.outcome != BreakOutcome::denied)
        return io_.reply(client, call::Value{id, open.outcome == BreakOutcome::broken ? 1 : 0});
    io_.reply(client, call::Failed{id, call::Error::denied,
                                   fmt::format("another user holds {}, and only {}", quote(open.order.lock),
                                               open.order.remote
                                                   ? "a key with the role admin may break that; use one"
                                                   : "root and the node's user may break that; use sudo")});
}

}  // namespace raa
