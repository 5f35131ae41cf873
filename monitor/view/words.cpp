#include "monitor/view/words.hpp"

#include <fmt/format.h>

#include "common/protocol/lock_names.hpp"
#include "common/text/date.hpp"
#include "common/text/duration.hpp"
#include "common/text/text.hpp"
#include "monitor/model/overlap_detector.hpp"

namespace raa::monitor {
namespace {

std::string name_of(const Section& section, const Group& group) {
    if (section.durable && !section.durable->is_at_least()) return "owner " + quote(section.durable->owner);
    return group.printable_name(section.by().member);
}

std::string tell(const Section& section, const Group& group) {
    if (section.durable) {
        return fmt::format("{} granted token {} at {}: {}", group.printable_name(section.by().member),
                           raw(section.token()), clock_text(section.enter->time), tell(*section.durable));
    }
    const std::string end =
        section.exit ? fmt::format("to {} (#{})", clock_text(section.exit->time), section.exit->seq)
                     : "with no exit yet";
    return fmt::format("{} {} {} (#{}) {}{}", name_of(section, group),
                       section.resumed() ? "reclaimed, from" : "from", clock_text(section.enter->time),
                       section.enter->seq, end, section.subject().mode == Mode::shared ? ", shared" : "");
}

}  // namespace

std::string clock_text(WallTime time) {
    if (time == WallTime{}) return "--:--:--.---";
    const std::string date = local_date(time);
    return date.substr(date.find(' ') + 1);
}

std::string counted(std::uint64_t count, std::string_view one, std::string_view many) {
    return fmt::format("{} {}", count, count == 1 ? one : many);
}

std::string headline(const Summary& summary) {
    if (summary.overlaps > 0) return "OVERLAP";
    if (summary.token_faults > 0) return "TOKEN ORDER BROKEN";
    return summary.complete() ? "NO OVERLAP" : "INCOMPLETE";
}

std::string totals(const Summary& summary) {
    std::string text = counted(summary.entries, "entry", "entries");
    if (summary.overlaps > 0) text += ", " + counted(summary.overlaps, "overlap", "overlaps");
    if (summary.token_faults > 0) text += ", " + counted(summary.token_faults, "token fault", "token faults");
    if (summary.unproved > 0) text += fmt::format(", {} unproved", summary.unproved);
    text += fmt::format(", {} missed", summary.missed);
    if (summary.lost > 0) text += fmt::format(", {} lost", summary.lost);
    return text;
}

std::string_view label_of(const Alarm& alarm) {
    return alarm.fault == Fault::token ? "TOKEN ORDER BROKEN" : "OVERLAP";
}

std::string tell(const Alarm& alarm, const Group& group) {
    const std::string lock = printable_lock(alarm.first.subject().lock);
    const std::string first = name_of(alarm.first, group);
    if (alarm.fault == Fault::zombie) {
        return fmt::format("{} still held {} after {} had dropped it", first, lock,
                           group.printable_name(alarm.drop->by.member));
    }
    const std::string second = name_of(*alarm.second, group);
    if (alarm.fault == Fault::token)
        return fmt::format("the token of {} did not rise from {} to {}", lock, first, second);
    return fmt::format("{} and {} both held {}", first, second, lock);
}

std::vector<std::string> evidence(const Alarm& alarm, const Group& group) {
    std::vector<std::string> lines{tell(alarm.first, group)};
    if (alarm.second) lines.push_back(tell(*alarm.second, group));
    switch (alarm.fault) {
    case Fault::overlap:
        if (alarm.first.durable) {
            lines.emplace_back("a durable hold lasts until it has left the lock's register");
            break;
        }
        if (alarm.first.resumed() || alarm.second->resumed()) {
            lines.emplace_back("a reclaimed hold lasts from its first entry to its last exit");
            break;
        }
        lines.emplace_back(plain_to_see(alarm)
                               ? "neither's exit happened before the other's entry"
                               : "apart by the clocks, but no message orders them: that was luck");
        break;
    case Fault::zombie:
        lines.push_back(fmt::format("{} dropped it at {} (#{})", group.printable_name(alarm.drop->by.member),
                                    clock_text(alarm.drop->time), alarm.drop->seq));
        break;
    case Fault::token:
        lines.push_back(
            fmt::format("token {} was followed by {}", raw(alarm.first.token()), raw(alarm.second->token())));
        break;
    }
    return lines;
}

std::string tell(const Gap& gap) {
    const std::string events = fmt::format("{} from #{}", counted(gap.size(), "event", "events"), gap.first);
    return gap.why == Absence::lost ? fmt::format("died before it published {}", events)
                                    : fmt::format("MISSED {}: the verdict is incomplete", events);
}

std::string tell(const Change& change) {
    const std::string size = "the group has " + counted(change.size, "member", "members");
    switch (change.role) {
    case Role::joining:
        return "is being added";
    case Role::leaving:
        return "is being removed";
    case Role::removed:
        return (change.was ? "is removed; " : "was added and removed; ") + size;
    case Role::voter:
        break;
    }
    return (change.was == Role::leaving ? "stays; " : "is added; ") + size;
}

std::string tell(const Doubt& doubt, const Group& group) {
    const std::string entry =
        fmt::format("not proved: {} entered {} (#{})", name_of(doubt.section, group),
                    printable_lock(doubt.section.subject().lock), doubt.section.enter->seq);
    switch (doubt.what) {
    case Unknown::order:
        return entry + ", and another holder may have been alive";
    case Unknown::forgotten:
        return entry + ", and an earlier hold is too old to compare";
    case Unknown::tokens:
        break;
    }
    return entry + ", and its token seems to have fallen";
}

std::string_view tell(BlindSpot spot) {
    switch (spot) {
    case BlindSpot::never_formed:
        return "not watched: the group never formed";
    case BlindSpot::locked_out:
        return "not watched: nodes refused the monitor; give it their --secret-file";
    case BlindSpot::found_late:
        return "not watched: a member was reached too late to fetch what it had done";
    case BlindSpot::behind:
        return "not checked yet: a member is out of reach, so all below is out of date";
    case BlindSpot::cut_short:
        return "not watched: the recording stops before the end of the run";
    case BlindSpot::lost_contact:
        break;
    }
    return "not watched: most members fell silent, and may have run on unseen";
}

std::string tell(const Waiting& waiting, const Group& group) {
    const event::Subject& subject = *subject_of(*waiting.asked);
    const std::string client = tell(*client_of(*waiting.asked));
    return fmt::format("still waiting: {} for {}{}, {} so far{}",
                       group.printable_name(waiting.asked->by.member), printable_lock(subject.lock),
                       subject.mode == Mode::shared ? " (shared)" : "", approximately(waiting.waited),
                       client.empty() ? "" : " (" + client + ")");
}

std::string tell(const Picture::Obstacle& obstacle, const Group& group) {
    using Kind = Picture::Obstacle::Kind;
    const std::string who = group.printable_name(obstacle.who);
    switch (obstacle.kind) {
    case Kind::holder:
        return fmt::format("behind holder {}", who);
    case Kind::durable_hold:
        return "behind a durable hold";
    case Kind::kept:
        return "for an --at-least to end";
    case Kind::silent_holder:
        return fmt::format("behind silent holder {}", who);
    case Kind::earlier_request:
        return fmt::format("behind request of {}", who);
    case Kind::silent_request:
        return fmt::format("behind silent request t={} of {}", raw(obstacle.stamp), who);
    case Kind::old_claim:
        return fmt::format("for an old claim of {} to expire", who);
    case Kind::drain:
        return "its node is drained";
    case Kind::leaving:
        return "its node is being removed";
    case Kind::silent_member:
        return fmt::format("for silent member {}", who);
    case Kind::slot:
        return "for a slot";
    case Kind::majority:
        return "for a majority";
    case Kind::joining:
        return "for its node to join";
    case Kind::replies:
        break;
    }
    return "for replies";
}

std::string tell(const Deadlock::Wait& wait, const Group& group) {
    const Claim& claim = wait.waiter;
    return printable(fmt::format("{} pid {} {}waits for {}{}", group.name(claim.member), claim.client->pid,
                                 wait.holds ? "holds " + *wait.holds + ", " : "", claim.lock,
                                 wait.holds ? "" : ", and is ahead"));
}

std::string tell(const Requester& client) {
    if (client.pid == 0 && client.command.empty()) return "";
    return printable(fmt::format("{}: {}", client.process(), client.command));
}

}  // namespace raa::monitor
