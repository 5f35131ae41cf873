#include "node/core/services/checkpoint/global_state.hpp"

#include <fmt/format.h>

#include <utility>

#include "common/text/text.hpp"
#include "node/core/base/claims.hpp"
#include "node/core/base/members.hpp"

namespace raa {
namespace {

// Two nodes may not have met yet, and have then exchanged nothing.
LinkCounts link_to(const LocalState& state, Incarnation peer) {
    const auto found = std::ranges::find(state.links, peer, &LinkCounts::peer);
    return found == state.links.end() ? LinkCounts{peer} : *found;
}

// One state for each member, with null for any that is missing.
std::vector<const LocalState*> seat(const std::vector<LocalState>& states, const Members& members,
                                    GlobalState& global) {
    const Agreement& agreement = states.front().agreement;
    std::vector<const LocalState*> seats(members.ids().size());
    for (const LocalState& state : states) {
        const std::string name = printable(state.name);
        if (state.agreement != agreement || state.list != states.front().list) {
            global.problems.push_back(
                fmt::format("{} is of another group than {}", name, printable(states.front().name)));
        } else if (state.at != global.at) {
            global.problems.push_back(
                fmt::format("{} is of logical time {}, not {}", name, raw(state.at), raw(global.at)));
        } else if (std::exchange(seats[raw(members.place(state.by.member))], &state) != nullptr) {
            global.problems.push_back(fmt::format("{} is given twice", name));
        } else if (state.lamport >= state.at) {
            global.problems.push_back(fmt::format("{} took its state at {}, too late for {}", name,
                                                  raw(state.lamport), raw(state.at)));
        }
    }
    for (std::size_t member = 0; member < seats.size(); ++member) {
        global.names.push_back(seats[member] != nullptr ? seats[member]->name
                                                        : members.address(members.ids()[member]).text());
        if (seats[member] == nullptr)
            global.problems.push_back(fmt::format("the state of {} is missing", global.names.back()));
    }
    return seats;
}

void check_link(const LocalState& from, const LocalState& to, GlobalState& global) {
    const std::string sender = printable(from.name);
    const std::string receiver = printable(to.name);
    const std::uint64_t sent = link_to(from, to.by).sent;
    const std::uint64_t received = link_to(to, from.by).received;
    if (received > sent) {
        global.problems.push_back(fmt::format("{} had received {} messages from {}, which had sent only {}",
                                              receiver, received, sender, sent));
    } else if (to.vector.at(from.by) > from.vector.at(from.by)) {
        global.problems.push_back(fmt::format("{} knew of event {} of {}, which had only {}", receiver,
                                              to.vector.at(from.by), sender, from.vector.at(from.by)));
    } else if (sent > received) {
        global.in_flight.push_back({from.by.member, to.by.member, sent - received});
    }
}

// Holders of one lock are neighbours, so a conflict among them shows in some adjacent pair.
void check_holders(GlobalState& global, Algorithm algorithm) {
    std::vector<Claim> claims = global.claims;
    // Rule 40: the others may rightly have passed over a withdrawn hold that its own node still has.
    if (algorithm == Algorithm::ricart_agrawala)
        std::erase_if(claims, [](const Claim& it) { return it.seal.has_value(); });
    for (std::size_t i = 1; i < claims.size(); ++i) {
        const Claim& one = claims[i - 1];
        const Claim& other = claims[i];
        if (one.lock != other.lock || !one.token || !other.token || !conflict(one.mode, other.mode)) continue;
        if (algorithm == Algorithm::ricart_agrawala && one.token == other.token)
            continue;  // one hold, which is being reclaimed at another member
        global.problems.push_back(fmt::format("{} and {} both hold {}",
                                              printable(global.names[raw(one.member)]),
                                              printable(global.names[raw(other.member)]), quote(one.lock)));
    }
}

}  // namespace

GlobalState assemble(const std::vector<LocalState>& states) {
    GlobalState global{.at = states.front().at};
    const Members members{states.front().members()};
    std::vector<const LocalState*> present = seat(states, members, global);
    std::erase(present, nullptr);
    for (const LocalState* state : present) {
        for (const Claim& claim : state->claims)
            global.claims.emplace_back(claim).member = members.place(state->by.member);
        global.eventcounts.insert(global.eventcounts.end(), state->eventcounts.begin(),
                                  state->eventcounts.end());
        for (const LocalState* other : present) {
            if (other != state) check_link(*state, *other, global);
        }
    }
    for (GlobalState::InFlight& link : global.in_flight)
        link = {members.place(link.from), members.place(link.to), link.messages};
    sort_claims(global.claims);
    std::ranges::sort(global.eventcounts, {}, &EventcountValue::name);
    check_holders(global, states.front().agreement.settings.algorithm);
    return global;
}

}  // namespace raa
