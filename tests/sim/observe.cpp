// What the world shows the oracle, the monitor, the coverage counts and the trace.
#include "common/protocol/narration.hpp"
#include "common/text/text.hpp"
#include "tests/sim/world.hpp"

namespace raa::sim {
namespace {

std::optional<Path> path_of(const Payload& payload) {
    if (const auto* hello = std::get_if<PeerHello>(&payload); hello != nullptr && !hello->holds.empty())
        return Path::hello_with_holds;
    if (const auto* cut = std::get_if<CutMessage>(&payload); cut != nullptr && cut->verb == CutVerb::passed)
        return Path::checkpoint_overtaken;
    const auto* message = std::get_if<LockMessage>(&payload);
    if (message == nullptr) return std::nullopt;
    if (message->marked) return Path::marked_reply;
    if (message->verb == Verb::cancel) return Path::cancel;
    if (message->verb == Verb::inquire) return Path::inquire;
    if (message->verb == Verb::relinquish) return Path::relinquish;
    if (message->verb == Verb::holding) return Path::holding;
    return std::nullopt;
}

std::string describe(const Payload& payload) {
    return std::visit(
        Overloaded{[](const PeerHello&) { return std::string{"HELLO"}; },
                   [](const UnknownMessage&) { return std::string{"UNKNOWN"}; },
                   [](const LockMessage& it) {
                       std::string text =
                           fmt::format("{}({}, t={}{}", name_of(it.verb), printable(it.about.lock),
                                       raw(it.about.stamp.time), it.vouches ? ", vouches" : "");
                       if (it.marked) text += ", marked";
                       for (const Stamp& stamp : it.noted.value_or(std::vector<Stamp>{}))
                           text += fmt::format(", noted n{} t={}", raw(stamp.by.member), raw(stamp.time));
                       return text + ')';
                   },
                   [](const auto& it) { return std::string{name_of(it.verb)}; }},
        payload);
}

}  // namespace

void World::write(const std::string& line) {
    trace_->push_back(fmt::format("{:10.6f}  {}", now_ / 1.0s, line));
}

void World::observe(std::size_t host, const Outbox& out) {
    Host& it = hosts[host];
    for (const Outbox::LogLine& line : out.log_lines) {
        log("n{} says: {}", host, line.text);
        it.log_lines.push_back(line.text);
    }
    if (!out.events.empty() && it.unpublished.empty()) after(15ms, [this, host] { publish(host); });

    bool just_requested = false;
    for (const EventPtr& event : out.events) {
        if (trace_ != nullptr)
            log("n{} {}", host, tell(*event, [](Member member) { return fmt::format("n{}", raw(member)); }));
        it.unpublished.push_back(event);
        oracle.see(*event);
        clock_condition_.see(*event);
        observe_staying_up(*event);
        if (on_event) on_event(host, *event);
        std::visit(Overloaded{[&](const event::Enter& entry) {
                                  coverage.reach(entry.subject.mode == Mode::shared ? Path::shared_entry
                                                                                    : Path::entry);
                                  if (raw(event->lamport) >> 32U != 0)
                                      coverage.reach(Path::clock_past_32_bits);
                                  const bool alone = event->vector.entries().size() == 1;
                                  if (just_requested && !alone &&
                                      settings_.algorithm == Algorithm::ricart_agrawala) {
                                      coverage.reach(Path::reentry);
                                  }
                              },
                              [&](const event::Exit& exit) {
                                  if (exit.reason == event::Reason::lease_lost)
                                      coverage.reach(Path::expiry_while_holding);
                                  if (exit.reason == event::Reason::client_silent)
                                      coverage.reach(Path::silent_client);
                              },
                              [&](const event::Withdraw& withdrawal) {
                                  if (withdrawal.reason == event::Reason::busy)
                                      coverage.reach(Path::refused_try);
                                  if (withdrawal.reason == event::Reason::timeout)
                                      coverage.reach(Path::timeout);
                              },
                              [&](const event::Freed& freed) {
                                  if (freed.hold->is_at_least()) return;
                                  if (freed.reason == event::Reason::expired)
                                      coverage.reach(Path::durable_expired);
                                  if (freed.reason == event::Reason::client_gone)
                                      coverage.reach(Path::durable_cleaned_up);
                              },
                              [&](const event::LeaseExpired&) { coverage.reach(Path::expiry); },
                              [&](const event::Drop& drop) {
                                  coverage.reach(drop.bye ? Path::drop_by_bye : Path::drop_by_silence);
                                  dropped_.insert({event->by, drop.peer});
                              },
                              [&](const event::Add& add) {
                                  if (dropped_.contains({event->by, add.peer}))
                                      coverage.reach(Path::added_again);
                              },
                              [](const auto&) {}},
                   event->what);
        just_requested = std::holds_alternative<event::Request>(event->what);
    }
}

void World::observe_staying_up(const Event& event) {
    std::visit(Overloaded{[&](const event::Join&) { joined_.insert(event.by); },
                          [&](const event::SetAside& aside) {
                              coverage.reach(Path::set_aside);
                              withdrawn_.insert(aside.seal);
                          },
                          [&](const event::Released&) { coverage.reach(Path::release_told_elsewhere); },
                          [&](const event::Request& request) {
                              const bool again = !open_
                                                      .insert_or_assign({event.by, request.subject.request},
                                                                        request.reclaim.has_value())
                                                      .second;
                              if (again && !request.reclaim) coverage.reach(Path::waiter_asked_again);
                              if (!request.reclaim || !request.reclaim->resumed) return;
                              const bool home = request.reclaim->grantor.member == event.by.member;
                              coverage.reach(home ? Path::reclaim : Path::reclaim_elsewhere);
                          },
                          [&](const event::Enter& entry) {
                              open_.erase({event.by, entry.subject.request});
                              if (entry.seal && withdrawn_.contains(*entry.seal))
                                  coverage.reach(Path::withdrawn_grant);
                              if (entry.passed_over) coverage.reach(Path::passed_over);
                              if (!joined_.contains(event.by)) coverage.reach(Path::entry_before_joining);
                          },
                          [&](const event::Withdraw& withdrawal) {
                              const auto was = open_.extract({event.by, withdrawal.subject.request});
                              if (was && was.mapped()) coverage.reach(Path::reclaim_abandoned);
                          },
                          [](const auto&) {}},
               event.what);
}

void World::observe(std::size_t from, std::size_t to, const PeerMessage& message, bool lost) {
    const auto* frame = std::get_if<Frame>(&message);
    const auto* segment = frame == nullptr ? nullptr : std::get_if<Segment>(&frame->body);
    if (const auto* answer = frame == nullptr ? nullptr : std::get_if<SurveyAnswer>(&frame->body)) {
        const auto* report = std::get_if<RoundReport>(&answer->report);
        if (report != nullptr && report->refused) coverage.reach(Path::round_refused);
    }
    if (segment == nullptr) return;
    if (frame->sender != segment->from.member) coverage.reach(Path::relay);
    std::uint64_t number = segment->first;
    for (const auto& carried : segment->messages) {
        if (const std::optional<Path> path = path_of(carried->payload)) coverage.reach(*path);
        observe_change(carried->payload);
        if (trace_ == nullptr) continue;
        log("    n{} -> n{}  {} #{} from n{} to n{}{}", from, to, describe(carried->payload), number++,
            raw(segment->from.member), raw(segment->to.member), lost ? ", LOST" : "");
    }
}

void World::observe_change(const Payload& payload) {
    if (const auto* handover = std::get_if<HandoverMessage>(&payload)) {
        if (handover->verb == HandoverVerb::inherited)
            inherited_ = std::max(inherited_, std::optional{handover->epoch});
        if (handover->bequest && !handover->bequest->values.empty()) coverage.reach(Path::eventcounts_moved);
    } else if (const auto* paxos = std::get_if<PaxosMessage>(&payload)) {
        if (paxos->verb == PaxosVerb::reject) coverage.reach(Path::proposer_outbid);
        if (paxos->verb == PaxosVerb::promise && paxos->proposal) coverage.reach(Path::vote_found);
        if (paxos->forgetful) coverage.reach(Path::forgetful_promise);
    }
}

void World::observe_list(std::size_t host, const MemberList& list) {
    hosts[host].knows = list;
    if (!list.changed() || replaced_) return;
    oracle.see(list);
    if (list.epoch <= list_.epoch) return;
    const MemberList before = std::exchange(list_, list);
    if (const std::optional<Member> joining = before.find(Role::joining))
        coverage.reach(list.contains(*joining) ? Path::member_added : Path::change_undone);
    if (const std::optional<Member> leaving = before.find(Role::leaving);
        leaving && !list.contains(*leaving)) {
        const bool drained = inherited_ == before.epoch;
        coverage.reach(drained ? Path::live_member_removed : Path::dead_member_removed);
        oracle.promises.counts_safe &= drained;
    }
    if (on_list) on_list();
}

void World::publish(std::size_t host) {
    for (const EventPtr& event : hosts[host].unpublished) monitor_.see(event);
    hosts[host].unpublished.clear();
}

const monitor::Summary& World::monitor_summary() {
    for (std::size_t host = 0; host < hosts.size(); ++host) publish(host);
    // Every living node has been heard, as the live feed finds out by asking.
    return monitor_.finish(monitor::Cause::dead);
}

}  // namespace raa::sim
