#include "node/lab/cli/player.hpp"

#include "node/lab/stage/expectation.hpp"
#include "node/lab/view/words.hpp"

namespace raa::lab {

bool play(Cluster& cluster, const Command& command, Detail detail) {
    const std::size_t before = cluster.trace().steps.size();
    const std::string failure = perform(cluster, command);
    for (std::size_t step = before; step < cluster.trace().steps.size(); ++step)
        fmt::print("{}", tell_step(cluster.trace(), step, detail));
    if (!failure.empty()) {
        fmt::print("{}\n", failure);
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
    std::string entries = fmt::format(" {} entered.", entered.empty() ? "Nobody" : listed(entered));
    if (entered.empty() && cluster.setup().algorithm == Algorithm::none)
        entries.clear();  // a run about clocks
    fmt::print("{} and {}.{}\n", counted(cluster.trace().steps.size(), "step"),
               counted(cluster.trace().arrows.size(), "message"), entries);
}

}  // namespace raa::lab
