#include "monitor/feed/json_writer.hpp"

#include <fmt/compile.h>

namespace raa::monitor::json {

Object::Object() {
    // There is room for the fields of any common event, because growing would copy every value.
    pairs().reserve(16);
}

std::string Object::text() const {
    return json_.dump(-1, ' ', true, Json::error_handler_t::replace) + '\n';
}

std::string text_of(Incarnation who) {
    return fmt::format(FMT_COMPILE("{}-{:x}"), raw(who.member), who.number);
}

void add_event(Object& line, const Event& event, const Group& group) {
    std::visit(
        [&]<class Kind>(const Kind& what) {
            line("event", Kind::tag);
            line("node", group.name(event.by.member));
            line("seq", event.seq);
            Kind::fields(what, line);
        },
        event.what);
    line("lamport", event.lamport);
    line("vector", event.vector);
    line("time_us", event.time);
    line("incarnation", event.by);
}

void add_summary(Object& line, const Summary& summary) {
    line("verdict", summary.verdict());
    line("entries", summary.entries);
    line("overlaps", summary.overlaps);
    line("missed", summary.missed);
    line("lost", summary.lost);
    line("token_faults", summary.token_faults);
    line("unproved", summary.unproved);
    line("events", summary.events);
    line("unwatched", summary.unwatched);
}

}  // namespace raa::monitor::json
