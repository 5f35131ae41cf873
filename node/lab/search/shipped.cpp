#include "node/lab/search/shipped.hpp"

#include "node/lab/stage/narrator.hpp"
#include "node/lab/view/words.hpp"

namespace raa::lab {

LamportTime Shipped::next_stamp(const Process& process) const {
    const auto used = static_cast<std::ptrdiff_t>(raw(process.last_stamp().value_or(LamportTime{})));
    const auto next = std::find(order_.begin() + used, order_.end(), process.id().member);
    return LamportTime{static_cast<std::uint64_t>(next - order_.begin()) + 1};
}

Answer Shipped::tell(const Input& input) {
    std::unique_ptr<Process>& process = processes_.at(raw(input.to));
    Effects effects;
    Answer answer;
    switch (input.type) {
    case Stimulus::init:
        process = Process::founder(setup_, input.to);
        break;
    case Stimulus::request:
        if (!order_.empty()) process->set_clock(LamportTime{raw(next_stamp(*process)) - 1});
        effects = process->request({std::string{default_lock}});
        break;
    case Stimulus::release:
        effects = process->release(process->open().at(0).request.stamp);
        break;
    case Stimulus::message: {
        const Message& message = messages_.at(input.body);
        // A node that has heard of a request never gives its own an earlier stamp.
        answer.out_of_scope =
            !order_.empty() && next_stamp(*process) < std::get<LockMessage>(message.content).about.stamp.time;
        effects = process->receive({input.from}, message);
    }
    }

    for (const auto& each : effects) {
        if (const auto* sent = std::get_if<effect::Sent>(&each)) {
            std::string body = Narrator{setup_}.text(sent->message);
            if (order_.empty()) body += fmt::format(" @{}", raw(sent->message.timestamp));
            messages_.try_emplace(body, sent->message);
            answer.sends.push_back({Stimulus::message, sent->to.member, input.to, body});
        } else if (const auto* entered = std::get_if<effect::Entered>(&each)) {
            ++answer.entries;
            if (setup_.grants_in_stamp_order())
                answer.rank = static_cast<std::uint32_t>(setup_.rank(entered->request.stamp));
        }
    }
    return answer;
}

// The row that `play` prints, and all that is awaited. An algorithm that kept more than this would have
// states merged that differ; a test compares the search with one that merges none.
std::string Shipped::state(Member node) const {
    const Process& process = *processes_.at(raw(node));
    const Trace::Status row = Narrator{setup_}.status(process);
    std::string state =
        fmt::format("{}|{}|{}|{}|", order_.empty() ? row.clock : "", row.state, row.vote, row.queue);
    for (const Process::Own& own : process.open()) {
        for (const Incarnation peer : process.awaited(own.request)) state += setup_.name(peer.member) + ' ';
    }
    return state;
}

Script script_of(const Setup& setup, const Schedule& schedule) {
    Script script{setup};
    for (const Move& move : schedule) {
        const std::string& node = setup.name(move.node);
        const std::string line =
            move.type != Stimulus::message ? fmt::format("{} {}", name_of(move.type), node)
            : move.place == 1              ? fmt::format("deliver {} {}", setup.name(move.from), node)
                              : fmt::format("overtake {} {} {}", setup.name(move.from), node, move.place);
        script.commands.push_back(parse_command(setup, line));
    }
    return script;
}

}  // namespace raa::lab
