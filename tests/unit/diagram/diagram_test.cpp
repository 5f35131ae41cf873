#include "monitor/view/diagram/diagram.hpp"

#include "monitor/view/diagram/causality.hpp"
#include "tests/unit/catch.hpp"

namespace raa::monitor {
namespace {

constexpr Incarnation a{Member{0}, 1};
constexpr Incarnation b{Member{1}, 2};
constexpr Incarnation c{Member{2}, 3};

// The first entry is the event's own.
EventPtr event_at(const std::vector<VectorClock::Entry>& entries, event::What what = event::Join{}) {
    Event event{.by = entries.front().of, .seq = entries.front().seq, .what = std::move(what)};
    for (const auto& entry : entries) event.vector.set(entry.of, entry.seq);
    return std::make_shared<const Event>(std::move(event));
}

const event::Subject subject{.request = 1, .lock = "x"};

void pass(Excerpt& excerpt, Incarnation by, std::uint64_t first, std::uint64_t last) {
    for (std::uint64_t seq = first; seq <= last; ++seq) excerpt.on_event(event_at({{by, seq}}));
}

TEST_CASE("an event stays in the past after its incarnation has left the vectors") {
    const Causality causality{{event_at({{a, 7}}), event_at({{b, 4}, {a, 7}}, event::Drop{.peer = a}),
                               event_at({{c, 2}, {b, 4}}), event_at({{a, 8}})}};
    CHECK(causality.place(2).clock == std::vector<std::uint32_t>{1, 1, 1});
    CHECK(causality.place(2).after == std::vector<std::size_t>{1});
    CHECK(causality.place(3).clock == std::vector<std::uint32_t>{2, 0, 0});
}

TEST_CASE("a removed member has a line in the diagram only if the window mentions it") {
    Excerpt excerpt{std::nullopt};
    excerpt.on_group({.members = {{.name = "long gone", .role = Role::removed},
                                  {.name = "b", .role = Role::removed},
                                  {.name = "c"}}});
    excerpt.on_event(event_at({{c, 1}, {b, 1}}));
    const std::string page = html_page(excerpt);
    CHECK(page.find(R"("nodes":["b","c"])") != std::string::npos);
    CHECK(page.find(R"("roles":["removed",""])") != std::string::npos);
    CHECK(page.find(R"("node":1,)") != std::string::npos);
    CHECK(page.find(R"("node":2,)") == std::string::npos);
}

TEST_CASE("ShiViz's clocks count from 1 with no gaps, and hosts of one name are told apart") {
    Excerpt excerpt{std::nullopt};
    excerpt.on_group({.members = {{.name = "my \"host\""}, {.name = "my \"host\""}}});
    excerpt.on_event(event_at({{a, 40}, {b, 3}}));
    excerpt.on_event(event_at({{a, 47}, {b, 3}}));
    excerpt.on_event(event_at({{b, 9}, {a, 45}}));
    CHECK(shiviz_log(excerpt) == R"((?<host>\S+) (?<clock>{.*})\n(?<event>.*)

my__host_ {"my__host_":1}
joins the group
my__host_ {"my__host_":2}
joins the group
my__host_~2 {"my__host_":1,"my__host_~2":1}
joins the group
)");
}

TEST_CASE("a short run is shown whole, and a long one by its latest events and the holds that reach them") {
    Excerpt excerpt{std::nullopt, 10};
    const EventPtr enter = event_at({{b, 1}}, event::Enter{.subject = subject});
    excerpt.on_event(enter);
    pass(excerpt, a, 1, 9);
    CHECK(excerpt.window().empty());

    pass(excerpt, a, 10, 99);
    CHECK(excerpt.window() == "This shows events 91 to 100 of 100: the latest window of the run.");
    CHECK(excerpt.events().size() == 11);
    CHECK(excerpt.events().front() == enter);

    excerpt.on_event(event_at({{b, 2}}, event::Exit{.subject = subject}));
    pass(excerpt, a, 100, 109);
    CHECK(excerpt.events().size() == 10);
}

TEST_CASE("a durable hold from before the window is in the diagram, with its time left at the end") {
    Excerpt excerpt{std::nullopt, 10};
    const DurableHold hold{
        .owner = "<web1>", .client = std::make_shared<const Requester>(), .ttl = std::chrono::seconds{30}};
    excerpt.on_event(event_at({{b, 1}}, event::Stored{"x", {1}, {hold}}));
    for (std::uint64_t seq = 1; seq <= 20; ++seq) excerpt.on_event(event_at({{a, seq}}, event::Advance{}));
    excerpt.on_heartbeat({.by = a, .time = WallTime{std::chrono::seconds{12}}});
    CHECK(html_page(excerpt).find(R"("left":"18.0 s","owner":"\u003cweb1>")") != std::string::npos);

    excerpt.on_event(event_at({{c, 1}}, event::Stored{"x", {2}}));
    for (std::uint64_t seq = 21; seq <= 30; ++seq) excerpt.on_event(event_at({{a, seq}}, event::Advance{}));
    CHECK(excerpt.events().size() == 10);
}

TEST_CASE("a start is a restart even if the window has forgotten the incarnation before it") {
    Excerpt excerpt{std::nullopt, 2};
    pass(excerpt, a, 1, 3);
    excerpt.on_event(event_at({{b, 1}}, event::Start{}));
    CHECK(html_page(excerpt).find(R"("label":"restarts")") == std::string::npos);
    excerpt.on_event(event_at({{Incarnation{a.member, 9}, 1}}, event::Start{}));
    CHECK(html_page(excerpt).find(R"("label":"restarts")") != std::string::npos);
}

TEST_CASE("the window stops soon after the first overlap, and has both its sections") {
    Excerpt excerpt{std::nullopt, 10};
    const Section first{event_at({{b, 1}}, event::Enter{.subject = subject}),
                        event_at({{b, 2}}, event::Exit{.subject = subject})};
    const Section second{event_at({{c, 1}}, event::Enter{.subject = subject})};
    excerpt.on_event(first.enter);
    excerpt.on_event(first.exit);
    pass(excerpt, a, 1, 47);
    excerpt.on_event(second.enter);
    excerpt.on_alarm({.first = first, .second = second});
    pass(excerpt, a, 48, 997);

    CHECK(excerpt.window() == "This shows events 43 to 52 of 1000: a window around the first overlap.");
    const std::vector<EventPtr> events = excerpt.events();
    for (const EventPtr& needed : {first.enter, first.exit, second.enter}) {
        CHECK(std::ranges::count(events, needed) == 1);
    }
    CHECK(html_page(excerpt).find(R"("alarms":[{"enters":[0,9],"label":"OVERLAP"}])") != std::string::npos);
}

}  // namespace
}  // namespace raa::monitor
