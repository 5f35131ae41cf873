#include "node/lab/stage/narrator.hpp"

#include <fmt/ranges.h>

#include "node/lab/view/words.hpp"

namespace raa::lab {

std::string kind_of(const Message& message) {
    return std::string{std::visit(Overloaded{[](const PeerHello& /*it*/) { return PeerHello::tag; },
                                             [](const PlainMessage& it) { return std::string_view{it.name}; },
                                             [](const auto& it) { return name_of(it.verb); }},
                                  message.content)};
}

Trace::Kind purpose_of(const Message& message) {
    if (std::holds_alternative<PlainMessage>(message.content)) return Trace::Kind::request;
    if (const auto* count = std::get_if<CountMessage>(&message.content))
        return count->verb == CountVerb::value ? Trace::Kind::grant : Trace::Kind::request;
    const auto* lock = std::get_if<LockMessage>(&message.content);
    if (lock == nullptr) return Trace::Kind::other;
    if (lock->verb == Verb::request) return Trace::Kind::request;
    if (lock->verb == Verb::reply || lock->verb == Verb::vote) return Trace::Kind::grant;
    if (lock->verb == Verb::release || lock->verb == Verb::cancel) return Trace::Kind::release;
    return Trace::Kind::other;
}

std::string label_of(const Message& message) {
    const auto* count = std::get_if<CountMessage>(&message.content);
    return fmt::format("{} @{}", count != nullptr ? text_of(*count) : kind_of(message),
                       raw(message.timestamp));
}

std::string text_of(const CountMessage& message) {
    const std::string start = fmt::format("{} {}", name_of(message.verb), message.count);
    if (message.verb == CountVerb::await) return fmt::format("{}>={}", start, message.value);
    return message.verb == CountVerb::value ? fmt::format("{}={}", start, message.value) : start;
}

std::string Narrator::name(Incarnation who) const {
    return setup_.name(who.member) + std::string(who.number, '\'');
}

std::string Narrator::awaited(const Process& at, const LockRequest& request) const {
    const std::multiset<Incarnation> nodes = at.awaited(request);
    std::vector<std::string> each;
    for (const Incarnation node : std::set(nodes.begin(), nodes.end())) {
        if (node != at.id()) each.push_back(name(node));
    }
    if (nodes.contains(at.id())) each.emplace_back(setup_.votes() ? "its own vote" : "itself");
    return listed(each);
}

std::string Narrator::text(const LockRequest& request) const {
    return fmt::format("({},{}{}{})", raw(request.stamp.time), name(request.stamp.by),
                       request.mode == Mode::shared ? " shared" : "",
                       request.lock == default_lock ? "" : " on " + request.lock);
}

std::string Narrator::text(const Message& message) const {
    if (const auto* lock = std::get_if<LockMessage>(&message.content)) {
        const bool its_own = lock->verb == Verb::request || purpose_of(message) == Trace::Kind::release;
        return fmt::format("{} {}{}", kind_of(message), its_own ? "" : "for ", text(lock->about));
    }
    if (const auto* count = std::get_if<CountMessage>(&message.content)) return text_of(*count);
    if (const auto* plain = std::get_if<PlainMessage>(&message.content)) return plain->name;
    std::vector<std::string> holds;
    for (const LockRequest& hold : std::get<PeerHello>(message.content).holds) holds.push_back(text(hold));
    return fmt::format("{}{}{}", kind_of(message), holds.empty() ? "" : " with ", listed(holds));
}

std::string Narrator::receipt(const Process& at, Incarnation from, const Message& message) const {
    const std::uint64_t own = raw(at.clock());
    const std::uint64_t theirs = raw(message.timestamp);
    std::string change = fmt::format("becomes max({}, {}) + 1 = {}", own, theirs, std::max(own, theirs) + 1);
    if (setup_.tick == Tick::after) {
        change = fmt::format("becomes max({}, {} + 1) = {}, which is the event's time, and then ticks", own,
                             theirs, std::max(own, theirs + 1));
    }
    if (!setup_.has(Rule::clock_update))
        change = fmt::format("stays at {}, whatever the timestamp {}", own, theirs);
    return fmt::format("{} receives {} from {}. Its clock {}.", name(at.id()), text(message), name(from),
                       change);
}

void Narrator::tell(const Process& at, const Effects& effects, Trace::Step& step) const {
    const std::string who = name(at.id());
    const auto say = [&](const std::string& predicate) {
        step.sentences.push_back(fmt::format("{} {}.", who, predicate));
    };
    const auto note = [&](const std::string& words) {
        step.label += (step.label.empty() ? "" : ", ") + words;
    };

    // One sentence tells of all the copies of a message.
    std::string sending;
    std::vector<std::string> addressees;
    const Overloaded teller{
        [&](const effect::Sent& it) {
            if (text(it.message) == sending) {
                step.sentences.pop_back();
            } else {
                addressees.clear();
            }
            sending = text(it.message);
            addressees.push_back(name(it.to));
            say(fmt::format("sends {} to {}", sending, listed(addressees)));
        },
        [&](const effect::Withheld& it) {
            say(fmt::format("would ask {} for its vote back, but there is no INQUIRE",
                            it.to == at.id() ? "itself" : name(it.to)));
        },
        [&](const effect::Decided& it) {
            say(decision(at.id(), it));
            if (it.deferred) note("defers " + name(it.about.stamp.by));
            // No arrow shows a message to oneself.
            if (!it.deferred && setup_.votes() && it.about.stamp.by == at.id()) note("own vote");
        },
        [&](const effect::TookBack& /*it*/) {
            say("takes its vote back from its own request");
            if (step.label.starts_with("defers")) step.label.clear();  // which is then no longer so
            note("yields own vote");
        },
        [&](const effect::Entered& it) {
            say(fmt::format("enters with {}: {}", text(it.request), why_it_enters(at, it)));
            note("enters");
        },
        [&](const effect::Refused& it) {
            say(fmt::format("is refused, and withdraws its try {}", text(it.request)));
            note("is refused");
        }};
    for (const auto& each : effects) {
        std::visit(teller, each);
        if (!std::holds_alternative<effect::Sent>(each)) sending.clear();
    }
}

std::string Narrator::decision(Incarnation by, const effect::Decided& decided) const {
    const Incarnation requester = decided.about.stamp.by;
    // The algorithm's reason, but for those that turn on who is who.
    std::string why = decided.why;
    if (why.starts_with("a tie")) {
        why = setup_.has(Rule::tie_break)
                  ? fmt::format("the times tie, and {} comes before {}", name(std::min(by, requester)),
                                name(std::max(by, requester)))
                  : "the times tie, and with no rule for that it puts itself first";
    }
    const std::string_view verb = decided.deferred ? "defers" : setup_.votes() ? "votes for" : "answers";
    return fmt::format("{} {}: {}", verb, text(decided.about), why);
}

std::string Narrator::why_it_enters(const Process& at, const effect::Entered& entry) const {
    if (entry.retained) return "it needs no new REPLY";
    if (setup_.votes()) return "it has every vote that it needs";
    if (setup_.algorithm == Algorithm::none) return "it asks nobody";
    std::vector<std::string> unheard;
    for (const Member member : at.unheard(entry.request.stamp)) unheard.push_back(setup_.name(member));
    const std::string replies =
        unheard.empty() ? "it has every REPLY"
                        : fmt::format("it has no REPLY from {}, but waits for none", listed(unheard));
    return replies +
           (setup_.algorithm == Algorithm::lamport ? ", and nothing in its queue is in the way" : "");
}

Trace::Status Narrator::status(const Process& process) const {
    const auto texts = [&](const std::vector<LockRequest>& requests) {
        std::string all;
        for (const LockRequest& request : requests) all += (all.empty() ? "" : " ") + text(request);
        return all;
    };
    Phase phase = Phase::idle;
    std::vector<std::string> states;
    for (const auto& [request, holding] : process.open()) {
        phase = std::max(phase, holding ? Phase::holding : Phase::waiting);
        states.push_back(holding ? text(request) + " HOLDS"
                                 : fmt::format("{} waits for {}", text(request), awaited(process, request)));
    }
    if (states.empty()) states.emplace_back(process.joined() ? "idle" : "not joined");
    return {phase, std::to_string(raw(process.clock())), fmt::format("{}", fmt::join(states, "; ")),
            texts(process.votes()), texts(process.queue())};
}

}  // namespace raa::lab
