// raa-node, the helper program that `raa` becomes for `raa -l ...`, `raa serve`, `raa keygen`, and whatever
// is no command at all, such as `raa --help`.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/prctl.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdio>

#include "common/clock/host.hpp"
#include "common/text/text.hpp"
#include "node/cli/check_command.hpp"
#include "node/cli/keygen_command.hpp"
#include "node/cli/node_options.hpp"
#include "node/server/process.hpp"

namespace raa::cli {
namespace {

constexpr auto commands = name_list("serve", "lock", "once", "break", "status", "history", "drain", "member",
                                    "eventcount", "checkpoint", "keygen");

// A mistyped command would be taken for a peer. Every address has a colon, or starts with its port.
void refuse_stray_command(std::string_view first) {
    const bool is_word = !first.empty() && std::isalpha(static_cast<unsigned char>(first.front())) != 0;
    if (first == "serve" || !is_word || first.find_first_of(":.") != std::string_view::npos) return;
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

// `json` says how to tell of an error.
void dispatch(Words words, bool& json) {
    if (words.size() < 2) {
        throw Failure{ExitCode::usage, "nothing to do; start a node with `raa -l 1234`, or see `raa --help`"};
    }
    const std::string_view first = words[1];
    if (first == "help") return dispatch(std::array<const char*, 2>{words[0], "--help"}, json);
    if (first == "keygen") return keygen_command(words);
    refuse_stray_command(first);
    const NodeArguments typed = parse_node_line(words);
    refuse_command_among(typed.peers);
    if (typed.check) return check_node(node_options(typed));
    json = wants_json_log(typed);
    const Descriptor signals = server::prepare_process();
    server::run(node_options(typed), signals);
}

}  // namespace
}  // namespace raa::cli

int main(int argc, char** argv) {
    using namespace raa;
    prctl(PR_SET_NAME, program_invocation_short_name);  // so that `ps` and `pkill -x` know a node as raa
    bool json = false;
    const auto fail = [&json](const std::exception& error, ExitCode code) {
        const std::string line =
            json ? server::json_line(host_now().wall, "", server::Level::problem, error.what())
                 : fmt::format("raa: {}", error.what());
        std::fprintf(stderr, "%s\n", line.c_str());
        return raw(code);
    };
    try {
        cli::dispatch({argv, static_cast<std::size_t>(argc)}, json);
        return raw(ExitCode::ok);
    } catch (const Answered&) {
        return raw(ExitCode::ok);
    } catch (const Failure& failure) {
        return fail(failure, failure.code());
    } catch (const std::exception& error) {  // the system is out of threads, descriptors or memory
        return fail(error, ExitCode::io);
    }
}
