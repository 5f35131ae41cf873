// Requests, messages and effects in words, with the nodes' names.
#pragma once

#include "node/lab/stage/process.hpp"
#include "node/lab/view/trace.hpp"

namespace raa::lab {

std::string kind_of(const Message& message);   // "REPLY", or the name of a plain message
std::string label_of(const Message& message);  // "REPLY @2"
std::string text_of(const CountMessage& message);
Trace::Kind purpose_of(const Message& message);

class Narrator {
public:
    explicit Narrator(const Setup& setup) : setup_{setup} {}

    [[nodiscard]] std::string name(Incarnation who) const;  // A, and A' once it has restarted
    [[nodiscard]] std::string awaited(const Process& at, const LockRequest& request) const;
    [[nodiscard]] std::string text(const LockRequest& request) const;  // "(1,A)"
    [[nodiscard]] std::string text(const Message& message) const;      // "REPLY for (1,A)"

    [[nodiscard]] std::string receipt(const Process& at, Incarnation from, const Message& message) const;

    // Adds to a step's sentences and to its label.
    void tell(const Process& at, const Effects& effects, Trace::Step& step) const;

    [[nodiscard]] Trace::Status status(const Process& process) const;

private:
    [[nodiscard]] std::string decision(Incarnation by, const effect::Decided& decided) const;
    [[nodiscard]] std::string why_it_enters(const Process& at, const effect::Entered& entry) const;

    const Setup& setup_;
};

}  // namespace raa::lab
