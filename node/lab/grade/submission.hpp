// A student's program as Nodes: a copy runs for each, and speaks the JSON lines of docs/course/grading.md.
#pragma once

#include <memory>

#include "node/lab/grade/child.hpp"
#include "node/lab/search/nodes.hpp"

namespace raa::lab {

// The grader's time is up, through no fault of the latest answer.
struct OutOfTime {};

class Submission final : public Nodes {
public:
    Submission(Program program, std::size_t size, Duration timeout)
        : program_{std::move(program)}, timeout_{timeout}, children_(size) {}

    [[nodiscard]] std::size_t size() const override { return children_.size(); }
    // From the deadline on, it throws OutOfTime and tells nothing.
    Answer tell(const Input& input) override;

    void set_deadline(Instant deadline) { deadline_ = deadline; }
    void stop();  // the next `init` of each node starts a new process

    [[nodiscard]] std::size_t inputs() const { return inputs_; }
    // The end of what it has written to stderr since its `init`, as printable lines.
    [[nodiscard]] std::vector<std::string> errors(Member node) const;

private:
    struct Copy {
        std::unique_ptr<Child> child;
        bool spoilt{};  // by misconduct
    };

    Answer converse(Member node, const std::string& line, Instant deadline) const;

    Program program_;
    Duration timeout_;
    std::vector<Copy> children_;
    Instant deadline_ = never;
    std::size_t inputs_ = 0;
};

// What a program reads, without the newline.
std::string line_for(const Input& input, std::size_t size);

// At most `length` bytes of it, safe on a terminal.
std::string excerpt(std::string_view text, std::size_t length = 80);

}  // namespace raa::lab
