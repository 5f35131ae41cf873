// The nodes' state machines, learnt as the search asks about them.
//
// A node cannot be copied, but it can be reset and given the same inputs again. Each transition is found that
// way once, and then serves every global state that it is part of.
#pragma once

#include <map>
#include <unordered_map>

#include "node/lab/search/nodes.hpp"
#include "node/lab/view/trace.hpp"

namespace raa::lab {

// The same inputs had another answer before.
struct Nondeterministic {
    Member node{};
};

class Automaton {
public:
    using StateId = std::uint32_t;
    using SymbolId = std::uint32_t;  // the number of an Input

    struct Transition {
        StateId source{};
        SymbolId symbol{};
        StateId target{};
        std::vector<SymbolId> sends;
        std::size_t entries{};
        std::uint32_t rank{};
        bool out_of_scope{};
    };
    struct State {
        Phase phase{};
        std::size_t requests{};          // that the node has made
        const Transition* reached_by{};  // first
    };

    // Every node's state before `init`.
    static constexpr StateId unborn = 0;

    explicit Automaton(Nodes& nodes);

    static SymbolId local(Member node, Stimulus type) { return raw(node) * 3U + raw(type); }
    [[nodiscard]] const Input& symbol(SymbolId id) const { return symbols_[id]; }
    [[nodiscard]] const State& state(StateId id) const { return states_[id]; }
    [[nodiscard]] std::size_t bytes() const { return bytes_; }  // roughly, of the messages that it knows

    // May throw Misconduct or Nondeterministic.
    const Transition& follow(StateId source, SymbolId input);

private:
    Transition try_out(StateId source, SymbolId input);
    void restore(Member node, StateId target);
    SymbolId intern(const Input& message);

    Nodes& nodes_;
    std::vector<Input> symbols_;
    std::map<Input, SymbolId> messages_;
    std::vector<State> states_{State{}};
    std::map<std::tuple<Member, std::size_t, std::string>, StateId> known_;
    std::unordered_map<std::uint64_t, Transition> transitions_;
    std::vector<StateId> current_;
    std::size_t bytes_ = 0;
};

}  // namespace raa::lab
