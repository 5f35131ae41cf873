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
#include "node/cli/commands.hpp"
#include "node/cli/keygen_command.hpp"
#include "node/cli/node_options.hpp"
#include "node/server/process.hpp"

namespace raa::cli {
namespace {

// A mistyped command would be taken for a peer. Every address has a colon, or starts with its port.
void refuse_stray_command(std::string_view first) {
    const bool is_word = !first.empty() && std::isalpha(static_cast<unsigned char>(first.front())) != 0;
    if (first == "serve" || !is_word || first.find_first_of(":.") != std::string_view::npos) return;
    std::vector<std::string_view> commands;
    std::ranges::transform(all_commands, std::back_inserter(commands), &Command::name);
    throw Failure{ExitCode::usage,
                  first == "monitor" ? "the monitor is a program of its own; run raa-monitor"
                                     : fmt::format("{} is not a command; choose from {}, or see `raa --help`",
                                                   quote(first), fmt::join(commands, ", "))};
}

void start_node(const NodeArguments& typed) try {
    if (typed.check) return check_node(node_options(typed));
    const Descriptor signals = server::prepare_process();
    server::run(node_options(typed), signals);
} catch (const Failure& failure) {
    // The message names options, and the operator may see none of them on the command line. The two codes are
    // those of a node that has been running.
    if (typed.sources.empty() || failure.code() == ExitCode::settings || failure.code() == ExitCode::io)
        throw;
    throw Failure{failure.code(), fmt::format("with {}: {}", listed(typed.sources), failure.what())};
}

void dispatch(Words words, NodeArguments& typed) {
    const std::string_view first = words.size() > 1 ? words[1] : "";
    if (first == "help") return dispatch(std::array<const char*, 2>{words[0], "--help"}, typed);
    if (first == "keygen") return keygen_command(words.subspan(1));
    refuse_stray_command(first);
    parse_node_line(words, typed);
    start_node(typed);
}

}  // namespace
}  // namespace raa::cli

int main(int argc, char** argv) {
    using namespace raa;
    prctl(PR_SET_NAME, program_invocation_short_name);  // so that `ps` and `pkill -x` know a node as raa
    cli::NodeArguments typed;
    const auto fail = [&typed](const std::exception& error, ExitCode code) {
        const bool json = typed.options.log_format == server::LogFormat::json && !typed.check;
        const std::string line =
            json ? server::json_line(host_now().wall, "", server::Level::problem, error.what())
                 : fmt::format("raa: {}", error.what());
        std::fprintf(stderr, "%s\n", line.c_str());
        return raw(code);
    };
    try {
        cli::dispatch({argv, static_cast<std::size_t>(argc)}, typed);
        return raw(ExitCode::ok);
    } catch (const Answered&) {
        return raw(ExitCode::ok);
    } catch (const Failure& failure) {
        return fail(failure, failure.code());
    } catch (const std::exception& error) {  // the system is out of threads, descriptors or memory
        return fail(error, ExitCode::io);
    }
}
