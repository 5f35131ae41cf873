// The steps of a Cluster that need no lock: plain events and messages, cuts, checkpoints and eventcounts.
#include <fmt/ranges.h>

#include "common/text/text.hpp"
#include "node/lab/stage/cluster.hpp"
#include "node/lab/view/words.hpp"

namespace raa::lab {

void Cluster::plain_event(const Command& command) {
    Process& it = running(command.nodes[0]);
    const std::string& name = command.names[0];
    const bool sends = command.action == Action::send;
    causality_.check_free(name);
    const std::string& own_name = sends ? command.event_name : name;
    begin(
        command.text, command.nodes[0], sends ? "" : name,
        fmt::format("{} has {}, at time {}.", words_.name(it.id()),
                    own_name.empty() ? "an event" : "the event " + own_name, raw(it.next_time(it.clock()))));
    it.tick();
    take(it, sends ? Effects{effect::Sent{process(command.nodes[1]).id(), {it.now(), PlainMessage{name}}}}
                   : Effects{});
    causality_.name_latest(name);
    if (sends) causality_.name_latest(fmt::format("send({})", name));
}

void Cluster::use_eventcount(const Command& command) {
    Process& it = running(command.nodes[0]);
    CountMessage question{CountVerb::await, command.names[0], command.number};
    std::string deed = fmt::format("awaits {} >= {}", question.count, question.value);
    if (command.action != Action::await) {
        question.verb = command.action == Action::read ? CountVerb::read : CountVerb::advance;
        deed = fmt::format("{}s {}", name_of(command.action), question.count);
    }
    begin(command.text, command.nodes[0], deed, fmt::format("{} {}.", words_.name(it.id()), deed));
    it.tick();
    take(it, Effects{});
    take(it, eventcounts_.call(it.id(), process(Eventcounts::keeper).id(), question));
}

void Cluster::take(const Process& at, const Eventcounts::Outcome& outcome) {
    Trace::Step& step = trace_.steps.back();
    std::ranges::copy(outcome.sentences, std::back_inserter(step.sentences));
    if (!outcome.label.empty()) step.label = outcome.label;
    Effects sends;
    for (const auto& [to, message] : outcome.sends) sends.emplace_back(effect::Sent{to, {at.now(), message}});
    carry_out(at, sends);
}

void Cluster::draw_cut(const Command& command) {
    const Causality::Cut cut = causality_.cut_after(command.names);
    std::vector<std::string> absent;
    for (const Member node : setup_.members()) {
        if (cut[raw(node)] == 0) absent.push_back(setup_.name(node));
    }
    begin(command.text, Member{}, "",
          fmt::format("The cut runs just after {}{}.", listed(command.names),
                      absent.empty() ? "" : ", and before all events of " + listed(absent)));
    trace_.steps.back().is_event = false;
    checkpoint_.reset();
    std::ranges::copy(causality_.judge(cut), std::back_inserter(trace_.steps.back().sentences));
    show_cut(cut, "cut");
}

// It may be announced ahead, as real nodes need it, or be taken of a time that has passed.
void Cluster::checkpoint(const Command& command) {
    begin(command.text, Member{}, "",
          fmt::format("Each node saves its state just before its first event at time {} or later.",
                      command.number));
    Trace::Step& step = trace_.steps.back();
    step.is_event = false;
    checkpoint_ = LamportTime{command.number};
    const Causality::Cut cut = causality_.cut_before(*checkpoint_);
    std::vector<std::string> behind;
    for (const Member node : setup_.members()) {
        if (!causality_.has_passed(cut, node)) behind.push_back(setup_.name(node));
    }
    if (!behind.empty())
        step.sentences.push_back(
            fmt::format("{} {} had no such event yet.", listed(behind), behind.size() == 1 ? "has" : "have"));
    if (behind.size() < cut.size())
        std::ranges::copy(causality_.judge(cut), std::back_inserter(step.sentences));
    show_cut(cut, fmt::format("checkpoint {}", command.number));
}

void Cluster::follow_checkpoint() {
    Trace::Step& step = trace_.steps.back();
    if (step.time.empty()) return;
    const Causality::Cut cut = causality_.cut_before(*checkpoint_);
    if (cut != latest_cut_) {
        trace_.cuts.back().end = trace_.steps.size() - 1;
        return show_cut(cut, std::string{trace_.cuts.back().label});
    }
    if (causality_.events_of(step.node) != cut[raw(step.node)] + 1) return;  // it has saved already
    step.sentences.push_back(
        fmt::format("{} saved its state just before this event.", setup_.name(step.node)));
    if (std::ranges::all_of(setup_.members(), [&](Member node) { return causality_.has_passed(cut, node); }))
        std::ranges::copy(causality_.judge(cut), std::back_inserter(step.sentences));
}

void Cluster::show_cut(const Causality::Cut& cut, const std::string& label) {
    latest_cut_ = cut;
    trace_.cuts.push_back({label, causality_.steps_inside(cut), causality_.received_but_unsent(cut).empty(),
                           trace_.steps.size() - 1});
}

const Causality::Cut& Cluster::latest_cut() const {
    if (!latest_cut_)
        throw wrong_line("there is no cut yet; draw one with `cut EVENT...` or `checkpoint TIME`");
    return *latest_cut_;
}

}  // namespace raa::lab
