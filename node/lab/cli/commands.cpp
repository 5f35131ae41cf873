#include "node/lab/cli/commands.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <filesystem>
#include <fstream>

#include "common/net/descriptor.hpp"
#include "common/text/text.hpp"
#include "node/lab/stage/script.hpp"
#include "node/lab/view/drawing.hpp"

namespace raa::lab {

void say(std::string_view line) {
    std::fflush(stdout);
    std::fprintf(stderr, "raa-lab: %.*s\n", static_cast<int>(line.size()), line.data());
}

std::string read_script(const std::string& path) {
    std::ifstream file{path == "-" ? "/dev/stdin" : path, std::ios::binary};
    std::string text(longest_script + 1, '\0');
    file.read(text.data(), std::ssize(text));
    if (!file.is_open() || file.bad())
        throw Failure{ExitCode::io, fmt::format("cannot read {}: {}", quote(path), error_text())};
    text.resize(static_cast<std::size_t>(file.gcount()));
    if (text.size() > longest_script)
        throw Failure{ExitCode::damaged, fmt::format("{} has more than 1 MiB; is it a script?", quote(path))};
    return text;
}

void write_file(const std::string& path, std::string_view content) {
    std::ofstream file{path, std::ios::binary};
    file << content;
    file.close();
    if (!file) throw Failure{ExitCode::io, fmt::format("cannot write {}: {}", quote(path), error_text())};
}

std::optional<Format> format_of(const std::string& path) {
    const std::string ending = lower_case(std::filesystem::path{path}.extension().string());
    constexpr auto foreign = name_list(".pdf", ".png", ".jpg", ".jpeg", ".gif", ".webp", ".eps", ".ps",
                                       ".tex", ".ppt", ".pptx", ".odp", ".doc", ".docx");
    if (std::ranges::count(foreign, ending) != 0) {
        throw Failure{
            ExitCode::usage,
            fmt::format("raa-lab writes no {} files, but only .lab, .html and .svg; slide programs read "
                        "SVG, and rsvg-convert makes PDF or PNG of it",
                        ending)};
    }
    if (ending == ".lab") return Format::script;
    if (ending == ".svg") return Format::svg;
    return ending == ".html" || ending == ".htm" ? std::optional{Format::html} : std::nullopt;
}

std::function<std::string(const std::string&)> file_of(Format format) {
    return [format](const std::string& path) {
        if (format_of(path).value_or(format) == format) return path;
        throw Failure{ExitCode::usage,
                      fmt::format("{} is the name of another kind of file; end it in {}", quote(path),
                                  name_list(".lab", ".svg", ".html").at(raw(format)))};
    };
}

void SetupOptions::declare(CommandLine& line) {
    line.option("-a,--algorithm", one_of<Algorithm>(), "by default the script's, or else the first",
                algorithm, parse_algorithm);
    line.option("--without", one_of<Rule>(), "leave out this rule; may be repeated",
                [this](const std::string& text) { without.merge(parse_rules(text)); });
}

void SetupOptions::apply_to(Setup& setup) const {
    setup.algorithm = algorithm.value_or(setup.algorithm);
    setup.without.insert(without.begin(), without.end());
}

void Drawings::declare(CommandLine& line) {
    line.option("--html", "FILE", "draw the run or the counterexample as a page that steps, and saves SVG",
                html, file_of(Format::html));
    line.option("--svg", "FILE", "draw it as a picture for a slide", svg, file_of(Format::svg));
}

void Drawings::write(const Trace& trace) const {
    if (html) write_file(*html, html_page(trace));
    if (svg) write_file(*svg, svg_picture(trace));
}

}  // namespace raa::lab
