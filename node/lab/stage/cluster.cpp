#include "node/lab/stage/cluster.hpp"

#include <fmt/ranges.h>

#include <map>

#include "common/text/text.hpp"
#include "node/lab/view/words.hpp"

namespace raa::lab {
namespace {

constexpr std::size_t most_steps = 2'000;
constexpr std::size_t most_messages = 5'000;
constexpr std::size_t most_open_requests = 8;  // of one node
constexpr std::size_t flights_shown = 12;

}  // namespace

Cluster::Cluster(Setup setup)
    : setup_{std::move(setup)}, trace_{setup_.title, setup_.describe(), setup_.nodes} {
    for (const Member member : setup_.members()) processes_.push_back(Process::founder(setup_, member));
}

void Cluster::apply(const Command& command) {
    if (command.action == Action::expect) return;
    if (command.delivers_all()) return deliver_all();
    if (!command.event_name.empty()) causality_.check_free(command.event_name);
    act(command);
    if (!command.event_name.empty() && !trace_.steps.back().time.empty()) {
        causality_.name_latest(command.event_name);
        std::string& label = trace_.steps.back().label;
        label = command.event_name + (label.empty() ? "" : ": ") + label;
    }
    end();
}

void Cluster::deliver_all() {
    const bool overlapped = oracle_.overlap();
    while (!flights_.empty() && oracle_.overlap() == overlapped) {
        const Flight& oldest = flights_.front();
        deliver(flights_.begin(),
                fmt::format("deliver {} {}", setup_.name(oldest.from.member), setup_.name(oldest.to.member)));
        end();
    }
}

void Cluster::act(const Command& command) {
    switch (command.action) {
    case Action::request:
    case Action::reenter:
        return request(command);
    case Action::release:
    case Action::cancel:
        return release(command);
    case Action::deliver:
    case Action::overtake:
        return deliver(find(command), command.text);
    case Action::lose:
        return lose(command);
    case Action::clock:
        return set_clock(command);
    case Action::crash:
        return crash(command);
    case Action::evict:
        return evict(command);
    case Action::restart:
        return restart(command);
    case Action::meet:
        return meet(command);
    case Action::join:
        return join(command);
    case Action::event:
    case Action::send:
        return plain_event(command);
    case Action::cut:
        return draw_cut(command);
    case Action::checkpoint:
        return checkpoint(command);
    case Action::advance:
    case Action::read:
    case Action::await:
        return use_eventcount(command);
    case Action::expect:
        return;
    }
}

void Cluster::request(const Command& command) {
    const Member node = command.nodes[0];
    Process& it = running(node);
    const std::string who = words_.name(it.id());
    if (!it.joined())
        throw wrong_line(fmt::format("{} has not joined; `join {}` first", who, setup_.name(node)));
    if (it.open().size() == most_open_requests)
        throw wrong_line(fmt::format("{} has {} open requests, the most; end one", who, most_open_requests));

    LockRequest stamped = command.request;
    stamped.stamp = {it.next_time(it.clock()), it.id()};
    if (command.action == Action::request) {
        begin(command.text, node, stamped.trying ? "tries" : "requests",
              fmt::format("{} {} the lock, with the stamp {}.", who, stamped.trying ? "tries" : "requests",
                          words_.text(stamped)));
        take(it, it.request(command.request));
    } else if (const std::optional<Effects> effects = it.reenter(command.request)) {
        begin(command.text, node, "",
              who + " has kept the REPLYs of its last entry, since nobody has asked it.");
        take(it, *effects);
    } else {
        begin(command.text, node, "must ask", who + " has kept no permission, and would have to ask.");
    }
}

void Cluster::release(const Command& command) {
    const Member node = command.nodes[0];
    Process& it = running(node);
    const bool leaves = command.action == Action::release;
    const auto own = std::ranges::find_if(it.open(), [&](const Process::Own& each) {
        return each.request.lock == command.request.lock && each.holding == leaves;
    });
    if (own == it.open().end()) {
        throw wrong_line(
            fmt::format("{} does not {} that lock (its state: {}); `release` ends a hold, and "
                        "`cancel` a wait",
                        setup_.name(node), leaves ? "hold" : "wait for", status(node).state));
    }
    begin(command.text, node, leaves ? "releases" : "gives up",
          fmt::format("{} {} {}.", words_.name(it.id()), leaves ? "releases" : "gives up",
                      words_.text(own->request)));
    oracle_.leave(own->request.stamp);
    take(it, it.release(own->request.stamp));
}

void Cluster::deliver(const Flights::iterator& place, const std::string& command) {
    const Flight flight = std::move(*place);  // its place is erased below
    const bool overtakes = std::any_of(flights_.begin(), place, [&](const Flight& earlier) {
        return earlier.from == flight.from && earlier.to == flight.to;
    });
    Process& it = running(flight.to.member);
    const std::string who = words_.name(it.id());
    const bool greets = !it.has_met(flight.from) && std::holds_alternative<PeerHello>(flight.message.content);
    const bool heeded = greets || std::ranges::count(it.peers(), flight.from) != 0;

    begin(command, flight.to.member, heeded ? "" : "ignores it",
          heeded ? words_.receipt(it, flight.from, flight.message)
                 : fmt::format("{} ignores {} from {}, which is not in its view.", who,
                               words_.text(flight.message), words_.name(flight.from)));
    std::vector<std::string>& sentences = trace_.steps.back().sentences;
    if (overtakes) sentences.emplace_back("That has overtaken an earlier message.");
    flights_.erase(place);
    end_arrow(flight, false);
    if (heeded) {
        const Effects effects = it.receive(flight.from, flight.message);
        take(it, effects, flight.arrow);
        if (const auto* plain = std::get_if<PlainMessage>(&flight.message.content))
            return causality_.name_latest(fmt::format("receive({})", plain->name));
        if (const auto* count = std::get_if<CountMessage>(&flight.message.content))
            return take(it, eventcounts_.receive(it.id(), flight.from, *count));
        for (const auto& [request, holding] : it.open()) {
            if (effects.empty() && !holding)
                sentences.push_back(fmt::format("{} still waits for {}.", who, words_.awaited(it, request)));
        }
    }
}

void Cluster::lose(const Command& command) {
    const auto place = find(command);
    begin(command.text, place->to.member, "",
          fmt::format("{} from {} to {} is lost.", words_.text(place->message), words_.name(place->from),
                      words_.name(place->to)));
    trace_.steps.back().is_event = false;
    end_arrow(*place, true);
    flights_.erase(place);
}

void Cluster::set_clock(const Command& command) {
    Process& it = running(command.nodes[0]);
    const std::string who = words_.name(it.id());
    if (it.next_time(LamportTime{command.number}) <= it.last_stamp()) {
        const std::uint64_t last = raw(*it.last_stamp());
        throw wrong_line(
            fmt::format("{0} could then use a stamp twice; give {1} or more, as its last was ({2},{0})", who,
                        setup_.tick == Tick::before ? last : last + 1, last));
    }
    begin(command.text, command.nodes[0], "clock set",
          fmt::format("The clock of {} is set to {}.", who, command.number));
    it.set_clock(LamportTime{command.number});
}

void Cluster::crash(const Command& command) {
    const Process& it = running(command.nodes[0]);
    const auto cut_off = [&](const Flight& flight) { return flight.from == it.id() || flight.to == it.id(); };
    const auto lost = static_cast<std::size_t>(std::ranges::count_if(flights_, cut_off));
    begin(
        command.text, command.nodes[0], "crashes",
        fmt::format("{} crashes{}.", words_.name(it.id()),
                    lost == 0 ? "" : fmt::format(", which loses {} on its links", counted(lost, "message"))));
    for (const Flight& flight : flights_) {
        if (cut_off(flight)) end_arrow(flight, true);
    }
    std::erase_if(flights_, cut_off);
    for (const Process::Own& own : it.open()) oracle_.leave(own.request.stamp);
    eventcounts_.crash(command.nodes[0]);
    crashed_.insert(command.nodes[0]);
}

void Cluster::evict(const Command& command) {
    Process& it = running(command.nodes[0]);
    const std::string who = words_.name(it.id());
    const std::vector<Incarnation> peers = it.peers();
    const auto peer = std::ranges::find(peers, command.nodes[1], &Incarnation::member);
    if (peer == peers.end())
        throw wrong_line(fmt::format("{} is not in the view of {}", setup_.name(command.nodes[1]), who));
    begin(command.text, command.nodes[0], "evicts " + words_.name(*peer),
          fmt::format("{} takes {} for dead{}, and waits for it no more.", who, words_.name(*peer),
                      is_up(*peer) ? ", wrongly" : ""));
    take(it, it.evict(*peer));
}

void Cluster::restart(const Command& command) {
    const Member node = command.nodes[0];
    if (!crashed_.contains(node))
        throw wrong_line(fmt::format("{0} is running; `crash {0}` first", setup_.name(node)));
    const Incarnation successor{node, process(node).id().number + 1};
    begin(command.text, node, "restarts",
          fmt::format("{} restarts as {}, which remembers nothing and knows nobody.", setup_.name(node),
                      words_.name(successor)));
    processes_.at(raw(node)) = std::make_unique<Process>(setup_, successor);
    crashed_.erase(node);
}

void Cluster::meet(const Command& command) {
    Process& it = running(command.nodes[0]);
    const Incarnation peer = running(command.nodes[1]).id();
    const std::string who = words_.name(it.id());
    if (it.joined())
        throw wrong_line(who + " has joined; only a restarted node meets others, and before it joins");
    if (it.has_met(peer)) throw wrong_line(fmt::format("{} has met {} already", who, words_.name(peer)));
    begin(command.text, command.nodes[0], "meets " + words_.name(peer),
          fmt::format("{} adds {} to its view.", who, words_.name(peer)));
    take(it, it.meet(peer));
}

void Cluster::join(const Command& command) {
    Process& it = running(command.nodes[0]);
    const std::string who = words_.name(it.id());
    if (it.joined()) throw wrong_line(who + " has joined already");
    begin(command.text, command.nodes[0], "joins", who + " joins: it may now request, and vote.");
    take(it, it.join());
}

bool Cluster::is_up(Incarnation who) const {
    return !crashed_.contains(who.member) && process(who.member).id() == who;
}

Process& Cluster::running(Member node) {
    if (crashed_.contains(node))
        throw wrong_line(fmt::format("{0} has crashed; `restart {0}` first", setup_.name(node)));
    return *processes_.at(raw(node));
}

Cluster::Flights::iterator Cluster::find(const Command& command) {
    const Member from = command.nodes[0];
    const Member to = command.nodes[1];
    std::vector<std::string> kinds;
    for (auto flight = flights_.begin(); flight != flights_.end(); ++flight) {
        if (flight->from.member != from || flight->to.member != to) continue;
        kinds.emplace_back(kind_of(flight->message));
        if (kinds.size() == command.number &&
            (command.kind.empty() || command.kind == lower_case(kinds.back())))
            return flight;
    }
    const std::string link = fmt::format("from {} to {}", setup_.name(from), setup_.name(to));
    if (!kinds.empty()) {
        throw wrong_line(fmt::format("there is no such message at place {}; {} there {}, oldest first: {}{}",
                                     command.number, link, kinds.size() == 1 ? "is" : "are",
                                     fmt::join(kinds, ", "),
                                     kinds.size() > 1 ? "; `overtake` delivers a later one" : ""));
    }
    throw wrong_line(fmt::format("no message is on its way {}; in flight: {}", link,
                                 flights_.empty() ? "nothing" : trace_.steps.back().in_flight));
}

void Cluster::end_arrow(const Flight& flight, bool lost) {
    trace_.arrows.at(flight.arrow).ended = trace_.steps.size() - 1;
    trace_.arrows.at(flight.arrow).lost = lost;
}

void Cluster::begin(const std::string& command, Member node, std::string label, std::string sentence) {
    if (trace_.steps.size() == most_steps || trace_.arrows.size() > most_messages) {
        throw wrong_line(fmt::format("a run has at most {} steps and {} messages; split the script",
                                     fmt::group_digits(most_steps), fmt::group_digits(most_messages)));
    }
    trace_.steps.push_back({command, node, std::move(label), {std::move(sentence)}});
}

void Cluster::take(const Process& at, const Effects& effects, std::optional<std::size_t> received_arrow) {
    causality_.add(at.id().member, trace_.steps.size() - 1, at.now(), received_arrow);
    trace_.steps.back().time = std::to_string(raw(at.now()));
    if (setup_.shows_vectors())
        trace_.steps.back().sentences.push_back(
            fmt::format("Its vector clock is {}.", causality_.vector_at(at.id().member)));
    carry_out(at, effects);
}

void Cluster::carry_out(const Process& at, const Effects& effects) {
    Trace::Step& step = trace_.steps.back();
    words_.tell(at, effects, step);
    for (const auto& each : effects) {
        if (const auto* entered = std::get_if<effect::Entered>(&each)) {
            if (std::string alarm = oracle_.enter(entered->request); !alarm.empty()) step.alarm = alarm;
        } else if (const auto* sent = std::get_if<effect::Sent>(&each)) {
            const Flight flight{at.id(), sent->to, sent->message, trace_.arrows.size()};
            trace_.arrows.push_back({at.id().member, sent->to.member, label_of(sent->message),
                                     purpose_of(sent->message), trace_.steps.size() - 1});
            causality_.note_sending(flight.arrow, fmt::format("{} from {} to {}", kind_of(sent->message),
                                                              words_.name(at.id()), words_.name(sent->to)));
            if (is_up(sent->to)) {
                flights_.push_back(flight);
            } else {
                end_arrow(flight, true);
                step.sentences.push_back(fmt::format("The {} to {} is lost: that has crashed.",
                                                     kind_of(sent->message), words_.name(sent->to)));
            }
        }
    }
}

void Cluster::end() {
    if (checkpoint_) follow_checkpoint();
    Trace::Step& step = trace_.steps.back();
    for (const Member member : setup_.members()) step.after.push_back(status(member));
    for (std::size_t i = 0; i < std::min(flights_.size(), flights_shown); ++i) {
        step.in_flight += fmt::format("{}{}->{} {}", i == 0 ? "" : ", ", words_.name(flights_[i].from),
                                      words_.name(flights_[i].to), kind_of(flights_[i].message));
    }
    if (flights_.size() > flights_shown)
        step.in_flight += fmt::format(" and {} more", flights_.size() - flights_shown);
    step.overlap = oracle_.overlap();
    if (const std::string waits = deadlock(); !waits.empty())
        step.alarm = fmt::format("DEADLOCK: {}. Nothing is in flight.", waits);
}

Trace::Status Cluster::status(Member node) const {
    if (crashed_.contains(node)) return {Phase::crashed, "", "crashed"};
    Trace::Status status = words_.status(process(node));
    if (setup_.shows_vectors()) status.vector = causality_.vector_at(node);
    eventcounts_.add_to_status(node, status);
    return status;
}

std::string Cluster::deadlock() const {
    if (!flights_.empty()) return "";
    std::vector<std::string> waits;
    for (const auto& each : processes_) {
        if (!is_up(each->id())) continue;
        if (!each->joined()) return "";  // it may yet vote
        for (const auto& [request, holding] : each->open()) {
            if (holding) return "";
            waits.push_back(
                fmt::format("{} waits for {}", words_.name(each->id()), words_.awaited(*each, request)));
        }
    }
    return fmt::format("{}", fmt::join(waits, "; "));
}

std::vector<Cluster::Choice> Cluster::choices() const {
    std::vector<Choice> choices;
    std::map<std::string, std::size_t> places;
    for (const Flight& flight : flights_) {
        const std::string link = setup_.name(flight.from.member) + ' ' + setup_.name(flight.to.member);
        const std::size_t place = ++places[link];
        if (place > 1 && setup_.has(Rule::fifo)) continue;
        choices.push_back({place == 1 ? "deliver " + link : fmt::format("overtake {} {}", link, place),
                           words_.text(flight.message)});
    }
    for (const Member node : setup_.members()) {
        if (crashed_.contains(node) || !process(node).joined()) continue;
        if (process(node).open().empty()) choices.push_back({"request " + setup_.name(node)});
        for (const auto& [request, holding] : process(node).open()) {
            const std::string lock = request.lock == default_lock ? "" : " on " + request.lock;
            if (holding) choices.push_back({"release " + setup_.name(node) + lock});
        }
    }
    return choices;
}

}  // namespace raa::lab
