#include "node/core/locks/semaphores.hpp"

#include "common/protocol/lock_names.hpp"

namespace raa {

bool Semaphores::has_slot(const ClientRequest& request) const {
    return request.parts.size() == request.slots_of.size() &&
           std::ranges::all_of(request.parts, [&](RequestNumber part) {
               return table_.all().at(part).phase == ClientRequest::Phase::permitted;
           });
}

void Semaphores::want_slot(ClientRequest& request) {
    if (!callers_.emplace(request.asked.stamp, request.number).second) return;
    dealer_.add(request.asked.stamp, {request.slots_of, request.limit, request.slot, request.asked.trying});
    request.kept_out = !request.ticket;
    if (request.ticket) ask_for_slot(request);
}

bool Semaphores::react() {
    const std::optional<SlotDealer::Deal> deal = dealer_.take_deal();
    if (!deal) return false;
    ClientRequest& request = table_.at(callers_.at(deal->caller));
    request.slot = deal->slot;
    request.kept_out = false;
    if (deal->slot != 0) {
        ask_for_slot(request);
        return true;
    }
    waiters_.fail(request, deal->doubtful ? event::Reason::unavailable : event::Reason::busy,
                  request.all_slots_taken() +
                      (deal->doubtful ? ", some through a silent member; wait until that is dropped" : ""));
    return true;
}

void Semaphores::ask_for_slot(ClientRequest& request) {
    for (std::size_t i = 0; i < request.slots_of.size(); ++i) {
        ClientRequest& part = table_.add_part(request, {.lock = slot_of(request.slots_of[i], request.slot),
                                                        .trying = !request.ticket,
                                                        .durable = request.asked.durable,
                                                        .seal = request.asked.seal});
        if (request.ticket) part.asked.reclaims = part.ticket.emplace(request.slot_tickets.at(i)).hold;
        waiters_.ask(part);
    }
}

void Semaphores::part_permitted(const ClientRequest& part) {
    const ClientRequest& whole = table_.at(part.whole.value());
    if (has_slot(whole)) waiters_.hand_over_again(whole);
}

void Semaphores::part_failed(ClientRequest& part, event::Reason reason, std::string text) {
    ClientRequest& whole = table_.at(part.whole.value());
    whole.ticket ? waiters_.fail(whole, reason, std::move(text))
                 : miss(whole, reason == event::Reason::unavailable);
}

void Semaphores::miss(ClientRequest& request, bool silent) {
    withdraw_parts(request);
    request.kept_out = true;
    dealer_.miss(request.asked.stamp, silent);
}

void Semaphores::leave(ClientRequest& request) {
    if (request.slots_of.empty()) return;
    withdraw_parts(request);
    callers_.erase(request.asked.stamp);
    dealer_.remove(request.asked.stamp);
}

void Semaphores::withdraw_parts(ClientRequest& request) {
    for (const RequestNumber part : std::exchange(request.parts, {}))
        waiters_.withdraw(table_.at(part), event::Reason::busy);
    if (!request.ticket) request.slot = 0;
}

}  // namespace raa
