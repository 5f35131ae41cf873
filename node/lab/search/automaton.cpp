#include "node/lab/search/automaton.hpp"

namespace raa::lab {

Automaton::Automaton(Nodes& nodes) : nodes_{nodes}, current_(nodes.size(), unborn) {
    for (std::size_t node = 0; node < nodes.size(); ++node) {
        for (const Stimulus type : {Stimulus::init, Stimulus::request, Stimulus::release})
            symbols_.push_back({type, static_cast<Member>(node)});
    }
}

const Automaton::Transition& Automaton::follow(StateId source, SymbolId input) {
    const std::uint64_t key = std::uint64_t{source} << 32U | input;
    if (const auto known = transitions_.find(key); known != transitions_.end()) return known->second;

    const Member node = symbols_[input].to;
    const Stimulus type = symbols_[input].type;
    restore(node, source);
    Transition& transition = transitions_.emplace(key, try_out(source, input)).first->second;

    State reached{states_[source].phase, states_[source].requests, &transition};
    if (type == Stimulus::request) reached = {Phase::waiting, reached.requests + 1, &transition};
    if (type == Stimulus::release) reached.phase = Phase::idle;
    if (transition.entries > 0) reached.phase = Phase::holding;

    // If the node does not tell its state, each sequence of inputs is taken to lead to one of its own.
    transition.target = static_cast<StateId>(states_.size());
    if (std::string told = nodes_.state(node); !told.empty()) {
        transition.target =
            known_.try_emplace({node, reached.requests, std::move(told)}, transition.target).first->second;
    }
    if (transition.target == states_.size()) states_.push_back(reached);
    current_[raw(node)] = transition.target;
    return transition;
}

Automaton::Transition Automaton::try_out(StateId source, SymbolId input) {
    const Answer answer = nodes_.tell(symbols_[input]);
    Transition transition{.source = source,
                          .symbol = input,
                          .entries = answer.entries,
                          .rank = answer.rank,
                          .out_of_scope = answer.out_of_scope};
    for (const Input& message : answer.sends) transition.sends.push_back(intern(message));
    return transition;
}

void Automaton::restore(Member node, StateId target) {
    std::vector<const Transition*> path;
    for (StateId at = target; at != unborn && at != current_[raw(node)]; at = path.back()->source)
        path.push_back(states_[at].reached_by);
    for (; !path.empty(); path.pop_back()) {
        const Transition& before = *path.back();
        const Transition again = try_out(before.source, before.symbol);
        if (again.sends != before.sends || again.entries != before.entries) throw Nondeterministic{node};
    }
}

Automaton::SymbolId Automaton::intern(const Input& message) {
    const auto [known, is_new] = messages_.try_emplace(message, static_cast<SymbolId>(symbols_.size()));
    if (is_new) {
        symbols_.push_back(message);
        bytes_ += 2 * message.body.size() + 160;
    }
    return known->second;
}

}  // namespace raa::lab
