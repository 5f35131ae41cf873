#include "monitor/view/explanation.hpp"

#include <fmt/format.h>

#include <utility>

#include "common/protocol/lock_names.hpp"
#include "common/text/text.hpp"
#include "monitor/view/lines.hpp"
#include "monitor/view/words.hpp"

namespace raa::monitor {
namespace {

constexpr std::size_t exits_remembered = 8'192;

std::string kind_of(const Chains::Hop& hop) {
    return printable(std::get<event::Send>(hop.send->what).kind);
}

std::string own_vote_goes(const std::string& voter, const std::string& asker) {
    return fmt::format(
        "{0} takes back the vote that it gave itself, as the request of {1} comes first, and sends VOTE to "
        "{1}",
        voter, asker);
}

}  // namespace

void Explanation::on_group(const Group& group) {
    end_multicast();
    const Group earlier = std::exchange(group_, group);
    for (const Change& change : changes_between(earlier, group))
        say(change.time, fmt::format("{} {}", group.printable_name(change.member), tell(change)));
    *out_ += watching_text(earlier, group);
}

void Explanation::on_event(const EventPtr& event) {
    time_ = event->time;
    chains_.note(event);  // a message about any lock can order two events
    if (!concerns(*event, only_lock_)) return;
    const std::optional<std::string> remark = replies_.note(*event);
    const std::string deed = holds_.narrate(event, group_);
    if (is_routine(*event)) return;
    if (const auto* send = std::get_if<event::Send>(&event->what)) return add_to_multicast(event, *send);
    end_multicast();

    const std::string who = name(event->by);
    const auto* decide = std::get_if<event::Decide>(&event->what);
    if (const auto* receive = std::get_if<event::Receive>(&event->what)) {
        say(time_, fmt::format("{} receives {} from {}{}", who, raa::tell(*receive), name(receive->peer),
                               remark ? ", and so has " + *remark : ""));
    } else if (decide != nullptr && decide->stamp.by != event->by) {
        say(time_, remark ? own_vote_goes(who, name(decide->stamp.by)) : decision(*event, *decide));
    } else {
        say(time_, fmt::format("{} {}", who, deed));
    }
    if (is<event::Enter>(*event)) tell_order(*event);
    if (const auto* exit = std::get_if<event::Exit>(&event->what)) {
        if (last_exits_.size() == exits_remembered) last_exits_.clear();
        last_exits_[exit->subject.lock] = event;
        if (exit->reason == event::Reason::stored) last_exits_.erase(exit->subject.lock);  // its hold goes on
    }
}

// A decision stands for both the REQUEST that came and the answer that goes.
bool Explanation::is_routine(const Event& event) const {
    const auto housekeeping = [&](const event::Passage& it) {
        return !everything_ && (says(it, Verb::finished) || it.kind == PeerHello::tag);
    };
    if (const auto* send = std::get_if<event::Send>(&event.what))
        return housekeeping(*send) || says(*send, Verb::reply, Verb::vote);
    if (const auto* receive = std::get_if<event::Receive>(&event.what))
        return housekeeping(*receive) || says(*receive, Verb::request, Verb::reclaim);
    return !everything_ && is<event::Add, event::Stored>(event);
}

void Explanation::add_to_multicast(const EventPtr& event, const event::Send& send) {
    std::string message = raa::tell(send);
    if (multicast_ && (multicast_->first->by != event->by || multicast_->message != message)) end_multicast();
    if (!multicast_) multicast_ = Multicast{event, std::move(message)};
    multicast_->to.push_back(name(send.peer));
}

void Explanation::end_multicast() {
    const std::optional<Multicast> sent = std::exchange(multicast_, std::nullopt);
    if (!sent) return;
    say(sent->first->time,
        fmt::format("{} sends {} to {}", name(sent->first->by), sent->message, listed(sent->to)));
}

std::string Explanation::decision(const Event& event, const event::Decide& decide) const {
    const std::string reason = reason_for(holds_.as_seen(event.by, decide), event.by.member, group_.names());
    return fmt::format("{}, so {} {} {} to {}", reason, name(event.by),
                       decide.deferred ? "defers its" : "sends", group_.uses_votes() ? "VOTE" : "REPLY",
                       name(decide.stamp.by));
}

void Explanation::tell_order(const Event& entry) {
    const event::Subject& subject = *subject_of(entry);
    const auto last = last_exits_.find(subject.lock);
    if (last == last_exits_.end() || !conflict(subject.mode, subject_of(*last->second)->mode)) return;
    std::string chain;
    for (const Chains::Hop& hop : chains_.between(*last->second, entry)) {
        chain += fmt::format("{} sent {} to {}", chain.empty() ? "" : ", which then", kind_of(hop),
                             name(hop.receive->by));
    }
    if (!chain.empty())
        add(fmt::format("The last exit happened before that: {} left, and{}", name(last->second->by), chain));
}

void Explanation::on_alarm(const Alarm& alarm) {
    end_multicast();
    say(time_, fmt::format("{}: {}", label_of(alarm), tell(alarm, group_)));
    if (alarm.fault != Fault::overlap || alarm.first.durable || alarm.first.resumed() ||
        alarm.second->resumed() || alarm.first.by() == alarm.second->by()) {
        for (const std::string& line : evidence(alarm, group_)) add(line);
    } else if (alarm.first.enter->time <= alarm.second->enter->time) {
        tell_missing_chain(alarm.first, *alarm.second);
    } else {
        tell_missing_chain(*alarm.second, alarm.first);
    }
}

// Either order would do. The one that the physical clocks suggest is told.
void Explanation::tell_missing_chain(const Section& earlier, const Section& later) {
    const std::string one = name(earlier.by());
    const std::string other = name(later.by());
    const std::string exit = earlier.exit ? fmt::format("#{}", earlier.exit->seq) : "yet to come";
    add(fmt::format(
        "Missing: a chain of messages from the exit of {} ({}) to the entry of {} (#{}). None leads the "
        "other way either",
        one, exit, other, later.enter->seq));

    const std::uint64_t known = later.enter->vector.at(earlier.by());
    const std::optional<Chains::Hop> last = chains_.last_from(earlier.by(), *later.enter);
    add(fmt::format("{} entered at its event #{}. {} knew of {}{}", one, earlier.enter->seq, other,
                    known == 0 ? "none of its events" : fmt::format("its events up to #{}", known),
                    last ? fmt::format(", and had last received {} from it", kind_of(*last)) : ""));
    add(usual_chain(one, other));
}

std::string Explanation::usual_chain(const std::string& leaver, const std::string& enterer) const {
    const Algorithm algorithm = group_.settings.algorithm;
    if (group_.uses_votes()) {
        return fmt::format(
            "Under {}, the chain is the RELEASE of {} to a voter of both, and then that voter's VOTE to {}",
            name_of(algorithm), leaver, enterer);
    }
    if (algorithm == Algorithm::lamport)
        return fmt::format("Under lamport, the chain is the RELEASE that {} sends to {} on leaving", leaver,
                           enterer);
    return fmt::format(
        "{}Under ricart-agrawala, the chain is the REPLY of {} to {}, which {} defers until it has left",
        algorithm == Algorithm::none ? "With -a none, nobody asks. " : "", leaver, enterer, leaver);
}

void Explanation::on_gap(const Gap& gap) {
    end_multicast();
    holds_.note(gap);
    if (gap.why != Absence::early) say(time_, fmt::format("{} {}", name(gap.of), tell(gap)));
}

void Explanation::on_doubt(const Doubt& doubt) {
    say(time_, tell(doubt, group_));
}

void Explanation::on_close(Incarnation of, std::uint64_t /*last*/) {
    holds_.forget(of);
    chains_.forget(of);
}

void Explanation::on_finish(const Summary& summary) {
    end_multicast();
    *out_ += summary_text(summary, group_);
}

void Explanation::say(WallTime time, std::string_view sentence) {
    *out_ += fmt::format("{}  {}.\n", clock_text(time), sentence);
}

void Explanation::add(std::string_view sentence) {
    *out_ += fmt::format("{:16}{}.\n", "", sentence);
}

}  // namespace raa::monitor
