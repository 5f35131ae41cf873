#include "node/lab/search/search.hpp"

#include <algorithm>

#include "node/lab/search/automaton.hpp"
#include "node/lab/search/state_set.hpp"

namespace raa::lab {
namespace {

// Long messages, or very many, stop the search as too many states would.
constexpr std::size_t most_bytes_per_state = 128;
constexpr std::size_t spare_bytes = 16U << 20U;

class Search {
public:
    Search(Nodes& nodes, const Scope& scope) : scope_{scope}, size_{nodes.size()}, automaton_{nodes} {}

    Exploration run() {
        try {
            begin();
            for (std::size_t index = 0, level_end = 1; !result_.fault; ++index) {
                result_.coverage.complete = index == visited_.size();
                if (result_.coverage.complete) break;
                if (index == level_end) {
                    ++result_.coverage.depth;
                    level_end = visited_.size();
                }
                if (!may_go_on()) break;
                expand(static_cast<std::uint32_t>(index));
            }
        } catch (const Misconduct& misconduct) {
            found(misconduct.fault);
            result_.misconduct = misconduct.text;
        }
        result_.coverage.states = visited_.size();
        return result_;
    }

private:
    using SymbolId = Automaton::SymbolId;
    // Each node's state, the rank of the latest entry, and then the messages in flight, sorted by queue_of().
    using Global = StateSet::Numbers;

    struct Edge {
        std::uint32_t source{};
        SymbolId symbol{};
    };

    bool may_go_on() {
        result_.coverage.states = visited_.size();
        return visited_.size() < scope_.max_states &&
               visited_.bytes() + automaton_.bytes() <
                   scope_.max_states * most_bytes_per_state + spare_bytes &&
               (!scope_.go_on || scope_.go_on(result_.coverage));
    }

    [[nodiscard]] Global::iterator messages(Global& state) const {
        return state.begin() + static_cast<std::ptrdiff_t>(size_) + 1;
    }

    [[nodiscard]] std::uint32_t link_of(SymbolId message) const {
        const Input& symbol = automaton_.symbol(message);
        return raw(symbol.from) * 256U + raw(symbol.to);
    }
    // Only the head of a queue can be delivered. Without FIFO, a message queues behind its equals alone.
    [[nodiscard]] std::uint32_t queue_of(SymbolId message) const {
        return scope_.fifo ? link_of(message) : message;
    }

    [[nodiscard]] std::size_t count(const Global& state, Phase phase) const {
        std::size_t nodes = 0;
        for (std::size_t node = 0; node < size_; ++node)
            nodes += automaton_.state(state[node]).phase == phase ? 1U : 0U;
        return nodes;
    }

    void begin() {
        next_.assign(size_ + 1, Automaton::unborn);
        for (std::size_t node = 0; node < size_ && !result_.fault; ++node)
            take(Automaton::local(static_cast<Member>(node), Stimulus::init));
        visited_.insert(next_);
        reached_by_.emplace_back();
    }

    void expand(std::uint32_t index) {
        visited_.read(index, state_);
        trying_.reset();
        for (std::size_t node = 0; node < size_; ++node) {
            const Automaton::State local = automaton_.state(state_[node]);
            if (local.phase == Phase::idle && local.requests < scope_.requests)
                visit({index, Automaton::local(static_cast<Member>(node), Stimulus::request)});
            if (local.phase == Phase::holding)
                visit({index, Automaton::local(static_cast<Member>(node), Stimulus::release)});
        }
        for (auto message = messages(state_); message != state_.end(); ++message) {
            if (message == messages(state_) || queue_of(message[-1]) != queue_of(*message))
                visit({index, *message});
        }
        if (!trying_ && scope_.on_end && index > 0) scope_.on_end(schedule_through(reached_by_[index]));
    }

    void visit(Edge edge) {
        if (result_.fault) return;
        trying_ = edge;
        next_ = state_;
        if (const auto message = std::find(messages(next_), next_.end(), edge.symbol); message != next_.end())
            next_.erase(message);
        if (automaton_.follow(next_[raw(automaton_.symbol(edge.symbol).to)], edge.symbol).out_of_scope)
            return;
        take(edge.symbol);
        if (!result_.fault && visited_.insert(next_)) reached_by_.push_back(edge);
    }

    // Gives a node of `next_` an input, and judges the result.
    void take(SymbolId input) {
        std::uint32_t& local = next_[raw(automaton_.symbol(input).to)];
        const bool waits = automaton_.state(local).phase == Phase::waiting ||
                           automaton_.symbol(input).type == Stimulus::request;
        const Automaton::Transition& transition = automaton_.follow(local, input);
        local = transition.target;
        for (const SymbolId sent : transition.sends) {
            const auto place = std::ranges::upper_bound(messages(next_), next_.end(), queue_of(sent), {},
                                                        [&](SymbolId other) { return queue_of(other); });
            next_.insert(place, sent);
        }

        if (transition.entries > (waits ? 1U : 0U)) return found(Fault::stray_entry);
        if (transition.entries > 0) {
            if (count(next_, Phase::holding) > 1) return found(Fault::overlap);
            if (transition.rank < next_[size_]) return found(Fault::disorder);
            next_[size_] = transition.rank;
        }
        // It does not count that a request which nobody has made yet might free the waiters.
        if (messages(next_) == next_.end() && count(next_, Phase::holding) == 0 &&
            count(next_, Phase::waiting) > 0) {
            found(Fault::deadlock);
        }
    }

    void found(Fault fault) {
        result_.fault = fault;
        if (trying_) result_.schedule = schedule_through(*trying_);
    }

    // A move names a message by its place on its link, so this follows the links' true order.
    Schedule schedule_through(Edge last) {
        std::vector<SymbolId> inputs{last.symbol};
        for (Edge edge = last; edge.source != 0; inputs.push_back(edge.symbol))
            edge = reached_by_[edge.source];
        for (std::size_t node = size_; node-- > 0;)
            inputs.push_back(Automaton::local(static_cast<Member>(node), Stimulus::init));

        Schedule schedule;
        std::vector<Automaton::StateId> locals(size_, Automaton::unborn);
        std::vector<SymbolId> in_flight;
        for (; !inputs.empty(); inputs.pop_back()) {
            const SymbolId input = inputs.back();
            const Input& symbol = automaton_.symbol(input);
            Move move{symbol.type, symbol.to, symbol.from};
            if (const auto message = std::ranges::find(in_flight, input); message != in_flight.end()) {
                move.place +=
                    static_cast<std::size_t>(std::count_if(in_flight.begin(), message, [&](SymbolId other) {
                        return link_of(other) == link_of(input);
                    }));
                in_flight.erase(message);
            }
            if (move.type != Stimulus::init) schedule.push_back(move);
            if (inputs.size() == 1) break;  // the last may have had no answer
            const Automaton::Transition& transition = automaton_.follow(locals[raw(move.node)], input);
            locals[raw(move.node)] = transition.target;
            in_flight.insert(in_flight.end(), transition.sends.begin(), transition.sends.end());
        }
        return schedule;
    }

    const Scope& scope_;
    std::size_t size_;
    Automaton automaton_;
    StateSet visited_;
    std::vector<Edge> reached_by_;  // for each visited state
    Global state_;
    Global next_;
    std::optional<Edge> trying_;
    Exploration result_;
};

}  // namespace

Exploration explore(Nodes& nodes, const Scope& scope) {
    return Search{nodes, scope}.run();
}

}  // namespace raa::lab
