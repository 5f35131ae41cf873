// Judges the lines of a live run. The grader looks at every copy's output again and again. Lines of different
// copies that it finds in one look have no known order, so only holds that span a whole look can overlap.
#pragma once

#include <deque>
#include <map>
#include <set>

#include "node/lab/grade/grade.hpp"

namespace raa::lab {

class LiveJudge {
public:
    static constexpr Duration between_looks = std::chrono::milliseconds{2};

    explicit LiveJudge(std::size_t size) : nodes_(size) {}

    void read(std::size_t node, std::string_view line, Duration since_start);
    void end_look(std::optional<std::size_t> frozen);

    // The run goes on until both holders have left, as their next lines may show that they were misread.
    [[nodiscard]] bool has_seen_enough() const { return overlap_ && accused_.empty(); }
    [[nodiscard]] bool has_entered(std::size_t node) const { return nodes_.at(node).entries > 0; }
    [[nodiscard]] Grade grade(Duration lasted) const;

private:
    struct Node {
        bool inside{};
        bool just_entered{};  // in this look
        std::size_t looks{};  // for which its present or latest hold has lasted, while it was running
        std::size_t entries{};
        std::size_t overtaken{};  // by so many entries since its own last
    };

    void judge_overlaps_of(std::size_t node, bool has_left);
    [[nodiscard]] std::optional<Misconduct> lack_of_progress(Duration lasted) const;

    std::vector<Node> nodes_;
    std::map<std::pair<std::size_t, std::size_t>, std::size_t> together_;  // looks, for two holds that go on
    std::optional<Misconduct> overlap_;
    std::set<std::size_t> accused_;  // of that, and still inside
    std::optional<std::string> misread_;
    bool has_seen_leave_{};
    std::deque<Trace::Step> steps_;  // the latest, up to the overlap
    std::size_t entries_{};
    std::size_t long_holds_{};  // that spanned a look
    Duration last_line_{};
    Duration longest_silence_{};
};

}  // namespace raa::lab
