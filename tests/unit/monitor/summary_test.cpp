// What the checker makes of lease expiries, waiters and very many holds.
#include "monitor/view/lines.hpp"
#include "tests/unit/catch.hpp"
#include "tests/unit/monitor/script.hpp"

namespace raa::monitor {
namespace {

struct Followed : Script, Observer {
    Followed() { checker.attach(*this); }
    void on_event(const EventPtr& event) override { delivered.push_back(event); }

    Checker checker;
    Events delivered;
};

TEST_CASE_METHOD(Followed, "an incarnation that follows a lease expiry waits for the end of the last") {
    a.enter();
    feed(checker, std::exchange(events, {}));
    delivered.clear();
    const EventPtr exit = a.exit();
    const EventPtr expiry = a.record(event::LeaseExpired{});
    const EventPtr start = Actor{*this, {a.id.member, 11}}.record(event::Start{a.id});
    checker.see(start);
    CHECK(delivered.empty());
    REQUIRE(checker.missing().size() == 1);
    CHECK(checker.missing()[0].first == exit->seq);

    SECTION("which comes late") {
        feed(checker, {exit, expiry});
        CHECK(delivered == Events{exit, expiry, start});
        CHECK(checker.finish().verdict() == Verdict::clean);
    }
    SECTION("or never") {
        checker.give_up(a.id, exit->seq, Cause::forgotten);
        CHECK(delivered == Events{start});
        CHECK(checker.finish().verdict() == Verdict::incomplete);
    }
}

TEST_CASE_METHOD(Followed, "the summary names the requests that still wait, the longest first") {
    a.request();
    a.enter();
    c.request("x", Mode::shared);
    time += 2s;
    b.request();
    time += 1s;
    feed(checker, events);
    for (const Actor* actor : {&a, &b, &c}) checker.see(actor->heartbeat());
    CHECK(summary_text(checker.finish(), group()) ==
          "still waiting: c for x (shared), 3.0 s so far (ann@host pid 7: backup)\n"
          "still waiting: b for x, 1.0 s so far (ann@host pid 7: backup)\n"
          "verdict: clean (1 entry, 0 missed)\n");
}

TEST_CASE_METHOD(Followed, "a wait outlives a lease expiry, and ends with its node") {
    const auto asked = std::get<event::Request>(a.request()->what);
    a.request("not parked again");
    c.request();
    b.drop(c);
    time += 5s;
    a.record(event::LeaseExpired{});
    Actor next{*this, {a.id.member, 11}};
    next.record(event::Start{a.id});
    const EventPtr parked = next.record(event::Park{asked.subject, asked.client});
    feed(checker, events);
    const Summary& summary = checker.finish();
    REQUIRE(summary.waiting.size() == 1);
    CHECK(summary.waiting[0].asked == parked);
    CHECK(summary.waiting[0].waited > 5s);
}

TEST_CASE_METHOD(Followed, "snapshots that wait for a late one are no backlog, however large") {
    for (Actor* actor : {&a, &b}) {
        events.clear();
        actor->hear(c);
        for (std::uint64_t request = 0; request < Checker::backlog * 3 / 5; ++request)
            actor->record(event::Enter{{request, "x", Mode::shared}});
        checker.see(actor->snapshot(events));
    }
    CHECK(checker.held_back() > Checker::backlog);
    checker.see(c.snapshot());
    CHECK(checker.held_back() == 0);
    CHECK(checker.finish().verdict() == Verdict::clean);
    CHECK(checker.summary().entries == delivered.size());
}

}  // namespace
}  // namespace raa::monitor
