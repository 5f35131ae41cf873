#include "monitor/view/dashboard.hpp"

#include "common/protocol/lock_names.hpp"
#include "tests/unit/catch.hpp"
#include "tests/unit/monitor/watched.hpp"

namespace raa::monitor {
namespace {

TEST_CASE_METHOD(Watched, "the dashboard says who holds, since when, and who is next") {
    a.request();
    a.enter();
    c.hear(a).request();
    b.hear(c).request();
    pass(2s, {a.heartbeat(), b.heartbeat(), c.heartbeat()});
    CHECK(screen().starts_with(" NO OVERLAP 1 entry, 0 missed 3/3 up"));
    CHECK(shows("x HOLDS a 2.0 s ann@host pid 7: backup"));
    CHECK(shows("next c 2.0 s behind holder a"));
    CHECK(shows("then b 2.0 s behind request of c"));
}

TEST_CASE_METHOD(Watched, "a lock's name that is too long for its column is shown whole, above its rows") {
    a.enter("deploy/production/eu-west-1/database");
    b.enter("deploy/production/us-east-1/database");
    c.enter(std::string(80, 'z') + "-7");
    CHECK(shows("\ndeploy/production/eu-west-1/database\n HOLDS a"));
    CHECK(shows("\ndeploy/production/us-east-1/database\n HOLDS b"));
    CHECK(shows("zzz\n-7\n HOLDS c"));
}

TEST_CASE_METHOD(Watched, "the dashboard says why a request for a free lock waits") {
    a.request();
    CHECK(shows("for replies"));
    pass(2s, {a.heartbeat(Readiness::ready, {c.id.member}), b.heartbeat(Readiness::ready, {c.id.member})});
    CHECK(shows("for silent member c"));
    CHECK(shows("c DOWN"));
    pass(2s, {a.heartbeat(Readiness::no_majority, {b.id.member, c.id.member})});
    CHECK(shows("for a majority"));
    CHECK(shows("a CUT OFF"));
}

TEST_CASE_METHOD(Watched, "a dead holder is shown until it is dropped, and its restart after that") {
    a.enter();
    b.hear(a).request();
    pass(2s, {b.heartbeat(Readiness::ready, {a.id.member}), c.heartbeat(Readiness::ready, {a.id.member})});
    CHECK(shows("HOLDS a 2.0 s down, until its lease runs out"));
    CHECK(shows("behind silent holder a"));
    CHECK(shows("××"));
    b.drop(a);
    b.enter();
    CHECK_FALSE(shows("HOLDS a"));
    pass(1s, {restart(a, {&b, &c}).heartbeat()});
    CHECK(shows("a resting ↻1"));
}

TEST_CASE_METHOD(Watched, "a reclaimed hold is one row, as old as its first entry") {
    const EventPtr entry = a.enter();
    b.hear(a).request();
    Actor& next = restart(a, {&a, &b, &c});
    next.reclaim(entry);
    pass(2s, {next.heartbeat(), b.heartbeat(), c.heartbeat()});
    CHECK(shows("x HOLDS a 2.0 s restarted; until reclaimed or expired \n next b"));
    next.resume();
    pass(1s, {next.heartbeat(), b.heartbeat(), c.heartbeat()});
    CHECK(shows("x HOLDS a 3.0 s reclaimed; ann@host pid 7: backup \n next b 3.0 s behind holder a"));
    CHECK(shows("NO OVERLAP 1 entry"));
    next.exit();
    CHECK(shows("x next b 3.0 s for an old claim of a to expire"));
    b.drop(a);
    CHECK(shows("for replies"));
}

TEST_CASE_METHOD(Watched, "the dashboard says who was passed over, and which silent request is in the way") {
    b.request();
    const EventPtr silent = c.hear(b).request();
    a.record(event::Enter{{9, "y"}, Token{1}, 100ms, std::vector{c.id}});
    pass(2s, {a.heartbeat(Readiness::ready, {c.id.member}), b.heartbeat(Readiness::ready, {c.id.member})});
    CHECK(shows("behind silent request t=" + std::to_string(raw(silent->lamport)) + " of c"));
    CHECK(shows("enters y after waiting 100 ms, passing over c"));
    CHECK(shows("passed over by 1 entry, the last 2.0 s ago"));
    pass(10s, {a.heartbeat(), b.heartbeat(), c.heartbeat()});
    CHECK_FALSE(shows("passed over by"));
}

TEST_CASE_METHOD(Watched, "the dashboard shows a drained node and a failing disk, while they last") {
    a.record(event::Park{{1, "x"}, std::make_shared<const Requester>()});
    std::vector heartbeats{a.heartbeat(), b.heartbeat(), c.heartbeat()};
    heartbeats[0].draining = true;
    heartbeats[1].disk_fault = "/srv/\x1b[2J: No space left on device";
    pass(1s, heartbeats);
    CHECK(shows("a drained"));
    CHECK(shows("its node is drained"));
    CHECK(shows("cannot write its state directory:\n /srv/\\x1b[2J: No space left on device\nc resting"));
    pass(1s, {a.heartbeat(), b.heartbeat(), c.heartbeat()});
    CHECK_FALSE(shows("drained"));
    CHECK_FALSE(shows("cannot write"));
}

TEST_CASE_METHOD(Watched, "a request that outlives a lease expiry stays on the dashboard") {
    const auto asked = std::get<event::Request>(a.request()->what);
    a.record(event::LeaseExpired{});
    Actor next{*this, {a.id.member, 11}};
    next.clock_offset = -2ms;  // a node does all of this at one instant
    next.record(event::Start{a.id});
    next.record(event::Park{asked.subject, asked.client});
    CHECK(shows("for its node to join"));
}

TEST_CASE_METHOD(Watched, "a node that only the monitor cannot hear is not called down") {
    pass(2s, {a.heartbeat(), b.heartbeat()});
    CHECK(shows("c UNHEARD"));
}

TEST_CASE_METHOD(Watched, "a pause holds the picture, and never the verdict; the alarm stays") {
    CHECK(shows("no lock is in use"));
    type("p");
    a.enter();
    b.enter();
    CHECK(shows("no lock is in use"));
    CHECK(screen().starts_with(" OVERLAP"));
    type("p");
    a.exit();
    b.exit();
    for (int round = 0; round < 300; ++round) c.hear(a).hear(b).visit();
    CHECK(shows("a and b both held x"));
}

TEST_CASE_METHOD(Watched, "among many locks, one that is waited for comes first, and a filter finds any") {
    for (int number = 0; number < 1'000; ++number) a.enter("job-" + std::to_string(number));
    b.request("job-999");
    CHECK(shows("job-999 HOLDS a"));
    CHECK(shows("of 1001"));
    type("/JOB-777");
    CHECK(shows("job-777 HOLDS a"));
    CHECK_FALSE(shows("job-999"));
    dashboard.press({Key::escape});
    CHECK(shows("job-999"));
}

TEST_CASE_METHOD(Watched, "a filter finds the locks that a node holds or waits for") {
    a.enter("x");
    a.enter("y");
    b.enter("z");
    b.request("y");
    type("/b");
    CHECK(shows("y HOLDS a"));
    CHECK(shows("z HOLDS b"));
    CHECK_FALSE(shows("x HOLDS"));
}

TEST_CASE_METHOD(Watched, "the dashboard fits any size, whatever the names") {
    for (Actor* actor : {&a, &b}) actor->enter("日本語\x1b[2J\n" + std::string(200, 'w'));
    c.record(event::Advance{"full\r", 3});
    type(GENERATE("", "?", "/\xFF"));
    for (const int columns : {1, 2, 9, 40, 79, 80, 300}) {
        for (const int rows : {1, 2, 5, 12, 24, 100}) {
            CAPTURE(columns, rows);
            const Screen lines = draw({columns, rows});
            REQUIRE(std::ssize(lines) == rows);
            for (const Line& line : lines) {
                std::string text;
                for (const Line::Span& span : line.spans()) text += span.text;
                REQUIRE(columns_of(text) <= columns);
                REQUIRE(text.find_first_of("\x1b\r\n") == std::string::npos);
            }
        }
    }
}

TEST_CASE_METHOD(Watched, "a durable hold is one row, whose time runs down, and which outlives its node") {
    DurableHold hold = a.acquire(1);
    b.hear(a).store(1, {hold});
    b.request();
    pass(2s, {b.heartbeat(Readiness::ready, {a.id.member}), c.heartbeat(Readiness::ready, {a.id.member})});
    CHECK(shows("x HOLDS a 2.0 s owner 'web1', 28.0 s left ann@host pid 7: raa \n next b"));
    CHECK(shows("behind a durable hold"));
    CHECK_FALSE(shows("accepts"));
    b.drop(a);
    hold.broken = Breaker{"root", "host"};
    hold.owner = "\x1b[2J";
    hold.ttl.reset();
    b.store(2, {hold});
    CHECK(shows("HOLDS a 2.0 s broken, owner '\\x1b[2J', never expires"));
    b.store(3);
    c.store(1, {hold});
    CHECK_FALSE(shows("HOLDS"));
}

TEST_CASE_METHOD(Watched, "a job under --at-least is one row while it runs, and after it") {
    const EventPtr asked = a.request();
    const Token token = std::get<event::Enter>(a.enter()->what).token;
    a.store(1, {{.token = token, .client = client_of(*asked), .grantor = a.id, .granted = time, .ttl = 9s}});
    b.hear(a).request();
    CHECK(shows("ann@host pid 7: backup \n next b"));
    CHECK_FALSE(shows("kept"));
    a.exit();
    pass(2s, {a.heartbeat(), b.heartbeat(), c.heartbeat()});
    CHECK(shows("x HOLDS a 2.0 s kept by --at-least, 7.0 s left"));
    CHECK(shows("for an --at-least to end"));
}

TEST_CASE_METHOD(Watched, "the holds of a group go with it, though the next one has lower ballots") {
    DurableHold hold = a.acquire(100);
    Actor& next = restart(b, {});
    CHECK_FALSE(shows("HOLDS"));
    hold.grantor.member = Member{9};
    next.store(1, {hold});
    CHECK(shows("x HOLDS b"));
}

TEST_CASE_METHOD(Watched, "a semaphore shows its slots, and not the locks that it is made of") {
    a.acquire(1, Mode::shared, {.limit = 2, .slot = 1});
    const auto caller = std::make_shared<const Requester>(Requester{"host", 8, "bob", "job", {.limit = 2}});
    const event::Subject subject{9, "x", Mode::shared};
    b.hear(a).record(event::Request{subject, caller});
    CHECK(shows("for replies"));
    b.enter(slot_of("x", 2));
    b.record(event::Enter{.subject = subject, .token = Token{last_token}, .slot = 2});
    c.hear(b).record(event::Request{subject, caller});
    CHECK(shows("slot 1 of 2 owner 'web1'"));
    CHECK(shows("slot 2 of 2 bob@host"));
    CHECK(shows("for one of 2 slots"));
    CHECK(shows("NO OVERLAP 2 entries"));
    CHECK_FALSE(shows("(slot"));
}

TEST_CASE("percentiles are right to within 3%") {
    Percentiles waits;
    for (int wait = 1; wait <= 1'000; ++wait) waits.add(wait * 1ms);
    CHECK(std::chrono::abs(waits.at(0.5) - 500ms) < 15ms);
    CHECK(std::chrono::abs(waits.at(0.99) - 990ms) < 30ms);
}

}  // namespace
}  // namespace raa::monitor
