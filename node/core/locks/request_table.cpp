#include "node/core/locks/request_table.hpp"

#include "common/text/text.hpp"

namespace raa {

event::Request ClientRequest::request_event(bool resumed) const {
    event::Request made{subject(), who};
    if (ticket) made.reclaim = {ticket->hold.by, ticket->token, resumed};
    return made;
}

ClientRequest& RequestTable::add(ClientRequest request, const Remarks& remarks) {
    const RequestNumber number = request.number = RequestNumber{++arrivals_};
    ClientSession& session = sessions_.at(request.caller.client);
    session.requests[request.caller.id] = number;
    request.who = session.who;
    if (session.origin.remote) {
        ++remote_;
        ++by_key_[session.who->user];
    }
    if (remarks != Remarks{}) {
        Requester who = *session.who;
        who.remarks = remarks;
        // So that a status still fits a message.
        who.command = clip(who.command, limits::name_bytes - remarks.label.value_or("").size());
        request.who = std::make_shared<const Requester>(std::move(who));
    }
    return requests_.emplace_hint(requests_.end(), number, std::move(request))->second;
}

void RequestTable::erase(const ClientRequest& request) {
    const Caller caller = request.caller;
    requests_.erase(RequestNumber{request.number});
    ClientSession& session = sessions_.at(caller.client);
    session.requests.erase(caller.id);
    if (session.origin.remote) {
        --remote_;
        if (--by_key_.at(session.who->user) == 0) by_key_.erase(session.who->user);
    }
    sessions_.prune(caller.client);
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

std::vector<EventPtr> RequestTable::open_events() const {
    std::vector<EventPtr> events;
    for (const auto& [number, request] : requests_) {
        if (request.opened) events.push_back(request.opened);
        if (request.entered) events.push_back(request.entered);
    }
    return events;
}

}  // namespace raa
