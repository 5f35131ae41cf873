#include <fmt/format.h>

#include <cstdio>

#include "common/net/descriptor.hpp"
#include "common/text/text.hpp"
#include "node/lab/cli/commands.hpp"

namespace raa::lab {
namespace {

constexpr auto overview = R"(Usage: raa-lab COMMAND [OPTION...]

Steps raa's mutual exclusion algorithms, with no network.

Commands:
  raa-lab play   run a script of requests and deliveries, or choose each step
  raa-lab check  try every order of events, perhaps with a rule left out
  raa-lab grade  judge a node that is written in any language

{options}

`raa-lab COMMAND --help` says more.
)";

Outcome run(Words words) {
    const std::string name = words.size() > 1 ? lower_case(words[1]) : "";
    if (name == "play") return play_command(words.subspan(1));
    if (name == "check") return check_command(words.subspan(1));
    if (name == "grade") return grade_command(words.subspan(1));
    if (name == "help") return run(std::array{words[0], "--help"});
    CommandLine line{"raa-lab", overview};
    const std::vector<std::string> operands = line.parse(words, 0);
    throw line.misuse(fmt::format("{}choose play, check or grade",
                                  operands.empty() ? "" : quote(operands[0]) + " is no command; "));
}

}  // namespace
}  // namespace raa::lab

int main(int argc, char** argv) try {
    const raa::lab::Outcome outcome = raa::lab::run({argv, static_cast<std::size_t>(argc)});
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
        throw raa::Failure{raa::ExitCode::io, "cannot write the result: " + raa::error_text()};
    return raa::raw(outcome);
} catch (const raa::Answered&) {
    return 0;
} catch (const raa::Failure& failure) {
    raa::lab::say(failure.what());
    return raa::raw(failure.code());
} catch (const std::exception& error) {
    raa::lab::say(error.what());
    return raa::raw(raa::ExitCode::io);
}
