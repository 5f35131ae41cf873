#include "node/lab/grade/trial.hpp"

#include <utility>

#include "node/lab/view/words.hpp"

namespace raa::lab {
namespace {

// Each is for one node, and is multiplied by their number.
constexpr std::size_t deliveries_to_livelock = 500;
constexpr std::size_t deliveries_to_quiet = 50;
constexpr std::size_t entries_to_starvation = 20;
constexpr std::size_t most_in_flight = 500;

}  // namespace

Trial::Trial(Nodes& nodes, bool in_order)
    : nodes_{nodes},
      in_order_{in_order},
      phases_(nodes.size()),
      requested_at_(nodes.size()),
      overtaken_(nodes.size()) {
    for (std::size_t node = 0; node < size() && !verdict_; ++node)
        tell({Stimulus::init, static_cast<Member>(node)});
}

std::vector<Move> Trial::possible() const {
    std::vector<Move> moves;
    if (verdict_) return moves;
    for (std::size_t node = 0; node < size(); ++node) {
        if (phases_[node] == Phase::waiting) continue;
        moves.push_back({phases_[node] == Phase::idle ? Stimulus::request : Stimulus::release,
                         static_cast<Member>(node)});
    }
    for (const std::size_t index : in_flight_) {
        const Move move{Stimulus::message, messages_[index].message.to, messages_[index].message.from};
        if (std::ranges::find(moves, move) == moves.end()) moves.push_back(move);
    }
    return moves;
}

void Trial::make(const Move& move) {
    if (verdict_) return;
    if (move.type == Stimulus::message) {
        const auto oldest = std::ranges::find_if(in_flight_, [&](std::size_t index) {
            return messages_[index].message.from == move.from && messages_[index].message.to == move.node;
        });
        if (oldest == in_flight_.end()) return;
        Post& post = messages_[*oldest];
        in_flight_.erase(oldest);
        post.delivered = steps_.size();
        return tell(post.message);
    }
    const bool requests = move.type == Stimulus::request;
    Phase& phase = phases_.at(raw(move.node));
    if (phase != (requests ? Phase::idle : Phase::holding)) return;
    phase = requests ? Phase::waiting : Phase::idle;
    overtaken_[raw(move.node)] = 0;
    if (requests) requested_at_[raw(move.node)] = steps_.size();
    tell({move.type, move.node});
}

void Trial::tell(Input input) {
    Answer answer;
    try {
        answer = nodes_.tell(input);
    } catch (const Misconduct& misconduct) {
        fail(misconduct.fault, misconduct.text);
    }
    for (Input& message : answer.sends) {
        in_flight_.push_back(messages_.size());
        messages_.push_back({std::move(message), steps_.size()});
    }
    for (std::size_t entry = 0; entry < answer.entries; ++entry) enter(input.to);
    steps_.push_back({std::move(input), answer.entries > 0, phases_});
    judge_traffic();
}

void Trial::enter(Member node) {
    Phase& phase = phases_.at(raw(node));
    if (phase != Phase::waiting) {
        fail(Fault::stray_entry,
             fmt::format("Node {} entered {}.", raw(node),
                         phase == Phase::idle ? "with no open request" : "again, while it held the lock"));
    } else if (any(Phase::holding)) {
        fail(Fault::overlap,
             fmt::format("Node {} entered while {} held the lock.", raw(node), those(Phase::holding)));
    }
    phase = Phase::holding;
    if (in_order_) judge_order(node);
    ++entries_;
    for (std::size_t& count : overtaken_) ++count;
}

// Bodies mean nothing here, so a node's REQUEST is whatever it sends in answer to `request`.
void Trial::judge_order(Member node) {
    for (std::size_t other = 0; other < size(); ++other) {
        if (phases_[other] != Phase::waiting) continue;
        for (const Post& post : std::ranges::equal_range(messages_, requested_at_[other], {}, &Post::sent)) {
            if (post.message.to != node || post.delivered.value_or(SIZE_MAX) > requested_at_[raw(node)])
                continue;
            fail(Fault::disorder,
                 fmt::format("Node {0} entered before node {1}, although it had received node {1}'s "
                             "request before it made its own.",
                             raw(node), other));
        }
    }
}

void Trial::judge_traffic() {
    if (quiet() && any(Phase::waiting) && !any(Phase::holding)) {
        fail(Fault::deadlock,
             fmt::format("Nobody holds the lock and nothing is in flight, so {} will never enter.",
                         those(Phase::waiting)));
    }
    if (in_flight_.size() > most_in_flight * size())
        fail(Fault::flood,
             fmt::format("More than {} messages are in flight.", fmt::group_digits(most_in_flight * size())));
}

void Trial::deliver_round() {
    for (std::size_t left = in_flight_.size(); left > 0 && !verdict_; --left) {
        const Input& oldest = messages_[in_flight_.front()].message;
        make({Stimulus::message, oldest.to, oldest.from});
    }
}

void Trial::move_all(Stimulus type) {
    for (std::size_t node = 0; node < size(); ++node) make({type, static_cast<Member>(node)});
}

void Trial::serve_next() {
    const std::size_t limit = steps_.size() + deliveries_to_livelock * size();
    const std::size_t before = entries_;
    while (!verdict_ && entries_ == before && !any(Phase::holding)) {
        if (steps_.size() >= limit) {
            return fail(
                Fault::livelock,
                fmt::format("Messages go round, but {} did not enter in {} deliveries.",
                            those(Phase::waiting), fmt::group_digits(deliveries_to_livelock * size())));
        }
        deliver_round();
    }
}

void Trial::finish() {
    while (!verdict_ && (any(Phase::waiting) || any(Phase::holding))) {
        serve_next();
        move_all(Stimulus::release);
    }
    const std::size_t limit = steps_.size() + deliveries_to_quiet * size();
    while (!verdict_ && !quiet() && steps_.size() < limit) deliver_round();
}

void Trial::saturate(std::size_t rounds_held, std::size_t least_entries) {
    const std::size_t bound = entries_to_starvation * size();
    while (!verdict_ && entries_ < std::max(bound + bound / 2, least_entries)) {
        move_all(Stimulus::request);
        serve_next();
        // Also for one that entered with no message, or it would keep the others' from ever arriving.
        for (std::size_t round = 0; round < rounds_held; ++round) deliver_round();
        move_all(Stimulus::release);
        for (std::size_t node = 0; node < size(); ++node) {
            if (phases_[node] != Phase::waiting || overtaken_[node] < bound) continue;
            fail(Fault::starvation,
                 fmt::format("Node {} still waits after {} entries of others, though every "
                             "message is delivered in its turn.",
                             node, bound));
        }
    }
}

std::size_t Trial::cost() const {
    return static_cast<std::size_t>(std::ranges::count_if(
        messages_, [](const Post& post) { return post.message.from != post.message.to; }));
}

bool Trial::any(Phase phase) const {
    return std::ranges::find(phases_, phase) != phases_.end();
}

std::string Trial::those(Phase phase) const {
    std::vector<std::string> nodes;
    for (std::size_t node = 0; node < size(); ++node) {
        if (phases_[node] == phase) nodes.push_back(std::to_string(node));
    }
    return (nodes.size() == 1 ? "node " : "nodes ") + listed(nodes);
}

void Trial::fail(Fault fault, std::string text) {
    if (!verdict_) verdict_ = {fault, std::move(text)};
}

std::size_t Trial::telling_steps() const {
    const bool endless =
        verdict_ && (verdict_->fault == Fault::livelock || (verdict_->fault == Fault::cost && !quiet()) ||
                     in_flight_.size() > most_in_flight * size());
    const auto last = std::find_if(steps_.rbegin(), steps_.rend(), [&](const Step& step) {
        return !endless || step.entered || step.input.type != Stimulus::message;
    });
    return static_cast<std::size_t>(steps_.rend() - last);
}

Schedule Trial::schedule() const {
    Schedule moves;
    const std::size_t end = telling_steps();
    for (std::size_t index = size(); index < end; ++index) {
        const Input& input = steps_[index].input;
        moves.push_back({input.type, input.to, input.from});
    }
    return moves;
}

}  // namespace raa::lab
