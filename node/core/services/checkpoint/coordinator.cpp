#include "node/core/services/checkpoint/coordinator.hpp"

#include <fmt/format.h>

namespace raa {
namespace {

// How far ahead of the clock T is chosen. The first lead gives a quiet group a round number. If a busy group
// passes that T too soon, each further attempt has ten times the lead.
constexpr std::uint64_t first_lead = 100;
constexpr std::uint64_t longest_lead = 1'000'000'000;

}  // namespace

void CheckpointCoordinator::take(OpenCall caller, const call::Checkpoint& call) {
    if (call.at && raw(*call.at) > limits::checkpoint_time) {
        return caller.fail(call::Error::invalid,
                           fmt::format("logical time {} is above the limit of {}; give a lower one",
                                       raw(*call.at), limits::checkpoint_time));
    }
    if (call.at && attempts_.contains(*call.at)) {
        return caller.fail(call::Error::limit, "a checkpoint at that time is under way; wait for it to end");
    }
    if (call.at) return announce(*call.at, caller, std::nullopt);
    announce(choose_time(first_lead), caller, first_lead);
}

// T is later than every T that we chose before, so that a late answer is never taken for a new attempt's.
LamportTime CheckpointCoordinator::choose_time(std::uint64_t lead) {
    const std::uint64_t from = raw(std::max(clock_.time(), last_chosen_));
    // Two coordinators that collide would otherwise collide again.
    const std::uint64_t offset = lead == first_lead ? 0 : raw(group_.self().member);
    last_chosen_ = LamportTime{(from / lead + 2) * lead + offset};
    while (attempts_.contains(last_chosen_)) last_chosen_ = next(last_chosen_);
    return last_chosen_;
}

std::optional<std::string> CheckpointCoordinator::obstacle() const {
    if (!group_.ready()) return core_.readiness.summary();
    for (const Incarnation peer : group_.view().peers()) {
        if (!group_.members().contains(peer.member))
            return fmt::format("{} has just been removed, and its lease has yet to end; try again",
                               group_.label(peer.member));
    }
    for (const Member member : group_.members().ids()) {
        const auto others = std::ranges::count(group_.view().peers(), member, &Incarnation::member);
        if (others != (member == group_.self().member ? 0 : 1) || !group_.detector().up(member)) {
            return fmt::format(
                "a checkpoint needs every member, and {} is down or rejoining; try again when it is up",
                group_.label(member));
        }
    }
    return std::nullopt;
}

void CheckpointCoordinator::announce(LamportTime at, OpenCall caller, std::optional<std::uint64_t> lead) {
    if (std::optional<std::string> why = obstacle())
        return caller.fail(call::Error::unavailable, std::move(*why));
    const std::vector<Incarnation>& peers = group_.view().peers();
    Attempt& attempt =
        attempts_.emplace(at, Attempt{caller, lead, {peers.begin(), peers.end()}}).first->second;
    attempt.participants.insert(group_.self());
    tell_all(attempt, CutVerb::announce, at);
}

void CheckpointCoordinator::tell_all(Attempt& attempt, CutVerb verb, LamportTime at) {
    attempt.awaited = attempt.participants;
    for (const Incarnation node : attempt.participants) group_.transport().send(node, CutMessage{verb, at});
}

void CheckpointCoordinator::receive(Incarnation from, const CutMessage& message) {
    const LamportTime at = message.at;
    const auto found = attempts_.find(at);
    if (found == attempts_.end()) return;
    Attempt& attempt = found->second;

    if (message.verb == CutVerb::passed) return on_passed(from, at);
    if (message.verb == CutVerb::unwritten) {
        return abandon(at).caller.fail(
            call::Error::unavailable,
            fmt::format("the checkpoint failed at {}; its log says why", group_.label(from.member)));
    }
    if (message.verb != attempt.expected) return;
    attempt.awaited.erase(from);
    if (!attempt.awaited.empty()) return;

    if (message.verb == CutVerb::agreed) {
        own_.take_up_to(at);  // this moves our clock to T, and our TAKE then carries the others there
        attempt.expected = CutVerb::taken;
        tell_all(attempt, CutVerb::take, at);
    } else if (message.verb == CutVerb::taken) {
        attempt.expected = CutVerb::written;
        tell_all(attempt, CutVerb::write, at);
    } else {
        attempt.caller.reply(call::Value{.value = static_cast<std::int64_t>(raw(at))});
        attempts_.erase(found);
    }
}

void CheckpointCoordinator::on_passed(Incarnation from, LamportTime at) {
    const Attempt attempt = abandon(at);
    if (attempt.lead && *attempt.lead < longest_lead) {
        return announce(choose_time(*attempt.lead * 10), attempt.caller, *attempt.lead * 10);
    }
    attempt.caller.fail(
        attempt.lead ? call::Error::unavailable : call::Error::invalid,
        fmt::format(
            "logical time {} has passed at {}, and the clock here reads {}; give a later time, or none",
            raw(at), group_.label(from.member), raw(clock_.time())));
}

CheckpointCoordinator::Attempt CheckpointCoordinator::abandon(LamportTime at) {
    Attempt attempt = std::move(attempts_.extract(at).mapped());
    tell_all(attempt, CutVerb::abandon, at);
    return attempt;
}

void CheckpointCoordinator::peer_left(Incarnation peer) {
    for (auto entry = attempts_.begin(); entry != attempts_.end();) {
        const auto& [at, attempt] = *entry++;
        if (!attempt.participants.contains(peer)) continue;
        abandon(at).caller.fail(
            call::Error::unavailable,
            fmt::format("{} left during the checkpoint; try again when it is up", group_.label(peer.member)));
    }
}

void CheckpointCoordinator::members_changed() {
    while (!attempts_.empty()) {
        abandon(attempts_.begin()->first)
            .caller.fail(call::Error::unavailable, "the members changed during the checkpoint; try again");
    }
}

void CheckpointCoordinator::expired() {
    for (const auto& [at, attempt] : std::exchange(attempts_, {})) {
        attempt.caller.fail(call::Error::unavailable,
                            "the node lost its lease during the checkpoint; try again");
    }
}

}  // namespace raa
