#include "node/lab/stage/narrator.hpp"

#include <fmt/ranges.h>

#include "node/lab/view/words.hpp"

namespace raa::lab {

std::string_view kind_of(const Message& message) {
    const auto* lock = std::get_if<LockMessage>(&message.content);
    return lock != nullptr ? name_of(lock->verb) : PeerHello::tag;
}

Trace::Kind purpose_of(const Message& message) {
    const auto* lock = std::get_if<LockMessage>(&message.content);
    if (lock == nullptr) return Trace::Kind::other;
    if (lock->verb == Verb::request) return Trace::Kind::request;
    if (lock->verb == Verb::reply || lock->verb == Verb::vote) return Trace::Kind::grant;
    if (lock->verb == Verb::release || lock->verb == Verb::cancel) return Trace::Kind::release;
    return Trace::Kind::other;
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
    std::vector<std::string> holds;
    for (const LockRequest& hold : std::get<PeerHello>(message.content).holds) holds.push_back(text(hold));
    return fmt::format("{}{}{}", kind_of(message), holds.empty() ? "" : " with ", listed(holds));
}

std::string Narrator::receipt(const Process& at, Incarnation from, const Message& message) const {
    const std::uint64_t own = raw(at.clock());
    const std::uint64_t theirs = raw(message.timestamp);
    return fmt::format(
        "{} receives {} from {}. Its clock {}.", name(at.id()), text(message), name(from),
        setup_.has(Rule::clock_update)
            ? fmt::format("becomes max({}, {}) + 1 = {}", own, theirs, std::max(own, theirs) + 1)
            : fmt::format("stays at {}, whatever the timestamp {}", own, theirs));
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
    const Overloaded teller{[&](const effect::Sent& it) {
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
                                if (!it.deferred && setup_.votes() && it.about.stamp.by == at.id())
                                    note("own vote");
                            },
                            [&](const effect::TookBack& /*it*/) {
                                say("takes its vote back from its own request");
                                if (step.label.starts_with("defers"))
                                    step.label.clear();  // which is then no longer so
                                note("yields own vote");
                            },
                            [&](const effect::Entered& it) {
                                say(fmt::format("enters with {}: {}", text(it.request), why_it_enters()));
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

std::string_view Narrator::why_it_enters() const {
    if (setup_.votes()) return "it has every vote that it needs";
    if (setup_.algorithm == Algorithm::none) return "it asks nobody";
    return setup_.algorithm == Algorithm::lamport
               ? "it has every REPLY, and nothing in its queue is in the way"
               : "it has every REPLY";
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
