#include "monitor/view/lines.hpp"

#include <fmt/format.h>

#include <utility>

#include "common/text/duration.hpp"
#include "common/text/text.hpp"
#include "monitor/feed/json_writer.hpp"
#include "monitor/view/words.hpp"

namespace raa::monitor {
namespace {

constexpr std::size_t waiters_in_text = 10;
constexpr std::size_t waiters_in_json = 1'000;

json::Object fields_of(const Section& section, const Group& group) {
    json::Object field;
    field("node", group.name(section.by().member));
    field("incarnation", section.by());
    field("mode", section.subject().mode);
    field("token", section.token());
    if (section.durable) field("owner", section.durable->owner);
    if (!section.durable) field("enter_seq", section.enter->seq);
    if (section.resumed()) field("grantor", hold_of(*section.enter).grantor);
    if (section.exit) field("exit_seq", section.exit->seq);
    return field;
}

json::Object fields_of(const Waiting& waiting, const Group& group) {
    json::Object field;
    field("node", group.name(waiting.asked->by.member));
    event::Subject::fields(*subject_of(*waiting.asked), field);
    field("waited_us", waiting.waited);
    field("client", client_of(*waiting.asked));
    return field;
}

}  // namespace

void PlainLines::on_group(const Group& group) {
    constexpr std::size_t widest = 24;
    const Group earlier = std::exchange(group_, group);
    names_.clear();
    std::size_t width = 0;
    for (const MemberView& member : group.members) {
        width = std::max(width, names_.emplace_back(printable(member.name)).size());
    }
    for (std::string& name : names_) name = fmt::format("{:{}}", name, std::min(width, widest));

    for (const Change& change : changes_between(earlier, group)) {
        time_ = change.time;
        write(change.member, tell(change));
    }
    *out_ += watching_text(earlier, group);
}

std::string watching_text(const Group& earlier, const Group& group) {
    const Settings& settings = group.settings;
    if (!earlier.members.empty() && (earlier.settings == settings || group.follows(earlier))) return "";
    return fmt::format("watching group {}: {}, {}, lease {}\n", printable(settings.group),
                       counted(settings.size, "node", "nodes"), name_of(settings.algorithm),
                       exactly(settings.lease));
}

void PlainLines::write(Member member, std::string_view text) {
    ((*out_ += clock_text(time_)) += "  ") +=
        raw(member) < names_.size() ? names_[raw(member)] : group_.name(member);
    ((*out_ += "  ") += text) += '\n';
}

void PlainLines::on_event(const EventPtr& event) {
    time_ = event->time;
    if ((is_detail(*event) && !with_messages_) || !concerns(*event, only_lock_)) return;
    std::string text = holds_.narrate(event, group_);
    if (with_messages_) {
        text = fmt::format("clock {:<4} {}", raw(event->lamport), text);
        if (const std::optional<std::string> count = replies_.note(*event)) text += ": " + *count;
    }
    write(event->by.member, text);
}

void PlainLines::on_gap(const Gap& gap) {
    holds_.note(gap);
    if (gap.why != Absence::early) write(gap.of.member, tell(gap));
}

void PlainLines::on_alarm(const Alarm& alarm) {
    *out_ += fmt::format("{}  {}: {}\n", clock_text(time_), label_of(alarm), tell(alarm, group_));
}

void PlainLines::on_doubt(const Doubt& doubt) {
    *out_ += fmt::format("{}  {}\n", clock_text(time_), tell(doubt, group_));
}

void PlainLines::on_finish(const Summary& summary) {
    *out_ += summary_text(summary, group_);
}

std::string summary_text(const Summary& summary, const Group& group) {
    std::string text;
    if (summary.alarm) {
        text = fmt::format("{}: {}\n", label_of(*summary.alarm), tell(*summary.alarm, group));
        for (const std::string& line : evidence(*summary.alarm, group)) text += fmt::format("  {}\n", line);
    }
    const std::size_t named = std::min(summary.waiting.size(), waiters_in_text);
    for (std::size_t i = 0; i < named; ++i) text += tell(summary.waiting[i], group) + '\n';
    if (named < summary.waiting.size())
        text += fmt::format("still waiting: {} more\n", summary.waiting.size() - named);
    if (summary.doubt) text += tell(*summary.doubt, group) + '\n';
    for (const BlindSpot spot : summary.unwatched) (text += tell(spot)) += '\n';
    return text + fmt::format("verdict: {} ({})\n", name_of(summary.verdict()), totals(summary));
}

std::string dropped_text(std::uint64_t lines) {
    return fmt::format("({} lines dropped: the output was read too slowly)\n", lines);
}

std::string dropped_json(std::uint64_t lines) {
    json::Object line;
    line("event", "dropped");
    line("lines", lines);
    return line.text();
}

void JsonLines::on_group(const Group& group) {
    for (const Change& change : changes_between(group_, group)) {
        json::Object line;
        line("event", "member");
        line("node", group.name(change.member));
        line("address", group.members[raw(change.member)].address);
        line("role", change.role);
        line("members", change.size);
        line("epoch", change.epoch);
        line("time_us", change.time);
        *out_ += line.text();
    }
    group_ = group;
}

void JsonLines::on_event(const EventPtr& event) {
    if (!concerns(*event, only_lock_)) return;
    json::Object line;
    json::add_event(line, *event, group_);
    *out_ += line.text();
}

void JsonLines::on_gap(const Gap& gap) {
    if (gap.why == Absence::early) return;
    json::Object line;
    line("event", "gap");
    line("node", group_.name(gap.of.member));
    Gap::fields(gap, line);
    *out_ += line.text();
}

void JsonLines::on_alarm(const Alarm& alarm) {
    std::vector<json::Object> sections{fields_of(alarm.first, group_)};
    if (alarm.second) sections.push_back(fields_of(*alarm.second, group_));
    json::Object line;
    line("event", alarm.fault);
    line("node", group_.name(alarm.second.value_or(alarm.first).by().member));
    line("lock", alarm.first.subject().lock);
    line("sections", sections);
    if (alarm.drop) line("dropped_by", group_.name(alarm.drop->by.member));
    *out_ += line.text();
}

void JsonLines::on_doubt(const Doubt& doubt) {
    json::Object line;
    line("event", "unproved");
    line("node", group_.name(doubt.section.by().member));
    line("lock", doubt.section.subject().lock);
    line("sections", std::vector<json::Object>{fields_of(doubt.section, group_)});
    line("why", doubt.what);
    *out_ += line.text();
}

void JsonLines::on_finish(const Summary& summary) {
    json::Object line;
    line("event", "summary");
    json::add_summary(line, summary);
    std::vector<json::Object> waiting;
    for (const Waiting& one : summary.waiting) {
        if (waiting.size() < waiters_in_json) waiting.push_back(fields_of(one, group_));
    }
    line("waiters", summary.waiting.size());
    line("waiting", waiting);
    *out_ += line.text();
}

}  // namespace raa::monitor
