#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdio>

#include "node/cli/client_commands.hpp"
#include "node/job/signals.hpp"

namespace raa::cli {

void* module_entry(const char* name) {
    void* module = dlopen(RAA_NODE_MODULE, RTLD_NOW);
    void* entry = module != nullptr ? dlsym(module, name) : nullptr;
    if (entry == nullptr) {
        throw Failure{ExitCode::unavailable,
                      fmt::format("cannot load the node ({}); build or install raa again", dlerror())};
    }
    return entry;
}

namespace {

int run_node(std::span<char*> words) {
    auto* const node_main = reinterpret_cast<int (*)(int, char**)>(module_entry("raa_node_main"));
    return node_main(static_cast<int>(words.size()), words.data());
}

// `raa --node 1235 lock ...` means `raa lock --node 1235 ...`.
std::size_t place_of_command(std::span<char*> words) {
    std::size_t place = 1;
    while (place < words.size()) {
        const std::string_view word = words[place];
        const std::string_view option = word.substr(0, word.find('='));
        if (option != "--node" && option != "--key-file") break;
        place += option == word ? 2 : 1;
    }
    return place;
}

int run(std::span<char*> words) {
    const std::size_t place = place_of_command(words);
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
