#include "node/cli/node_command.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdio>

#include "common/text/text.hpp"
#include "node/cli/node_options.hpp"
#include "node/server/process.hpp"

namespace raa::cli {
namespace {

constexpr auto commands = name_list("serve", "lock", "status", "eventcount", "checkpoint", "keygen");

// CLI11 would take a mistyped or misplaced command for a peer.
void refuse_stray_command(const std::vector<std::string>& words) {
    const std::string& first = words[1];
    if (first == "serve" || first.starts_with('-') || first.find_first_of(":0123456789") != std::string::npos)
        return;
    throw Failure{ExitCode::usage,
                  first == "monitor" ? "the monitor is a program of its own; run raa-monitor"
                                     : fmt::format("{} is not a command; choose from {}, or see `raa --help`",
                                                   quote(first), fmt::join(commands, ", "))};
}

void refuse_command_among(const std::vector<std::string>& peers) {
    const auto found = std::ranges::find_first_of(peers, commands);
    if (found == peers.end()) return;
    throw Failure{ExitCode::usage,
                  fmt::format("a command comes before its options; write `raa {} ...`", *found)};
}

void dispatch(std::vector<std::string> words) {
    if (words.size() < 2) {
        throw Failure{ExitCode::usage, "nothing to do; start a node with `raa -l 1234`, or see `raa --help`"};
    }
    if (words[1] == "help") words = {words[0], "--help"};
    if (words[1] == "keygen") {
        if (const auto path = parse_keygen_line(words)) net::write_new_secret(*path);
        return;
    }
    refuse_stray_command(words);
    if (const auto typed = parse_node_line(std::move(words))) {
        refuse_command_among(typed->peers);
        const Descriptor signals = server::prepare_process();
        server::run(node_options(*typed), signals);
    }
}

}  // namespace

int node_main(int argc, char** argv) {
    const auto fail = [](const std::exception& error, ExitCode code) {
        std::fprintf(stderr, "raa: %s\n", error.what());
        return raw(code);
    };
    try {
        dispatch({argv, argv + argc});
        return raw(ExitCode::ok);
    } catch (const Failure& failure) {
        return fail(failure, failure.code());
    } catch (const std::exception& error) {  // the system is out of threads, descriptors or memory
        return fail(error, ExitCode::io);
    }
}

}  // namespace raa::cli
