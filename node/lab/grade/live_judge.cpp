#include "node/lab/grade/live_judge.hpp"

#include <regex>

#include "common/text/duration.hpp"
#include "node/lab/grade/submission.hpp"
#include "node/lab/view/words.hpp"

namespace raa::lab {
namespace {

// A program may print "leave" a moment after it has let the next one in. So an overlap counts only if it
// lasts this long, or for half of the hold that ends it.
constexpr std::size_t looks_of_grace = std::chrono::milliseconds{250} / LiveJudge::between_looks;
constexpr std::size_t entries_passed_over = 20;  // for each node
constexpr std::size_t steps_kept = 20;
constexpr std::size_t longest_line_read = 300;

// True for "enter", and false for "leave". "Entering" counts, and "center" and "wants to enter" do not.
std::optional<bool> passage_in(std::string_view line) {
    static const std::regex colour{"\x1b\\[[0-9;]*m"};
    static const std::regex word{"(^|[^a-z])(to |(?:can)?not |before )?(enter|leav)"};
    const std::string plain =
        lower_case(std::regex_replace(std::string{clip(line, longest_line_read)}, colour, ""));
    std::smatch found;
    if (!std::regex_search(plain, found, word) || found[2].matched) return std::nullopt;
    return found[3] == "enter";
}

}  // namespace

void LiveJudge::read(std::size_t node, std::string_view line, Duration since_start) {
    Node& it = nodes_.at(node);
    const std::optional<bool> enters = passage_in(line);
    if (!enters) return;
    if (*enters && it.inside) {
        misread_ = fmt::format(R"(Node {} printed "enter" twice with no "leave" between, last in '{}'.)",
                               node, excerpt(trim(line), 120));
    }
    if (*enters == it.inside) return;
    if (*enters) {
        for (Node& each : nodes_) ++each.overtaken;
        it = {.inside = true, .just_entered = true, .entries = it.entries + 1};
        ++entries_;
    } else {
        judge_overlaps_of(node, true);
        it.inside = false;
        has_seen_leave_ = true;
        accused_.erase(node);
    }
    if (overlap_) return;
    longest_silence_ = std::max(longest_silence_, since_start - std::exchange(last_line_, since_start));

    Trace::Step& step =
        steps_.emplace_back(Trace::Step{fmt::format("after {}", approximately(since_start)),
                                        static_cast<Member>(node),
                                        *enters ? "enters" : "leaves",
                                        {fmt::format("Node {} prints: {}", node, excerpt(trim(line), 120))}});
    for (const Node& each : nodes_)
        step.after.push_back({.phase = each.inside ? Phase::holding : Phase::idle,
                              .state = each.inside ? "HOLDS" : "outside"});
    if (steps_.size() > steps_kept) steps_.pop_front();
}

void LiveJudge::end_look(std::optional<std::size_t> frozen) {
    std::vector<std::size_t> holders;
    for (std::size_t node = 0; node < nodes_.size(); ++node) {
        Node& it = nodes_[node];
        if (std::exchange(it.just_entered, false) || !it.inside || frozen == node) continue;
        if (++it.looks == 1) ++long_holds_;
        for (const std::size_t other : holders) ++together_[{other, node}];
        holders.push_back(node);
    }
    for (const std::size_t node : holders) judge_overlaps_of(node, false);
}

void LiveJudge::judge_overlaps_of(std::size_t node, bool has_left) {
    const auto concerns = [&](const auto& pair) {
        return pair.first.first == node || pair.first.second == node;
    };
    for (const auto& pair : together_) {
        const auto& [nodes, looks] = pair;
        if (overlap_ || !concerns(pair)) continue;
        if (looks < looks_of_grace && (!has_left || 2 * looks <= nodes_[node].looks)) continue;
        accused_ = {nodes.first, nodes.second};
        overlap_ = {Fault::overlap,
                    fmt::format("Nodes {} and {} were both inside, for at least {}.", nodes.first,
                                nodes.second, approximately(between_looks * static_cast<int>(looks)))};
    }
    if (has_left) std::erase_if(together_, concerns);
}

std::optional<Misconduct> LiveJudge::lack_of_progress(Duration lasted) const {
    if (entries_ == 0) {
        return Misconduct{
            Fault::deadlock,
            fmt::format(R"(In {}, no node printed a line with "enter". --duration allows more.)",
                        approximately(lasted))};
    }
    if (const Duration silence = lasted - last_line_; silence > std::max(lasted / 2, 3 * longest_silence_))
        return Misconduct{Fault::deadlock,
                          fmt::format("Nobody entered or left in the last {}.", approximately(silence))};
    for (std::size_t node = 0; node < nodes_.size(); ++node) {
        // A short delay of one node may let a quick program enter many times.
        if (nodes_[node].overtaken < std::max(entries_passed_over * nodes_.size(), entries_ / 2)) continue;
        return Misconduct{Fault::starvation,
                          fmt::format("Node {} did not enter during the last {} entries of others.", node,
                                      nodes_[node].overtaken)};
    }
    return std::nullopt;
}

Grade LiveJudge::grade(Duration lasted) const {
    Grade grade{.nodes = nodes_.size()};
    for (const Node& node : nodes_) grade.entries.push_back(node.entries);
    grade.notes.emplace_back(
        "This was one run, judged by what the program printed. It cannot show that other orders of messages "
        "are safe, nor an overlap of a few milliseconds, the cost in messages, or the order of requests.");
    if (overlap_ && (misread_ || !has_seen_leave_)) {
        grade.doubt = (has_seen_leave_ ? *misread_ : R"(No node printed a line with "leave".)") +
                      " So its lines do not show when it is inside. Print each word once for an entry.";
    } else if (const std::optional<Misconduct> fault = overlap_ ? overlap_ : lack_of_progress(lasted)) {
        Trace trace{.subtitle = fmt::format("{} in a live run", name_of(fault->fault)),
                    .steps = {steps_.begin(), steps_.end()}};
        for (std::size_t node = 0; node < nodes_.size(); ++node) trace.nodes.push_back(std::to_string(node));
        if (!trace.steps.empty()) {
            trace.steps.back().alarm = fault->text;
            trace.steps.back().overlap = overlap_.has_value();
        }
        grade.failure = {*fault, trace};
    } else if (const auto idle = std::ranges::find(grade.entries, 0U); idle != grade.entries.end()) {
        grade.doubt = fmt::format(
            "Node {} never entered, in a run too short to call that starvation. --duration allows more.",
            idle - grade.entries.begin());
    } else if (2 * long_holds_ < entries_) {
        grade.doubt = "Most holds were too brief for an overlap to show. Stay inside for 20 ms or more.";
    }
    return grade;
}

}  // namespace raa::lab
