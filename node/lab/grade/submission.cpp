#include "node/lab/grade/submission.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "common/clock/host.hpp"
#include "common/text/duration.hpp"
#include "common/text/text.hpp"

namespace raa::lab {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t most_lines = 1'000;  // in one answer
constexpr int deepest_nesting = 64;

// Returns false at `done`.
bool add_to(Answer& answer, const std::string& line, Member from, std::size_t size) {
    const auto junk = [&](std::string_view why) {
        return Misconduct{Fault::junk, fmt::format("printed '{}', {}", excerpt(line), why)};
    };
    const Json::parser_callback_t limit_depth = [&](int depth, Json::parse_event_t /*event*/,
                                                    Json& /*value*/) {
        if (depth > deepest_nesting)
            throw junk(fmt::format("which is nested more than {} deep", deepest_nesting));
        return true;
    };
    Json object = Json::parse(line, limit_depth, false);
    if (!object.is_object())
        throw junk("which is not a JSON object. Print one on each line, and anything else to stderr");

    const Json type = object["type"];
    if (type == "done") return false;
    if (type == "enter") {
        ++answer.entries;
        return true;
    }
    if (type != "send") throw junk(R"(whose "type" is not "send", "enter" or "done")");
    const Json to = object["to"];
    if (!to.is_number_unsigned() || to.get<std::uint64_t>() >= size)
        throw junk(fmt::format(R"(whose "to" is not a number from 0 to {})", size - 1));
    if (!object.contains("body")) throw junk(R"(which has no "body")");
    answer.sends.push_back({Stimulus::message, Member{to.get<std::uint8_t>()}, from, object["body"].dump()});
    return true;
}

}  // namespace

std::string line_for(const Input& input, std::size_t size) {
    Json line{{"type", name_of(input.type)}};
    if (input.type == Stimulus::init) line.update({{"id", raw(input.to)}, {"nodes", size}});
    if (input.type == Stimulus::message)
        line.update({{"from", raw(input.from)}, {"body", Json::parse(input.body)}});
    return line.dump();
}

std::string excerpt(std::string_view text, std::size_t length) {
    return printable(clip(text, length)) + (text.size() > length ? "..." : "");
}

Answer Submission::tell(const Input& input) {
    if (host_instant() >= deadline_) throw OutOfTime{};
    ++inputs_;
    Copy& copy = children_.at(raw(input.to));
    const bool starts = !copy.child || copy.spoilt;
    if (starts) copy = {std::make_unique<Child>(program_)};
    if (input.type == Stimulus::init) copy.child->forget_errors();

    const std::string line = line_for(input, size());
    try {
        return converse(input.to, line, host_instant() + (starts ? 2 : 1) * timeout_);
    } catch (const Misconduct& misconduct) {
        copy.spoilt = true;
        throw Misconduct{misconduct.fault, fmt::format("Given {}, node {} {}.", excerpt(line, 120),
                                                       raw(input.to), misconduct.text)};
    }
}

Answer Submission::converse(Member node, const std::string& line, Instant deadline) const {
    Child& child = *children_.at(raw(node)).child;
    const Duration allowed = deadline - host_instant();
    child.post(line);
    Answer answer;
    std::string printed;
    for (std::size_t lines = 0; lines < most_lines; ++lines) {
        switch (child.read_line(printed, deadline)) {
        case Child::Trouble::none:
            break;
        case Child::Trouble::late:
            throw Misconduct{
                Fault::hang,
                fmt::format(
                    R"(did not end its answer within {}. End each with {{"type":"done"}} and a newline, )"
                    "and flush stdout",
                    approximately(allowed))};
        case Child::Trouble::closed:
            throw Misconduct{Fault::crash, child.how_it_ended(std::min(deadline, host_instant() + timeout_))};
        case Child::Trouble::overlong:
            throw Misconduct{Fault::flood, fmt::format("printed a line of more than {} bytes: '{}'",
                                                       Child::longest_line, excerpt(child.unread(), 40))};
        }
        if (trim(printed).empty() || add_to(answer, printed, node, size())) continue;
        if (trim(child.unread()).empty()) return answer;
        throw Misconduct{Fault::junk,
                         fmt::format(R"(printed '{}' after "done", which must come last, and once)",
                                     excerpt(trim(child.unread())))};
    }
    throw Misconduct{Fault::flood, fmt::format(R"(printed {} lines with no "done")", most_lines)};
}

void Submission::stop() {
    for (Copy& copy : children_) copy = {};
}

std::vector<std::string> Submission::errors(Member node) const {
    const Copy& copy = children_.at(raw(node));
    std::istringstream text{copy.child ? copy.child->errors() : ""};
    std::vector<std::string> lines;
    for (std::string line; std::getline(text, line);) {
        if (!trim(line).empty()) lines.push_back(excerpt(line, 200));
    }
    constexpr std::ptrdiff_t shown = 12;
    if (std::ssize(lines) > shown) lines.erase(lines.begin(), lines.end() - shown);
    return lines;
}

}  // namespace raa::lab
