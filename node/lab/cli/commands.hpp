// The commands of raa-lab, and what they share.
#pragma once

#include "common/options/command_line.hpp"
#include "node/lab/stage/setup.hpp"
#include "node/lab/view/trace.hpp"

namespace raa::lab {

// Exit codes beside those of ExitCode.
enum class Outcome : std::uint8_t { pass = 0, fail = 1, incomplete = 2 };

Outcome play_command(Words words);
Outcome check_command(Words words);
Outcome grade_command(Words words);

void say(std::string_view line);  // on stderr

// These throw Failure{io}.
std::string read_script(const std::string& path);  // "-" is stdin
void write_file(const std::string& path, std::string_view content);

enum class Format : std::uint8_t { script, svg, html };

// By the end of its name; nothing if that says nothing. Throws Failure{usage} for a kind that is never
// written.
std::optional<Format> format_of(const std::string& path);
// For an option that names a file of that format.
std::function<std::string(const std::string&)> file_of(Format format);

// -a and --without
struct SetupOptions {
    std::optional<Algorithm> algorithm;
    std::set<Rule> without;

    void declare(CommandLine& line);
    void apply_to(Setup& setup) const;
};

// --html and --svg
struct Drawings {
    std::optional<std::string> html;
    std::optional<std::string> svg;

    void declare(CommandLine& line);
    void write(const Trace& trace) const;
};

}  // namespace raa::lab
