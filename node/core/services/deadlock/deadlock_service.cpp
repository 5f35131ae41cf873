#include "node/core/services/deadlock/deadlock_service.hpp"

namespace raa {
namespace {

constexpr Duration longest_census_pause = std::chrono::seconds{4};
constexpr Duration second_look = std::chrono::milliseconds{100};

// What a waiter is told of the deadlock that `text` describes.
std::string text_for(const Prefixes& prefixes, const Deadlock& deadlock, const std::string& text) {
    const bool all_own = std::ranges::all_of(deadlock.waits, [&](const Deadlock::Wait& wait) {
        return covers(prefixes, wait.waiter.lock) && (!wait.holds || covers(prefixes, *wait.holds));
    });
    return all_own ? text
                   : "deadlock: it includes locks outside this key's prefixes, which `raa status` on a "
                     "member shows";
}

}  // namespace

void DeadlockService::requested(const ClientRequest& request) {
    if (request.ticket || !request.who->remarks.within) return;
    pause_ = shortest_deadlock;
    look_within(shortest_deadlock);
}

// It does not look at once, because two nodes that prompt each other would then never rest.
void DeadlockService::on_mail(Member /*from*/, const DeadlockPrompt& /*prompt*/) {
    prompted_ = true;
    look_within(shortest_deadlock);
}

void DeadlockService::step() {
    if (io_.now.steady < next_step()) return;
    due_ = never;
    const auto& requests = locks_.requests().all();
    std::erase_if(told_, [&](RequestNumber number) { return !requests.contains(number); });
    Instant nested_since = never;
    for (const auto& [number, request] : requests) {
        if (!request.inside() && request.who->remarks.within)
            nested_since = std::min(nested_since, request.arrived);
    }
    if (nested_since != never) {
        look_within(pause_);
        pause_ = std::min(2 * pause_, longest_census_pause);
    }
    const bool wanted = std::exchange(prompted_, false) || !suspected_.empty() ||
                        nested_since <= io_.now.steady - shortest_deadlock;
    if (!wanted || !group_.started()) return;
    counting_ = true;
    take_census(core_, {}, [this](const Census& census) { examine(census.claims); });
}

void DeadlockService::examine(const std::vector<Claim>& claims) {
    counting_ = false;
    if (!suspected_.empty())
        return announce(find_deadlocks(claims_in_both(std::exchange(suspected_, {}), claims)));
    if (find_deadlocks(claims).empty()) return;
    suspected_ = claims;
    look_within(second_look);
}

void DeadlockService::announce(const std::vector<Deadlock>& deadlocks) {
    const Member self = group_.self().member;
    const auto name = [&](Member member) {
        const Members& members = group_.members();
        return members.contains(member) ? group_.formation().name_at(members.address(member)) : "?";
    };
    std::multimap<std::uint32_t, const ClientRequest*> untold;  // by pid
    for (const auto& [number, request] : locks_.requests().all()) {
        if (!request.inside() && !told_.contains(number)) untold.emplace(request.who->pid, &request);
    }
    std::set<Member> to_prompt;
    for (const Deadlock& deadlock : deadlocks) {
        const std::string text = tell(deadlock, name);
        const std::size_t told_before = told_.size();
        for (const auto& [waiter, holds] : deadlock.waits) {
            for (auto [entry, end] = untold.equal_range(waiter.client->pid); entry != end; ++entry) {
                const ClientRequest& request = *entry->second;
                if (!same_waiter(waiter, {request.asked.lock, request.asked.mode, self, request.who}))
                    continue;
                const ClientSession& session = core_.sessions.at(request.caller.client);
                if (!told_.insert(request.number).second || !session.deadlocks) continue;
                io_.reply(
                    request.caller.client,
                    call::Progress{request.caller.id, text_for(session.origin.prefixes, deadlock, text)});
            }
        }
        const bool news = told_.size() > told_before;
        if (news) io_.problem(text);
        // A nested waiter's node would look by itself, only later. Any other needs a prompt that is not lost.
        for (const auto& [waiter, holds] : deadlock.waits) {
            if (waiter.member != self && (news || !holds)) to_prompt.insert(waiter.member);
        }
    }
    for (const Member member : to_prompt) {
        if (group_.members().contains(member)) group_.mailer().mail(member, DeadlockPrompt{});
    }
}

}  // namespace raa
