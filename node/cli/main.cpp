#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdio>

#include "node/cli/client_commands.hpp"
#include "node/job/signals.hpp"

namespace raa::cli {
namespace {

// The node is a module, as loading ZeroMQ and all that it needs takes longer than the whole of `raa lock`.
int run_node(std::span<char*> words) {
    void* module = dlopen(RAA_NODE_MODULE, RTLD_NOW);
    void* entry = module != nullptr ? dlsym(module, "raa_node_main") : nullptr;
    if (entry == nullptr) {
        throw Failure{ExitCode::unavailable,
                      fmt::format("cannot load the node ({}); build or install raa again", dlerror())};
    }
    return reinterpret_cast<int (*)(int, char**)>(entry)(static_cast<int>(words.size()), words.data());
}

int run(std::span<char*> words) {
    // `raa --node 1235 lock ...` means `raa lock --node 1235 ...`.
    const std::string_view first = words.size() > 1 ? words[1] : "";
    const std::size_t place = first == "--node" ? 3 : first.starts_with("--node=") ? 2 : 1;
    if (place >= words.size()) return run_node(words);

    const std::string_view name = words[place];
    const auto command = name == "lock"         ? lock_command
                         : name == "once"       ? once_command
                         : name == "break"      ? break_command
                         : name == "status"     ? status_command
                         : name == "history"    ? history_command
                         : name == "drain"      ? drain_command
                         : name == "member"     ? member_command
                         : name == "eventcount" ? eventcount_command
                         : name == "checkpoint" ? checkpoint_command
                                                : nullptr;
    if (command == nullptr) return run_node(words);
    catch_fatal_signals();
    std::rotate(&words[1], &words[place], &words[place] + 1);
    const int code = command(words.subspan(1));
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
        throw Failure{ExitCode::io, fmt::format("cannot write the result: {}", error_text())};
    }
    return code;
}

}  // namespace

void say(std::string_view line) {
    std::fprintf(stderr, "raa: %.*s\n", static_cast<int>(line.size()), line.data());
}

}  // namespace raa::cli

int main(int argc, char** argv) {
    try {
        return raa::cli::run({argv, static_cast<std::size_t>(argc)});
    } catch (const raa::Answered&) {
        return 0;
    } catch (const raa::Failure& failure) {
        raa::cli::say(failure.what());
        return raa::raw(failure.code());
    } catch (const std::exception& error) {
        raa::cli::say(error.what());
        return raa::raw(raa::ExitCode::io);
    }
}
