#include "node/lab/cli/player.hpp"

#include "node/lab/stage/expectation.hpp"
#include "node/lab/view/words.hpp"

namespace raa::lab {

bool play(Cluster& cluster, const Command& command, Detail detail) {
    const std::size_t before = cluster.trace().steps.size();
    cluster.apply(command);
    for (std::size_t step = before; step < cluster.trace().steps.size(); ++step)
        fmt::print("{}", tell_step(cluster.trace(), step, detail));
    if (const std::string fact = contradiction(cluster, command); !fact.empty()) {
        fmt::print("FAILED {}{}: {}\n", command.line == 0 ? "" : fmt::format("at line {}, ", command.line),
                   command.text, fact);
        return false;
    }
    if (command.action == Action::expect) fmt::print(" ok  {}\n", command.text);
    return !cluster.oracle().overlap();
}

void print_state(const Cluster& cluster) {
    const Trace& trace = cluster.trace();
    Trace::Step start;
    for (const Member node : cluster.setup().members()) start.after.push_back(cluster.status(node));
    fmt::print("{}", table(trace, trace.steps.empty() ? start : trace.steps.back()));
}

void print_summary(const Cluster& cluster) {
    const Narrator words{cluster.setup()};
    std::vector<std::string> entered;
    for (const LockRequest& entry : cluster.oracle().entries()) entered.push_back(words.name(entry.stamp.by));
    fmt::print("{} and {}. {} entered.\n", counted(cluster.trace().steps.size(), "step"),
               counted(cluster.trace().arrows.size(), "message"),
               entered.empty() ? "Nobody" : listed(entered));
}

}  // namespace raa::lab
