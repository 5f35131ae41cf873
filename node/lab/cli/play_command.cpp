#include <filesystem>

#include "common/text/text.hpp"
#include "node/lab/cli/commands.hpp"
#include "node/lab/cli/player.hpp"
#include "node/lab/cli/prompt.hpp"

namespace raa::lab {
namespace {

constexpr auto play_help = R"(Usage: raa-lab play [OPTION...] [FILE]

Runs a script, and prints each step with its reason and every node's clock, state and queue.
With no FILE it lists what can happen next, and you choose. FILE - is stdin.

{{options}}

A script:
  nodes A B C        # in the order that breaks ties
  request A
  request B          # both stamped 1: a tie
  deliver B A        # the oldest message from B to A
  deliver all
  expect holds A

Its steps:
{}
Exits with 1 after an overlap or an `expect` that fails, and with 65 at a wrong line.
)";

Outcome run_script(const Script& script, const std::string& file, Detail detail, const Drawings& drawings) {
    Cluster cluster{script.setup};
    fmt::print("{}", heading(cluster.trace()));
    const bool passed = std::ranges::all_of(script.commands, [&](const Command& command) {
        try {
            return play(cluster, command, detail);
        } catch (const Failure& failure) {
            throw at_line(file, command.line, failure);
        }
    });
    if (detail == Detail::sentences) print_state(cluster);
    print_summary(cluster);
    drawings.write(cluster.trace());
    return passed ? Outcome::pass : Outcome::fail;
}

}  // namespace

Outcome play_command(Words words) {
    const std::string help = fmt::format(play_help, command_forms());
    CommandLine line{"raa-lab play", help};
    bool step = false;
    bool brief = false;
    std::size_t nodes = 3;
    SetupOptions options;
    Drawings drawings;
    line.flag("--step", "go through FILE a step at a time; you can undo, branch off and save", step);
    line.flag("--brief", "leave out the nodes' states, but for the last", brief);
    line.option("-n,--nodes", "N", "A, B, C and so on, unless the script names them (default 3)", nodes,
                integer_from<std::size_t>(1, most_nodes));
    options.declare(line);
    drawings.declare(line);
    const std::vector<std::string> files = line.parse(words);
    if (files.size() > 1)
        throw line.misuse(fmt::format("it plays one script, and {} is a second", quote(files[1])));

    Script script{{.nodes = lettered_nodes(nodes)}};
    if (!files.empty()) {
        if (step && files[0] == "-") throw line.misuse("--step reads your choices from stdin; name a file");
        for (const auto& drawing : {drawings.html, drawings.svg}) {
            if (std::error_code missing; drawing && std::filesystem::equivalent(*drawing, files[0], missing))
                throw line.misuse(fmt::format("the drawing would overwrite the script {}", quote(files[0])));
        }
        script = parse_script(read_script(files[0]), files[0], script.setup);
    }
    options.apply_to(script.setup);
    const Detail detail = brief ? Detail::sentences : Detail::tables;
    return files.empty() || step ? prompt(script, detail, drawings)
                                 : run_script(script, files[0], detail, drawings);
}

}  // namespace raa::lab
