#include "node/core/locks/admission.hpp"

#include <fmt/format.h>

#include "common/protocol/lock_names.hpp"
#include "common/text/text.hpp"

namespace raa {

std::optional<call::Failed> refusal_of(const ClientRequest& request, const Remarks& remarks,
                                       const ClientSession& session, const RequestTable& table,
                                       bool links_congested) {
    const auto failed = [&](call::Error error, std::string text) {
        return call::Failed{request.caller.id, error, std::move(text)};
    };
    if ((remarks.label && remarks.label->size() > limits::label_bytes) ||
        (remarks.within && remarks.within->size() > limits::enclosing_holds)) {
        return failed(
            call::Error::invalid,
            fmt::format(
                "a request has a label of at most {} bytes, and is within at most {} holds; give less",
                limits::label_bytes, limits::enclosing_holds));
    }
    if (!LockName{request.asked.lock}.valid())
        return failed(call::Error::invalid, "a lock's name is 1 to 255 bytes; choose another");
    const bool slots_fit =
        request.limit > 0 && request.limit <= limits::slots && request.slot <= request.limit &&
        request.slots_of.size() <= 2 && std::ranges::all_of(request.slots_of, is_name) &&
        std::ranges::adjacent_find(request.slots_of) == request.slots_of.end() &&
        (!request.ticket || (request.slot > 0 && request.slot_tickets.size() == request.slots_of.size()));
    if (!request.slots_of.empty() && !slots_fit) {
        return failed(
            call::Error::invalid,
            fmt::format("a semaphore has 1 to {} slots and one or two names, and a reclaim shows the slot "
                        "and its tickets; give those",
                        limits::slots));
    }
    if (request.ticket && !session.reclaims) {
        return failed(call::Error::invalid, "a hold can be reclaimed only where the welcome says `reclaims`");
    }
    if (session.requests.contains(request.caller.id)) {
        return failed(call::Error::invalid,
                      fmt::format("id {} is in use; give each call a new one", request.caller.id));
    }
    if (session.requests.size() >= limits::requests_per_client) {
        return failed(
            call::Error::limit,
            fmt::format("this client already holds or awaits {} locks, which is the limit; release some",
                        limits::requests_per_client));
    }
    if (session.origin.remote) {
        const std::string& key = session.who->user;
        const bool alone = table.count_of_key(key) >= limits::requests_per_key;
        if (alone || table.count_remote() >= limits::remote_requests) {
            return failed(
                call::Error::limit,
                fmt::format(
                    "{} already hold or await {} locks on this node, which is the limit; release some",
                    alone ? "the clients with the key " + quote(key) : "remote clients",
                    alone ? limits::requests_per_key : limits::remote_requests));
        }
    }
    if (table.count() + request.slots_of.size() >= limits::requests_per_node) {
        return failed(
            call::Error::limit,
            fmt::format(
                "this node's clients already hold or await {} locks, which is the limit; try again later",
                limits::requests_per_node));
    }
    if (links_congested) {
        return failed(call::Error::limit, fmt::format("{} messages wait for a silent member, which is the "
                                                      "limit; try again once it is back or dropped",
                                                      limits::link_backlog));
    }
    return std::nullopt;
}

}  // namespace raa
