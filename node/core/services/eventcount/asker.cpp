#include "node/core/services/eventcount/asker.hpp"

#include <fmt/format.h>

#include "common/text/text.hpp"

namespace raa {
namespace {

using namespace std::chrono_literals;

// How long a call that may not wait gives an owner that seems to be up, beside the round trips.
constexpr Duration answer_time = 1s;
constexpr Duration glance = 100ms;

std::optional<std::string> fault_in(const call::Count& call) {
    if (!is_name(call.name)) return "an eventcount's name is 1 to 255 bytes; choose another";
    if (call.operation == call::Operation::advance && !call.advance)
        return "an advance needs its 'advance' id";
    if (call.operation == call::Operation::await && !call.value) return "an await needs a 'value'";
    return std::nullopt;
}

}  // namespace

void EventcountAsker::ask(OpenCall open, const call::Count& call) {
    if (std::optional<std::string> fault = fault_in(call))
        return open.fail(call::Error::invalid, std::move(*fault));
    if (group_.transport().congested()) {
        return open.fail(call::Error::limit,
                         "this node is at its limit of messages for a silent member; try again later");
    }

    const std::uint64_t number = ++calls_made_;
    Call& made = calls_.emplace(number, Call{open, {CountVerb::read, call.name, number}}).first->second;
    open.if_given_up([this, &made] { finish(made, std::nullopt); });
    const bool at_once = call.wait == Duration::zero();
    if (call.operation == call::Operation::advance) {
        made.message.verb = CountVerb::advance;
        made.message.advance = call.advance;
        made.message.advance->began = call.advance->began.value_or(core_.io.now.wall);
        made.message.retry = call.retry;
    } else if (call.operation == call::Operation::await) {
        made.wanted = made.message.value = *call.value;
        made.any_value = made.wanted <= 0;
        if (!made.any_value && !at_once) made.message.verb = CountVerb::await;
    }
    dispatch(made);

    std::optional<Duration> wait = call.wait;
    if (made.any_value || at_once) {
        // To the owner, and from there to the others for the ownership record.
        const Duration round_trips =
            group_.started() ? 3 * group_.detector().round_trip(ownership_.owner(call.name)) : 0s;
        const Duration grace = made.any_value ? glance : answer_time + round_trips;
        wait = reachable(made) ? grace : 0s;
    }
    if (wait) open.time_out_at(core_.io.now.steady + *wait, [this, &made] { time_out(made); });
}

// Asks every incarnation of the owner, since the view cannot tell which is the live one.
void EventcountAsker::dispatch(Call& call) {
    if (!ownership_.complete()) return;
    if (call.message.verb == CountVerb::await && !call.opened) {
        call.opened = core_.journal.record(event::Await{call.message.call, call.message.name, call.wanted});
    }
    const Member owner = ownership_.owner(call.message.name);
    const auto offer = [&](Incarnation node) {
        if (node.member != owner || std::ranges::count(call.asked, node) != 0) return;
        call.asked.push_back(node);
        group_.transport().send(node, call.message);
        if (call.message.advance) call.message.retry = true;  // for the owner's next incarnation
    };
    offer(group_.self());
    for (const Incarnation peer : group_.view().peers()) offer(peer);
}

void EventcountAsker::receive(Incarnation from, const CountMessage& answer) {
    const auto found = calls_.find(answer.call);
    if (found == calls_.end()) return;
    Call& call = found->second;
    const std::string& name = call.message.name;
    if (answer.verb == CountVerb::lost) {
        report_loss(call);
    } else if (answer.verb == CountVerb::elsewhere) {
        redirect(call, from, {name, answer.share});
    } else if (answer.verb == CountVerb::full) {
        fail(call, call::Error::limit,
             fmt::format("the group already has {} eventcounts, which is the limit; use one of those",
                         limits::eventcounts));
    } else if (answer.verb == CountVerb::unsure) {
        fail(call, call::Error::limit,
             fmt::format("the advance of {} may or may not have counted: its answer was lost, and its owner "
                         "remembers only the last {} callers; read the value to find out",
                         quote(name), limits::eventcount_callers));
    } else if (answer.value < call.wanted) {
        fail(call, call::Error::busy,
             fmt::format("{} is at {}, below {}", quote(name), answer.value, call.wanted));
    } else {
        call.open.reply(call::Value{.value = answer.value});
        finish(call, answer.value);
    }
}

// `from` has dropped the call, because its ownership record names another member.
void EventcountAsker::redirect(Call& call, Incarnation from, const Ownership& theirs) {
    ownership_.learn(theirs);
    // The records differ if a majority forgot ours and the name was created anew, or if ours is from before
    // a removal that we missed. We cannot tell which, and in the first case the value would fall.
    if (ownership_.owner(theirs.name) == from.member && ownership_.owner(theirs) != from.member)
        return report_loss(call);
    std::erase(call.asked, from);
    dispatch(call);
}

void EventcountAsker::report_loss(Call& call) {
    fail(call, call::Error::value_lost,
         fmt::format("the value of {} is lost: its owner, {}, {}; use a new name", quote(call.message.name),
                     group_.label(ownership_.owner(call.message.name)),
                     group_.formation().agreement().settings.ephemeral
                         ? "has restarted, and only a group with a --state-dir keeps values through that"
                         : "has lost its state directory, or took over from a member that was removed "
                           "while down"));
}

bool EventcountAsker::reachable(const Call& call) const {
    return group_.ready() && std::ranges::any_of(call.asked, [&](Incarnation node) {
               return node == group_.self() ||
                      (group_.view().entries().contains(node) && !group_.detector().unresponsive(node));
           });
}

void EventcountAsker::time_out(Call& call) {
    if (call.any_value) {  // 0 is a lower bound of every value
        call.open.reply(call::Value{.value = 0});
        return finish(call, std::nullopt);
    }
    const std::string name = quote(call.message.name);
    if (call.message.verb == CountVerb::await && reachable(call)) {
        return fail(call, call::Error::busy, fmt::format("{} has not reached {} in time", name, call.wanted));
    }
    if (!group_.started()) return fail(call, call::Error::unavailable, core_.readiness.summary());
    const std::string silence = fmt::format(
        "no answer in time from {}, the owner of {}{}", group_.label(ownership_.owner(call.message.name)),
        name, call.message.verb == CountVerb::advance ? ", so the advance may or may not count" : "");
    fail(call, call::Error::unavailable,
         group_.ready() ? silence + "; see whether it is running"
                        : core_.readiness.summary() + "; hence " + silence);
}

void EventcountAsker::fail(Call& call, call::Error error, std::string text) {
    call.open.fail(error, std::move(text));
    finish(call, std::nullopt);
}

void EventcountAsker::finish(Call& call, std::optional<std::int64_t> value) {
    close_event(call, value);
    if (!value && call.message.verb == CountVerb::await) {
        call.message.verb = CountVerb::forget;
        for (const Incarnation node : call.asked) group_.transport().send(node, call.message);
    }
    const std::uint64_t number = call.message.call;
    calls_.erase(number);
}

void EventcountAsker::close_event(Call& call, std::optional<std::int64_t> value) {
    if (std::exchange(call.opened, {}))
        core_.journal.record(event::Awaited{call.message.call, call.message.name, value});
}

void EventcountAsker::view_grew() {
    for (auto& [number, call] : calls_) {
        std::erase_if(call.asked, [&](Incarnation node) {
            return node != group_.self() && !group_.view().entries().contains(node);
        });
        dispatch(call);
    }
}

void EventcountAsker::expired() {
    for (auto& [number, call] : calls_) {
        close_event(call, std::nullopt);
        call.asked.clear();
    }
}

std::vector<EventPtr> EventcountAsker::open_events() const {
    std::vector<EventPtr> events;
    for (const auto& [number, call] : calls_) {
        if (call.opened) events.push_back(call.opened);
    }
    return events;
}

}  // namespace raa
