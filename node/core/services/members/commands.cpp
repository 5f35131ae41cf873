#include "node/core/services/members/commands.hpp"

#include <fmt/format.h>

#include "common/text/duration.hpp"
#include "node/core/membership/wording.hpp"

namespace raa {
namespace {

using namespace std::chrono_literals;

constexpr Duration time_to_call = 2min;  // for a new node, unless the command has a limit of its own
constexpr Duration time_to_connect = 5s;
constexpr Duration worth_saying = 200ms;

}  // namespace

void ChangeCommands::ask(OpenCall open, const call::Change& call) {
    if (std::optional<call::Failed> failed = obstacle(call)) return open.reply(std::move(*failed));
    const Instant now = io_.now.steady;
    const Epoch epoch = group_.members().epoch();
    commands_.push_back(
        {open, {call.add, call.remove, call.force.value_or(false)}, now, call.wait, epoch, epoch, now});
    open.if_given_up([this, open] { drop(open.caller()); });
    open.time_out_at(call.wait ? now + *call.wait : never, [this, open] {
        const Command late = drop(open.caller());
        open.fail(call::Error::busy,
                  fmt::format("not done after {} ({}); run it again, or the next change will finish or undo "
                              "what it has begun",
                              exactly(*late.wait), late.awaits.empty() ? late.said : late.awaits));
    });
    if (commands_.size() > 1) return say(commands_.back(), "waiting for an earlier change on this node");
    for (const Seat& seat : group_.members().list().seats) {
        const bool unfinished = seat.role == Role::joining || seat.role == Role::leaving;
        if (!unfinished || seat.address == call.add || seat.address == call.remove) continue;
        open.tell(call::Progress{.text = fmt::format("an earlier change has left {} {}; finishing that first",
                                                     seat.address.text(), name_of(seat.role))});
    }
}

std::optional<call::Failed> ChangeCommands::obstacle(const call::Change& call) const {
    const auto failed = [&](call::Error error, std::string text) {
        return call::Failed{call.id, error, std::move(text)};
    };
    const Algorithm algorithm = config_.settings.algorithm;
    const MemberList& list = group_.members().list();
    if (call.add == call.remove) {
        return failed(call::Error::invalid,
                      "a new host at a member's address needs no change; start it with --join, "
                      "and keep the old one down");
    }
    if (algorithm == Algorithm::maekawa || algorithm == Algorithm::central) {
        return failed(
            call::Error::invalid,
            fmt::format("under {} the founders fix who votes for whom, so the members cannot change; stop "
                        "them all, and start the new list with --new-group",
                        name_of(algorithm)));
    }
    if (!group_.started()) return failed(call::Error::unavailable, core_.readiness.summary());
    if (call.remove && !list.find(*call.remove) && !list.has_removed(*call.remove)) {
        return failed(call::Error::invalid, fmt::format("{} is no member; choose from {}",
                                                        call.remove->text(), listed(list.addresses())));
    }
    return std::nullopt;
}

ChangeCommands::Command ChangeCommands::drop(Caller caller) {
    const auto found =
        std::ranges::find(commands_, caller, [](const Command& it) { return it.open.caller(); });
    Command command = std::move(*found);
    commands_.erase(found);
    if (commands_.empty()) parts_.proposer.abandon();
    return command;
}

void ChangeCommands::step() {
    while (!commands_.empty() && pursue(commands_.front())) drop(commands_.front().open.caller());
}

Instant ChangeCommands::next_step() const {
    return commands_.empty() ? never : io_.now.steady + Timing{config_.settings.lease}.ack_delay();
}

bool ChangeCommands::pursue(Command& command) {
    const MemberList& list = group_.members().list();
    if (std::exchange(command.epoch, list.epoch) != list.epoch) command.epoch_since = io_.now.steady;
    if (parts_.adoption.storing()) {
        return await(command, fmt::format("waiting for {} to store the new list; if a disk is full or hangs, "
                                          "mend it or stop its node",
                                          labels(parts_.adoption.awaited())));
    }
    // Not at once, as a node that has just started has yet to be answered.
    if (!group_.detector().has_majority() && command.said.empty()) {
        if (io_.now.steady < command.arrived + Timing{config_.settings.lease}.suspicion()) return false;
        return fail(command,
                    core_.readiness.summary() +
                        ". A change needs a majority too; if that is lost for good, use --new-group");
    }
    if (!group_.ready()) return await(command, "waiting for this node to join, or to reach a majority again");
    if (std::optional<std::string> why = unfit_member(command.goal)) return fail(command, std::move(*why));

    const Situation now = situation(command);
    Step step = plan(command.goal, now);
    if (step.kind == Step::Kind::refuse) return fail(command, step.text);
    if (command.newcomer_failed && !list.find(*command.goal.add)) {
        return fail(
            command,
            fmt::format("{} called, but did not take part, and was not added; see its log, and that it "
                        "and the members reach each other both ways",
                        command.goal.add->text()));
    }
    if (step.kind == Step::Kind::await_applicant && !command.wait &&
        io_.now.steady > command.epoch_since + time_to_call) {
        return fail(
            command,
            fmt::format("gave up {}. Nothing was added; check the address, and run this again", step.text));
    }
    if (step.kind == Step::Kind::wait || step.kind == Step::Kind::await_applicant)
        return await(command, step.text);

    // Rule 24.
    if (const std::vector<Member> awaited = parts_.settling.awaited(); !awaited.empty()) {
        parts_.proposer.abandon();
        if (io_.now.steady > command.epoch_since + 3 * config_.settings.lease) {
            return await(command, fmt::format("still waiting for {}, which cannot write its state directory, "
                                              "or may have forgotten its state while another member is down; "
                                              "mend or stop it, start that member, or use --new-group",
                                              labels(awaited)));
        }
        return await(
            command,
            fmt::format("waiting for {} to settle on the new list, or to be dropped; that can take {}",
                        labels(awaited), approximately(with_margin(config_.settings.lease))));
    }
    if (step.kind == Step::Kind::done) {
        // A vote that an interrupted change has left would otherwise come to life after this command.
        if (list.epoch != command.began || !parts_.acceptor.heard_of_promise()) {
            command.open.reply(call::Value{.value = std::ssize(group_.members().ids())});
            return true;
        }
        step = {Step::Kind::propose, "looking for an interrupted change", successor(now)};
    }
    command.newcomer_failed = now.joining_overdue && command.goal.add && list.find(*command.goal.add) &&
                              !step.list.find(*command.goal.add);
    parts_.proposer.propose(step.list);
    if (const std::vector<Member> forgetful = parts_.proposer.forgetful(); !forgetful.empty()) {
        return await(
            command,
            fmt::format("waiting for every member, as {} may have forgotten an earlier change; if one "
                        "is lost for good, use --new-group",
                        labels(forgetful)));
    }
    say(command, step.text);
    return false;
}

std::optional<std::string> ChangeCommands::unfit_member(const Goal& goal) const {
    for (const Member member : group_.members().ids()) {
        if (!group_.detector().in_touch(member)) continue;
        if (group_.detector().disk_fault(member) && group_.members().address(member) != goal.remove) {
            return fmt::format(
                "{} cannot write its state directory, so a change could not finish; mend that, or "
                "remove that member first",
                group_.label(member));
        }
    }
    return std::nullopt;
}

Situation ChangeCommands::situation(const Command& command) const {
    Situation now{.members = group_.members(),
                  .leased = group_.members_in_view(),
                  .applicants = group_.formation().applicants(),
                  .drained = parts_.departure.drained(),
                  .handed_over = parts_.departure.handed_over(),
                  .joining_overdue =
                      io_.now.steady > command.epoch_since + 2 * config_.settings.lease + time_to_connect,
                  .random = group_.self().number};
    for (const Member member : group_.members().ids()) {
        if (group_.detector().up(member)) now.up.insert(member);
    }
    now.kept_only_by = [this](Member member) {
        std::vector<Belongings> all;
        for (const Service* service : core_.services) service->add_kept_only_by(member, all);
        return all;
    };
    return now;
}

void ChangeCommands::removed_by(const MemberList& list) {
    parts_.proposer.abandon();
    for (const Command& command : std::exchange(commands_, {})) {
        const Goal& goal = command.goal;
        if (goal.remove == config_.address && (!goal.add || list.find(*goal.add))) {
            command.open.reply(call::Value{.value = std::ssize(list.addresses())});
        } else {
            fail(command, "this node has been removed meanwhile; run the command on a member");
        }
    }
}

std::string ChangeCommands::labels(const std::vector<Member>& members) const {
    std::vector<std::string> names;
    names.reserve(members.size());
    for (const Member member : members) names.push_back(group_.label(member));
    return listed(names);
}

void ChangeCommands::say(Command& command, const std::string& text) {
    command.awaits.clear();
    if (std::exchange(command.said, text) != text) command.open.tell(call::Progress{.text = text});
}

bool ChangeCommands::await(Command& command, const std::string& text) {
    if (std::exchange(command.awaits, text) != text) command.awaits_since = io_.now.steady;
    if (io_.now.steady >= command.awaits_since + worth_saying) say(command, text);
    return false;
}

bool ChangeCommands::fail(const Command& command, std::string text) {
    command.open.fail(call::Error::unavailable, std::move(text));
    return true;
}

}  // namespace raa
