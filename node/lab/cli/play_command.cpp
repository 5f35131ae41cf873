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

      --step            go through FILE a step at a time; you can undo, branch off and save
      --brief           leave out the nodes' states, but for the last
      --html FILE       draw the run as a page that steps, and saves SVG
      --svg FILE        draw it as a picture for a slide
  -a, --algorithm NAME  in place of the script's: ricart-agrawala, lamport, maekawa, central or none
      --without RULE    leave out tie-break, clock-update, fifo or inquire
  -n, --nodes N         A, B, C and so on, unless the script names them (default 3)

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
    Arguments arguments{"raa-lab play", fmt::format(fmt::runtime(play_help), command_forms())};
    bool step = false;
    bool brief = false;
    std::size_t nodes = 3;
    SetupOptions options;
    Drawings drawings;
    arguments.flag("", {"step"}, step);
    arguments.flag("", {"brief"}, brief);
    count_option(arguments, "n", "nodes", nodes, 1, most_nodes);
    options.declare(arguments);
    drawings.declare(arguments);
    const std::vector<std::string> files = arguments.parse(words);
    if (files.size() > 1)
        throw arguments.misuse(fmt::format("it plays one script, and {} is a second", quote(files[1])));

    Script script{{.nodes = lettered_nodes(nodes)}};
    if (!files.empty()) {
        if (step && files[0] == "-")
            throw arguments.misuse("--step reads your choices from stdin; name a file");
        for (const auto& drawing : {drawings.html, drawings.svg}) {
            if (std::error_code missing; drawing && std::filesystem::equivalent(*drawing, files[0], missing))
                throw arguments.misuse(
                    fmt::format("the drawing would overwrite the script {}", quote(files[0])));
        }
        script = parse_script(read_script(files[0]), files[0], script.setup);
    }
    options.apply_to(script.setup);
    const Detail detail = brief ? Detail::sentences : Detail::tables;
    return files.empty() || step ? prompt(script, detail, drawings)
                                 : run_script(script, files[0], detail, drawings);
}

}  // namespace raa::lab
