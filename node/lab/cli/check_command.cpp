#include <unistd.h>

#include "common/clock/host.hpp"
#include "common/invariant.hpp"
#include "common/text/text.hpp"
#include "node/lab/cli/commands.hpp"
#include "node/lab/cli/player.hpp"
#include "node/lab/search/search.hpp"
#include "node/lab/search/shipped.hpp"
#include "node/lab/search/stamp_orders.hpp"
#include "node/lab/view/words.hpp"

namespace raa::lab {
namespace {

constexpr auto check_help = R"(Usage: raa-lab check [OPTION...]

Tries every order of requests, deliveries and releases. It looks for an overlap, a deadlock and,
if the algorithm promises the order of the stamps, a grant out of that order.
It tries smaller groups first, since their counterexamples are shorter.

{options}

Exits with 0 if there is no fault, 1 with a shortest counterexample, and 2 at the bound.
)";

// On a terminal, one line that is rewritten.
class ProgressLine {
public:
    bool operator()(const Coverage& coverage) {
        if (++calls_ % 1024 != 0 || host_instant() < due_) return true;
        due_ = host_instant() + interval_;
        fmt::print(stderr, "{:<30}{}", counted(coverage.states, "state") + " so far",
                   on_terminal_ ? '\r' : '\n');
        return true;
    }
    void erase() const {
        if (on_terminal_) fmt::print(stderr, "{:30}\r", "");
    }

private:
    bool on_terminal_ = isatty(STDERR_FILENO) != 0;
    Duration interval_ = std::chrono::milliseconds{on_terminal_ ? 200 : 2000};
    Instant due_ = host_instant() + interval_;
    std::size_t calls_ = 0;
};

Exploration search(const Setup& setup, Scope scope) {
    ProgressLine progress;
    scope.fifo = setup.has(Rule::fifo);
    scope.go_on = std::ref(progress);
    Exploration found;
    if (has_stamp_orders(setup)) found = explore_stamp_orders(setup, scope);
    if (!found.coverage.complete) {
        Shipped with_clocks{setup};
        found = explore(with_clocks, scope);
    }
    progress.erase();
    return found;
}

// Leaves `setup` at the size whose result this is.
Exploration search_growing(Setup& setup, const Scope& scope, std::size_t smallest) {
    const std::size_t largest = setup.nodes.size();
    for (std::size_t size = std::min(smallest, largest);;) {
        setup.nodes = lettered_nodes(size);
        Exploration found = search(setup, scope);
        if (found.fault || size == largest) return found;
        fmt::print("{}: no fault in {}{}\n", counted(size, "node"), counted(found.coverage.states, "state"),
                   found.coverage.complete ? "" : ", which is the bound");
        std::fflush(stdout);
        size = found.coverage.complete ? size + 1 : largest;  // those between would reach the bound too
    }
}

// It ends with what fails, so that `play` exits with 1 for each kind of fault.
Script counterexample(const Setup& setup, const Exploration& found) {
    Script script = script_of(setup, found.schedule);
    script.setup.title = fmt::format("A shortest counterexample: {}", name_of(*found.fault));
    if (found.fault == Fault::deadlock) script.commands.push_back(parse_command(setup, "expect progress"));
    if (found.fault == Fault::disorder) script.commands.push_back(parse_command(setup, "expect order"));
    return script;
}

void tell(Script& script, Cluster& cluster) {
    for (Command& command : script.commands) {
        if (command.action == Action::expect) continue;
        play(cluster, command, Detail::sentences);
        const Trace& trace = cluster.trace();
        const auto arrow =
            std::ranges::find(trace.arrows, std::optional{trace.steps.size() - 1}, &Trace::Arrow::ended);
        if (arrow != trace.arrows.end()) command.comment = "# " + arrow->label;
    }
    print_state(cluster);
    RAA_INVARIANT(!cluster.trace().steps.back().alarm.empty(), "the counterexample does not replay");
}

}  // namespace

Outcome check_command(Words words) {
    CommandLine line{"raa-lab check", check_help};
    std::size_t nodes = 3;
    bool only = false;
    Scope scope{.max_states = 10'000'000};
    std::optional<std::string> save;
    SetupOptions options;
    Drawings drawings;
    line.option("-n,--nodes", "N", "how many nodes (default 3)", nodes,
                integer_from<std::size_t>(1, most_nodes));
    line.flag("--only", "try no smaller group first", only);
    line.option("--requests", "R", "the most that each node makes (default 1)", scope.requests,
                integer_from<std::size_t>(1, 100));
    line.option("--max-states", "N", "the bound of each search (default 10000000, which takes about 500 MB)",
                scope.max_states, integer_from<std::size_t>(1, 2'000'000'000));
    line.option("--save", "FILE", "write the counterexample as a script for `raa-lab play`", save,
                file_of(Format::script));
    options.declare(line);
    drawings.declare(line);
    if (const std::vector<std::string> operands = line.parse(words); !operands.empty())
        throw line.misuse(fmt::format("{} is not an option; an algorithm follows -a", quote(operands[0])));

    Setup setup{.nodes = lettered_nodes(nodes)};
    options.apply_to(setup);
    fmt::print("{}, up to {} each\n", setup.describe(), counted(scope.requests, "request"));
    std::fflush(stdout);

    const Exploration found = search_growing(setup, scope, only ? nodes : 2);
    const std::string states = counted(found.coverage.states, "state");
    if (found.fault) {
        fmt::print("FAIL ({}) with {}, after {}. No counterexample of that group is shorter:\n",
                   name_of(*found.fault), counted(setup.nodes.size(), "node"), states);
        Script script = counterexample(setup, found);
        Cluster cluster{script.setup};
        tell(script, cluster);
        if (save) write_file(*save, script.text());
        drawings.write(cluster.trace());
        if (save) fmt::print("Saved as {}, for `raa-lab play`.\n", quote(*save));
        return Outcome::fail;
    }
    if (!found.coverage.complete) {
        fmt::print(
            "INCOMPLETE: stopped at the bound of {}. No order of up to {} has a fault.\n"
            "Use fewer nodes or requests, or raise --max-states.\n",
            counted(scope.max_states, "state"), counted(found.coverage.depth, "step"));
        return Outcome::incomplete;
    }
    fmt::print("PASS: {}, with no overlap{}.\n", states,
               setup.grants_in_stamp_order()
                   ? ", no deadlock and no grant out of order"
                   : " and no deadlock. This algorithm promises no order of grants");
    return Outcome::pass;
}

}  // namespace raa::lab
