#include "node/lab/cli/marking.hpp"

#include <map>
#include <set>

#include "node/lab/cli/commands.hpp"
#include "node/lab/grade/report.hpp"
#include "node/lab/grade/submission.hpp"
#include "node/lab/view/drawing.hpp"
#include "node/lab/view/words.hpp"

namespace raa::lab {
namespace {

namespace fs = std::filesystem;

void make_directory(const fs::path& path) {
    if (std::error_code error; !fs::create_directories(path, error) && error)
        throw Failure{ExitCode::io,
                      fmt::format("cannot make the folder {}: {}", quote(path.string()), error.message())};
}

// Archives and editors leave folders that are nobody's submission, and an earlier marking may have.
std::set<std::string> folders_in(const fs::path& submissions, const std::vector<fs::path>& outputs) {
    std::error_code error;
    const fs::directory_iterator entries{submissions, error};
    std::set<std::string> folders;
    for (const fs::directory_entry& entry : entries) {
        std::error_code missing;
        const std::string name = entry.path().filename().string();
        const auto is_this = [&](const fs::path& output) {
            return fs::equivalent(output, entry.path(), missing);
        };
        if (entry.is_directory(missing) && !name.starts_with('.') && name != "__MACOSX" &&
            std::ranges::none_of(outputs, is_this))
            folders.insert(name);
    }
    if (!folders.empty()) return folders;
    throw Failure{error ? ExitCode::io : ExitCode::usage,
                  fmt::format("found no submissions in {}: {}; give it a folder for each student",
                              quote(submissions.string()), error ? error.message() : "it has no folders")};
}

Grade grade_or_no_start(const std::function<Grade()>& attempt) try {
    return attempt();
} catch (const Failure& failure) {
    if (failure.code() != ExitCode::not_found && failure.code() != ExitCode::cannot_run) throw;
    return {.failure = Grade::Counterexample{{Fault::no_start, failure.what()}}};
}

}  // namespace

bool save_inputs(const Grade& grade, const fs::path& directory) {
    const std::vector<std::string> inputs =
        grade.failure ? grade.failure->inputs : std::vector<std::string>{};
    const auto file_of_node = [&](std::size_t node) {
        return directory / fmt::format("node-{}.jsonl", node);
    };
    if (!inputs.empty()) make_directory(directory);
    std::size_t node = 0;
    for (; node < inputs.size(); ++node) write_file(file_of_node(node), inputs[node]);
    for (std::error_code missing; fs::remove(file_of_node(node), missing);) ++node;
    return !inputs.empty();
}

void mark_class(const Class& where, const std::function<Grade(const std::string& folder)>& judge) {
    const fs::path pages = where.sheet.stem().string() + "-pages";  // beside the sheet
    const fs::path beside = where.sheet.parent_path();
    const std::set<std::string> folders =
        folders_in(where.submissions, {beside / pages, where.saved_inputs.value_or("")});
    std::string sheet = heading_row();
    write_file(where.sheet, sheet);

    std::map<Verdict, std::size_t> verdicts;
    for (std::size_t number = 1; const std::string& folder : folders) {
        fmt::print("[{}/{}] {}: ", number++, folders.size(), printable(folder));
        std::fflush(stdout);
        const Grade grade = grade_or_no_start([&] { return judge(where.submissions / folder); });
        fmt::print("{}\n", excerpt(headline(grade), 120));
        ++verdicts[grade.verdict()];

        const fs::path page = pages / (std::string{clip(folder, 240)} + ".html");
        if (grade.failure) {
            Trace trace = trace_to_draw(grade);
            trace.title = printable(folder);
            make_directory(beside / pages);
            write_file(beside / page, html_page(trace));
        } else {
            std::error_code missing;
            fs::remove(beside / page, missing);  // of an earlier marking
        }
        if (where.saved_inputs) save_inputs(grade, fs::path{*where.saved_inputs} / folder);
        // After each row, so that an interruption loses none.
        write_file(where.sheet, sheet += row_of(folder, grade, grade.failure ? page.string() : ""));
    }
    fmt::print("{} passed, {} failed and {} could not be judged. The marks are in {}.\n",
               verdicts[Verdict::pass], verdicts[Verdict::fail], verdicts[Verdict::incomplete],
               quote(where.sheet.string()));
}

}  // namespace raa::lab
