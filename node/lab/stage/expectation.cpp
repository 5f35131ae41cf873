#include "node/lab/stage/expectation.hpp"

#include "node/lab/view/words.hpp"

namespace raa::lab {
namespace {

// Each of these returns what is so instead, or nothing.

std::string against_holders(const Cluster& cluster, const std::vector<Member>& expected) {
    std::set<Member> holders;
    std::vector<std::string> their_names;
    for (const Member node : cluster.setup().members()) {
        if (cluster.status(node).phase != Phase::holding) continue;
        holders.insert(node);
        their_names.push_back(cluster.setup().name(node));
    }
    if (holders == std::set<Member>(expected.begin(), expected.end())) return "";
    if (holders.empty()) return "nobody holds the lock";
    return fmt::format("{} {} the lock", listed(their_names), holders.size() == 1 ? "holds" : "hold");
}

std::string state_of(const Cluster& cluster, Member node) {
    return fmt::format("the state of {} is: {}", cluster.setup().name(node), cluster.status(node).state);
}

std::string against_phase(const Cluster& cluster, const std::vector<Member>& nodes, bool waits) {
    for (const Member node : nodes) {
        const Phase phase = cluster.status(node).phase;
        const bool is_waiting = phase == Phase::waiting ||
                                (phase == Phase::holding &&
                                 !std::ranges::all_of(cluster.process(node).open(), &Process::Own::holding));
        if (waits ? !is_waiting : phase != Phase::idle) return state_of(cluster, node);
    }
    return "";
}

std::string against_queue(const Cluster& cluster, Member node, std::span<const Member> expected) {
    if (cluster.status(node).phase == Phase::crashed) return state_of(cluster, node);
    const std::vector<LockRequest> queue = cluster.process(node).queue();
    if (std::ranges::equal(queue, expected, {}, [](const LockRequest& each) { return each.stamp.by.member; }))
        return "";
    return fmt::format("the queue of {} is {}", cluster.setup().name(node),
                       queue.empty() ? "empty" : cluster.status(node).queue);
}

std::string against_settled(const Cluster& cluster) {
    if (cluster.in_flight() > 0) return "in flight: " + cluster.trace().steps.back().in_flight;
    for (const Member node : cluster.setup().members()) {
        const Trace::Status status = cluster.status(node);
        if (status.phase == Phase::waiting || status.phase == Phase::holding) return state_of(cluster, node);
        if (!status.vote.empty() || !status.queue.empty())
            return fmt::format("{} remembers {}{}", cluster.setup().name(node), status.vote, status.queue);
    }
    return "";
}

std::string against_relation(const Causality& causality, const Command& command) {
    const Causality::Event& one = causality.named(command.names[0]);
    const Causality::Event& other = causality.named(command.names[1]);
    const bool before = Causality::happened_before(one, other);
    const bool concurrent = &one != &other && !before && !Causality::happened_before(other, one);
    return (command.claim == Claim::before ? before : concurrent) ? "" : causality.relation(one, other);
}

std::string against_cut(const Cluster& cluster, bool expected_consistent) {
    const std::vector<std::string> faults = cluster.causality().received_but_unsent(cluster.latest_cut());
    if (faults.empty() == expected_consistent) return "";
    return faults.empty() ? "the cut is consistent"
                          : "the cut has the receipt, but not the sending, of " + listed(faults);
}

std::string against_count(const Eventcounts& counts, const Command& command) {
    const std::string& name = command.names[0];
    counts.check_used(name);
    const bool known = command.claim == Claim::knows;
    const std::uint64_t value = known ? counts.known_to(command.nodes[0], name) : counts.value(name);
    if (value == command.number) return "";
    return fmt::format("{}{} is {}{}", known ? "it knows that " : "", name, known ? "at least " : "", value);
}

}  // namespace

std::string contradiction(const Cluster& cluster, const Command& command) {
    if (command.action != Action::expect) return "";
    const std::vector<Member>& nodes = command.nodes;
    switch (command.claim) {
    case Claim::holds:
        return against_holders(cluster, nodes);
    case Claim::waits:
    case Claim::idle:
        return against_phase(cluster, nodes, command.claim == Claim::waits);
    case Claim::clock: {
        const std::string clock = cluster.status(nodes[0]).clock;
        if (clock == std::to_string(command.number)) return "";
        return clock.empty() ? state_of(cluster, nodes[0]) : "it is " + clock;
    }
    case Claim::queue:
        return against_queue(cluster, nodes[0], std::span{nodes}.subspan(1));
    case Claim::messages: {
        const std::size_t sent = cluster.trace().arrows.size();
        return sent == command.number ? "" : fmt::format("the count is {}", sent);
    }
    case Claim::settled:
        return against_settled(cluster);
    case Claim::deadlock:
        return cluster.deadlock().empty() ? "there is none" : "";
    case Claim::progress:
        return cluster.deadlock();
    case Claim::before:
    case Claim::concurrent:
        return against_relation(cluster.causality(), command);
    case Claim::consistent:
    case Claim::inconsistent:
        return against_cut(cluster, command.claim == Claim::consistent);
    case Claim::count:
    case Claim::knows:
        return against_count(cluster.eventcounts(), command);
    case Claim::order:
        break;
    }
    return cluster.oracle().disorder();
}

std::string perform(Cluster& cluster, const Command& command) {
    cluster.apply(command);
    const std::string fact = contradiction(cluster, command);
    if (fact.empty()) return "";
    std::string failure =
        fmt::format("FAILED {}{}: {}", command.line == 0 ? "" : fmt::format("at line {}, ", command.line),
                    command.text, fact);
    cluster.note_failure(failure);
    return failure;
}

}  // namespace raa::lab
