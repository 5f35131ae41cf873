#include "monitor/feed/json_writer.hpp"
#include "monitor/feed/recording.hpp"
#include "monitor/feed/records.hpp"

namespace raa::monitor {

void Recorder::write(const auto& record) {
    json::Object line;
    line("record", record.tag);
    record.fields(record, line);
    line("order", ++order_);
    *out_ += line.text();
}

// The header is not written by the constructor, so that a monitor that reaches no node writes nothing.
void Recorder::begin() {
    if (order_ == 0) write(record::Header{});
}

void Recorder::on_group(const Group& group) {
    begin();
    group_ = group;
    write(record::GroupLine{group});
}

void Recorder::on_window(const Window& window) {
    write(record::WindowLine{window});
}

void Recorder::on_event(const EventPtr& event) {
    json::Object line;
    json::add_event(line, *event, group_);
    line("order", ++order_);
    *out_ += line.text();
}

void Recorder::on_gap(const Gap& gap) {
    write(record::GapLine{gap});
}

// A heartbeat is written only if something has changed, so that a quiet group's recording does not grow.
void Recorder::on_heartbeat(const Heartbeat& heartbeat) {
    const auto [place, first] = heartbeats_.try_emplace(heartbeat.by.member, heartbeat);
    Heartbeat& last = place->second;
    if (first || last.by != heartbeat.by || last.readiness != heartbeat.readiness ||
        last.silent != heartbeat.silent || last.draining != heartbeat.draining ||
        last.disk_fault != heartbeat.disk_fault) {
        write(record::HeartbeatLine{heartbeat});
    }
    last = heartbeat;
}

void Recorder::on_eventcount(Member owner, const EventcountValue& count) {
    write(record::Count{owner, count});
}

void Recorder::on_close(Incarnation of, std::uint64_t last) {
    write(record::Close{of, last});
}

void Recorder::on_finish(const Summary& summary) {
    begin();
    for (const auto& [member, heartbeat] : heartbeats_) write(record::HeartbeatLine{heartbeat});
    json::Object line;
    line("record", record::End::tag);
    json::add_summary(line, summary);
    line("order", ++order_);
    *out_ += line.text();
}

}  // namespace raa::monitor
