#include <fmt/format.h>

#include <algorithm>
#include <cstdio>

#include "node/cli/client_commands.hpp"
#include "node/job/signals.hpp"

namespace raa::cli {

const char* const helper_directory = RAA_HELPER_DIRECTORY;

namespace {

using RunCommand = int (*)(Words);

RunCommand client_command(std::string_view word) {
#define RAA_MATCH(name, summary) \
    if (word == #name) return name##_command;
    RAA_CLIENT_COMMANDS(RAA_MATCH)
    return nullptr;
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
    if (place >= words.size()) become_node(words);

    const auto command = client_command(words[place]);
    if (command == nullptr) become_node(words);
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
