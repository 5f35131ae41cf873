// raa checkpoint: have every node write its state at one logical time, and put those states together.
#include <fmt/format.h>

#include <charconv>
#include <filesystem>
#include <fstream>
#include <set>

#include "common/codec/codec.hpp"
#include "common/text/text.hpp"
#include "node/cli/client_commands.hpp"
#include "node/cli/waiting.hpp"
#include "node/core/services/checkpoint/global_state.hpp"
#include "node/show/claims.hpp"
#include "node/show/json_output.hpp"

namespace raa::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view checkpoint_help =
    R"(Save the whole group's state at one logical time, and check it.

Usage: raa checkpoint take [--at T]
           prints the logical time, once every node has written to its state directory
       raa checkpoint verify STATE_DIR... [--at T] [--json]
           prints the global state, from the state directory of every member or a copy of it

{options}

Exit code: 0; 1 the states are no consistent cut; 64 wrong usage, T has passed, or there is no such
checkpoint; 65 a file is damaged; 69 no node, or a member is down; 77 no permission.

Examples:
  raa checkpoint take
  raa checkpoint verify state/a state/b state/c
)";

constexpr std::string_view file_prefix = "checkpoint-";
constexpr std::uintmax_t largest_file = 256 * limits::mib;

Failure unreadable(const fs::path& path, const std::error_code& error) {
    return {error == std::errc::permission_denied ? ExitCode::denied : ExitCode::usage,
            fmt::format("cannot read {}: {}; give state directories that this user can read",
                        quote(path.native()), error.message())};
}

std::set<LamportTime> checkpoints_in(const fs::path& directory) {
    std::set<LamportTime> times;
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator{directory, error}) {
        const std::string name = entry.path().filename();
        if (!name.starts_with(file_prefix)) continue;
        std::uint64_t time = 0;
        std::from_chars(name.data() + file_prefix.size(), name.data() + name.size(), time);
        if (name == fmt::format("{}{}", file_prefix, time)) times.insert(LamportTime{time});
    }
    if (error) throw unreadable(directory, error);
    return times;
}

LocalState read_checkpoint(const fs::path& directory, LamportTime at) {
    const fs::path path = directory / fmt::format("{}{}", file_prefix, raw(at));
    std::error_code error;
    const std::uintmax_t size = fs::file_size(path, error);
    if (error) throw unreadable(path, error);
    try {
        if (size > largest_file) throw codec::Malformed{fmt::format("it has {} bytes, which none has", size)};
        std::string bytes(size, '\0');
        if (!std::ifstream{path, std::ios::binary}.read(bytes.data(), std::ssize(bytes))) {
            throw unreadable(path, {errno, std::generic_category()});
        }
        return codec::decode_checkpoint(bytes);
    } catch (const codec::Malformed& fault) {
        throw Failure{
            ExitCode::damaged,
            fmt::format("cannot use the checkpoint {}: {}; copy it again, or choose another with --at",
                        quote(path.native()), fault.what())};
    }
}

void print(const GlobalState& global) {
    const auto name = [&](Member member) { return global.names.at(raw(member)); };
    fmt::print("checkpoint at logical time {}, {} members: {}\n", raw(global.at), global.names.size(),
               global.problems.empty() ? "consistent" : "NOT CONSISTENT");
    for (const std::string& problem : global.problems) fmt::print("  {}\n", problem);

    print_claims(global.claims, global.names);
    print_eventcounts(global.eventcounts);
    std::uint64_t total = 0;
    for (const GlobalState::InFlight& link : global.in_flight) total += link.messages;
    fmt::print("messages in flight: {}\n", total);
    for (const GlobalState::InFlight& link : global.in_flight) {
        fmt::print("  {} from {} to {}\n", link.messages, printable(name(link.from)),
                   printable(name(link.to)));
    }
}

int verify(std::span<const std::string> directories, std::optional<LamportTime> at, bool json) {
    std::map<LamportTime, std::vector<fs::path>> holders;
    for (const std::string& directory : directories) {
        for (const LamportTime time : checkpoints_in(directory)) holders[time].emplace_back(directory);
    }
    if (!at && !holders.empty()) at = holders.rbegin()->first;
    if (!at || !holders.contains(*at)) {
        throw Failure{ExitCode::usage,
                      holders.empty()
                          ? "those directories hold no checkpoint; run `raa checkpoint take` first"
                          : fmt::format("there is no checkpoint at {}; the latest is at {}", raw(*at),
                                        raw(holders.rbegin()->first))};
    }

    std::vector<LocalState> states;
    for (const fs::path& directory : holders.at(*at)) states.push_back(read_checkpoint(directory, *at));
    GlobalState global = assemble(states);
    if (global.at != *at) {
        global.problems.push_back(fmt::format("the files are named for logical time {}", raw(*at)));
    }
    if (json) {
        fmt::print("{}\n", to_json(global));
    } else {
        print(global);
    }
    return global.problems.empty() ? 0 : 1;
}

}  // namespace

int checkpoint_command(Words words) {
    ClientLine line{"raa checkpoint", checkpoint_help};
    std::optional<LamportTime> at;
    bool json = false;
    line.option("--at", "T",
                "take: a Lamport time that no node has passed (default: one soon); verify: which checkpoint "
                "(default: the latest)",
                at, integer_from<LamportTime>(0, limits::checkpoint_time));
    line.flag("--json", "verify: print one JSON object", json);
    const std::vector<std::string> operands = line.parse(words);

    if (operands.size() > 1 && operands.front() == "verify")
        return verify(std::span{operands}.subspan(1), at, json);
    if (operands.size() != 1 || operands.front() != "take") {
        throw line.misuse("say `take`, or `verify` with the members' state directories");
    }
    Channel channel{line.node(), "raa checkpoint take"};
    await_joining(channel);
    fmt::print("{}\n", expect<call::Value>(channel.call(call::Checkpoint{.at = at})).value);
    return 0;
}

}  // namespace raa::cli
