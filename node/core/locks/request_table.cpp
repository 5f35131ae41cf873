#include "node/core/locks/request_table.hpp"

#include <fmt/format.h>

#include "common/protocol/lock_names.hpp"
#include "common/text/text.hpp"

namespace raa {
namespace {

bool is_within(const ClientRequest& inner, const ClientRequest& outer) {
    const auto& within = inner.who->remarks.within;
    return within && std::ranges::count(*within, hold_id(outer.asked.lock, outer.token)) > 0;
}

}  // namespace

event::Request ClientRequest::request_event(bool resumed) const {
    event::Request made{subject(), who};
    if (ticket) made.reclaim = {ticket->hold.by, ticket->token, resumed};
    made.seal = seal_id();
    return made;
}

std::string ClientRequest::all_slots_taken() const {
    return fmt::format("all {} slots of {} are held or awaited", limit, quote(slots_of.front()));
}

ClientRequest& RequestTable::add(ClientRequest request, const Remarks& remarks) {
    const RequestNumber number = request.number = RequestNumber{++arrivals_};
    ClientSession& session = sessions_.at(request.caller.client);
    session.requests[request.caller.id] = number;
    request.who = session.who;
    request.lease = session.lease;
    count_ += 1 + request.slots_of.size();
    if (request.durable) by_owner_.emplace(std::pair{*request.durable->owner, request.asked.lock}, number);
    if (request.asked.seal) by_seal_.emplace(*request.asked.seal, number);
    if (session.origin.remote) {
        ++remote_;
        ++by_key_[session.who->user];
    }
    if (remarks != Remarks{}) {
        Requester who = *session.who;
        who.remarks = remarks;
        // The label, the given name and the command share one limit, so that a status still fits a message.
        const std::size_t room = limits::name_bytes - remarks.label.value_or("").size();
        if (remarks.given_as && remarks.given_as->size() > room / 2) who.remarks.given_as.reset();
        who.command = clip(who.command, room - who.remarks.given_as.value_or("").size());
        request.who = std::make_shared<const Requester>(std::move(who));
    }
    return requests_.emplace_hint(requests_.end(), number, std::move(request))->second;
}

ClientRequest& RequestTable::add_part(ClientRequest& whole, LockRequest asked) {
    const RequestNumber number = whole.parts.emplace_back(RequestNumber{++arrivals_});
    ClientRequest part{number, whole.caller, whole.who, std::move(asked)};
    part.arrived = whole.arrived;
    part.held_before = whole.held_before;
    part.lease = whole.lease;
    part.whole = whole.number;
    return requests_.emplace_hint(requests_.end(), number, std::move(part))->second;
}

void RequestTable::erase(const ClientRequest& request) {
    const auto erased = requests_.extract(request.number);  // `request` lasts as long as this
    if (request.whole) return;
    count_ -= 1 + request.slots_of.size();
    if (request.durable) {
        const auto [first, end] = by_owner_.equal_range({*request.durable->owner, request.asked.lock});
        by_owner_.erase(
            std::find_if(first, end, [&](const auto& it) { return it.second == request.number; }));
    }
    if (request.asked.seal) by_seal_.erase({*request.asked.seal, request.number});
    const Caller caller = request.caller;
    ClientSession& session = sessions_.at(caller.client);
    session.requests.erase(caller.id);
    if (session.origin.remote) {
        --remote_;
        if (--by_key_.at(session.who->user) == 0) by_key_.erase(session.who->user);
    }
    sessions_.prune(caller.client);
}

void RequestTable::show_slot(const ClientRequest& request) {
    if (request.slots_of.empty()) return;
    const auto show = [&](ClientRequest& it) {
        if (!request.takes_slot_of(it.asked.lock) || it.who->remarks.slot) return;
        Requester who = *it.who;
        who.remarks.slot = request.slot;
        it.who = std::make_shared<const Requester>(std::move(who));
    };
    show(at(request.number));
    if (request.slots_of == std::vector{request.asked.lock}) return;
    for (const RequestNumber other : of(request.caller.client)) {
        if (at(other).inside() && is_within(request, at(other))) show(at(other));
    }
}

std::size_t RequestTable::count_of_key(const std::string& name) const {
    const auto found = by_key_.find(name);
    return found == by_key_.end() ? 0 : found->second;
}

ClientRequest* RequestTable::find(Caller caller) {
    const std::map<std::uint64_t, RequestNumber>& numbers = sessions_.at(caller.client).requests;
    const auto found = numbers.find(caller.id);
    return found == numbers.end() ? nullptr : &at(found->second);
}

std::vector<RequestNumber> RequestTable::of(ClientId client) const {
    std::vector<RequestNumber> numbers;
    if (const ClientSession* session = sessions_.find(client)) {
        for (const auto& [id, number] : session->requests) numbers.push_back(number);
    }
    return numbers;
}

std::vector<RequestNumber> RequestTable::of_owner(const std::string& lock, const std::string& owner) const {
    std::vector<RequestNumber> numbers;
    for (auto [next, end] = by_owner_.equal_range({owner, lock}); next != end; ++next)
        numbers.push_back(next->second);
    return numbers;
}

std::vector<RequestNumber> RequestTable::with_seal(const Seal& seal) const {
    std::vector<RequestNumber> numbers;
    for (auto next = by_seal_.lower_bound({seal, {}}); next != by_seal_.end() && next->first == seal; ++next)
        numbers.push_back(next->second);
    return numbers;
}

std::set<RequestNumber> RequestTable::broken_with(const ClientRequest& hold) const {
    std::set<RequestNumber> parts{hold.number};
    const std::vector<RequestNumber> numbers = of(hold.caller.client);
    // A request names only the last few holds that it is within, so the rest are found through those.
    for (std::vector<const ClientRequest*> unvisited{&hold}; !unvisited.empty();) {
        const ClientRequest& part = *unvisited.back();
        unvisited.pop_back();
        for (const RequestNumber number : numbers) {
            const ClientRequest& other = requests_.at(number);
            const bool kept_with_it = other.entered && other.at_least > Duration::zero() &&
                                      (is_within(other, part) || is_within(part, other));
            if (kept_with_it && parts.insert(number).second) unvisited.push_back(&other);
        }
    }
    return parts;
}

std::vector<EventPtr> RequestTable::open_events() const {
    std::vector<EventPtr> events;
    for (const auto& [number, request] : requests_) {
        if (request.opened) events.push_back(request.opened);
        if (request.entered) events.push_back(request.entered);
    }
    return events;
}

}  // namespace raa
