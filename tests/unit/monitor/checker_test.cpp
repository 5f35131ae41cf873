#include "tests/unit/monitor/verdict.hpp"

namespace raa::monitor {
namespace {

TEST_CASE_METHOD(Script, "sections that messages order are clean") {
    a.visit();
    b.hear(a).visit();
    c.hear(b).visit();  // after a's, by way of b
    CHECK(verdict(events) == "clean");
    CHECK(checked(events).entries == 3);
}

TEST_CASE_METHOD(Script, "an overlap names both nodes and both sections") {
    const EventPtr a_enters = a.enter();
    const EventPtr b_enters = b.hear(a).enter();
    const EventPtr a_exits = a.exit();
    const EventPtr b_exits = b.exit();
    REQUIRE(verdict(events) == "overlap");
    const Alarm alarm = *checked(events).alarm;
    CHECK(Events{alarm.first.enter, alarm.first.exit, alarm.second->enter, alarm.second->exit} ==
          Events{a_enters, a_exits, b_enters, b_exits});
    CHECK(plain_to_see(alarm));
}

TEST_CASE_METHOD(Script, "sections an hour apart overlap if no message orders them") {
    a.visit();
    time += 1h;
    b.visit();
    REQUIRE(verdict(events) == "overlap");
    CHECK_FALSE(plain_to_see(*checked(events).alarm));
}

TEST_CASE_METHOD(Script, "a false clock hides no overlap") {
    b.clock_offset = GENERATE(-1h, 1h);
    a.enter();
    b.hear(a).visit();
    a.hear(b).exit();
    CHECK(verdict(events) == "overlap");
}

TEST_CASE_METHOD(Script, "a false clock makes no overlap") {
    a.enter();
    time += 1s;
    a.exit();
    b.clock_offset = -500ms;
    b.hear(a).visit();
    CHECK(verdict(events) == "clean");
}

TEST_CASE_METHOD(Script, "only conflicting sections of one lock can overlap") {
    a.enter("x", Mode::shared);
    b.enter("x", Mode::shared);
    c.enter("y");
    CHECK(verdict(events) == "clean");

    SECTION("a writer must follow every reader") {
        a.exit();
        b.exit();
        c.hear(b).enter("x");
        CHECK(verdict(events) == "overlap");
        CHECK(told(checked(events, {.lock = "y"})) == "clean");
        CHECK(checked(events, {.lock = "y"}).entries == 1);
    }
    SECTION("a reader must follow the writer") {
        a.enter("y", Mode::shared);
        CHECK(verdict(events) == "overlap");
    }
}

TEST_CASE_METHOD(Script, "two clients of one node can overlap") {
    a.record(event::Enter{{1, "x"}, Token{1}});
    a.record(event::Enter{{2, "x"}, Token{2}});
    CHECK(verdict(events) == "overlap");
}

TEST_CASE_METHOD(Script, "a token that fails to rise is as loud as an overlap") {
    last_token = 10;
    a.visit("x", GENERATE(Mode::exclusive, Mode::shared));
    last_token -= GENERATE(1, 5);
    b.hear(a).visit();
    CHECK(verdict(events) == "overlap token_order");
    CHECK(checked(events).token_faults == 1);
}

TEST_CASE_METHOD(Script, "tokens need not rise between readers, or between locks") {
    last_token = 10;
    a.visit("x", Mode::shared);
    last_token = 5;
    b.hear(a).visit("x", Mode::shared);
    b.visit("y");
    CHECK(verdict(events) == "clean");
}

TEST_CASE_METHOD(Script, "death: an open section ends before whatever follows its node's drop") {
    a.enter();
    b.hear(a);
    c.hear(a);
    SECTION("at the node that drops it") {
        b.drop(a);
        b.visit();
        CHECK(verdict(events) == "clean");
    }
    SECTION("at a node that has only heard from that one, as under Maekawa") {
        b.drop(a);
        c.hear(b).visit();
        CHECK(verdict(events) == "clean");
    }
    SECTION("but not before an entry that does not follow the drop") {
        b.drop(a);
        c.visit();
        CHECK(verdict(events) == "overlap");
    }
    SECTION("nor before an entry that precedes it") {
        b.enter();
        b.drop(a);
        CHECK(verdict(events) == "overlap");
    }
    SECTION("and the next token must still be higher") {
        b.drop(a);
        last_token = 0;
        b.visit();
        CHECK(verdict(events) == "overlap token_order");
    }
}

TEST_CASE_METHOD(Script, "death: word of it outlasts the node that brought it") {
    a.enter();
    SECTION("if that node had dropped it") {
        b.drop(a);
        c.hear(b).drop(b);
        c.visit();
        CHECK(verdict(events) == "clean");
    }
    SECTION("but only if that word came") {
        c.hear(b);
        b.drop(a);
        c.drop(b);
        c.visit();
        CHECK(verdict(events) == "overlap");
    }
    SECTION("and came before the entry") {
        b.drop(a);
        c.enter();
        c.hear(b).drop(b);
        CHECK(verdict(events) == "overlap");
    }
}

TEST_CASE_METHOD(Script, "death: a dropped node's join excuses nobody who was born after it") {
    c.hear(b).drop(b);
    Actor& fresh = restart(a, {&c});
    fresh.enter();
    c.hear(fresh).enter();
    CHECK(verdict(events) == "overlap");
}

TEST_CASE_METHOD(Script, "death: a dropped node's gap excuses nobody who entered after it") {
    const EventPtr lost = b.request();
    a.hear(b).drop(b);
    c.hear(b).drop(b);
    a.enter();
    c.hear(a).enter();
    Checker checker;
    feed(checker, without(events, {lost}));
    checker.give_up(b.id, lost->seq, Cause::forgotten);
    CHECK(told(checker.finish()) == "overlap, missed 1");
}

TEST_CASE_METHOD(Script, "death: sections that nobody heard of precede the drop too") {
    a.visit();
    a.enter();
    b.drop(a);
    b.visit();
    CHECK(verdict(events) == "clean");
}

TEST_CASE_METHOD(Script, "death: a late section of the dead still overlaps one from before the drop") {
    b.visit();
    a.enter();
    b.drop(a);
    b.visit();
    CHECK(verdict(events) == "overlap");
}

TEST_CASE_METHOD(Script, "death: BYE ends a section") {
    a.enter();
    a.record(event::Bye{});
    b.hear(a).visit();
    CHECK(verdict(events) == "clean");
}

TEST_CASE_METHOD(Script, "death: a join ends the sections of those whom it does not list") {
    a.enter();
    SECTION("its former self") {
        restart(a, {&b, &c}).visit();
        CHECK(verdict(events) == "clean");
    }
    SECTION("and of nobody whom it lists") {
        restart(b, {&a, &c}).hear(a).visit();  // a's HELLO
        CHECK(verdict(events) == "overlap");
    }
}

TEST_CASE_METHOD(Script, "death: holding causally after one's own drop is an overlap") {
    a.enter();
    b.drop(a);
    a.hear(b).exit();
    CHECK(verdict(events) == "overlap held_after_drop");
}

TEST_CASE_METHOD(Script, "window: what precedes the first snapshots is neither checked nor missed") {
    a.visit();
    b.visit();
    const EventPtr open = a.hear(b).enter();
    a.visit("y");
    Checker checker;
    checker.see(a.snapshot({open}));
    checker.see(b.snapshot());
    checker.see(c.snapshot());

    SECTION("the open section is left in time") {
        a.exit();
        b.hear(a).visit();
        feed(checker, events);
        CHECK(told(checker.finish()) == "clean");
        CHECK(checker.summary().entries == 2);
    }
    SECTION("the open section is overlapped") {
        checker.see(b.hear(a).enter());
        CHECK(told(checker.finish()) == "overlap");
    }
}

TEST_CASE_METHOD(Script, "window: it ends at a consistent cut, and waits for what is inside") {
    a.enter();
    const EventPtr on_its_way = a.exit();
    b.hear(a).enter();
    Checker checker;
    feed(checker, without(events, {on_its_way}));
    checker.stop();
    CHECK_FALSE(checker.settled());
    checker.see(c.enter());  // an overlap, but after the cut
    checker.see(on_its_way);
    CHECK(checker.settled());
    CHECK(told(checker.finish()) == "clean");
    CHECK(checker.summary().entries == 2);
}

TEST_CASE_METHOD(Script, "window: a number of entries ends it") {
    a.visit();
    b.hear(a).visit();
    c.visit();
    const Summary summary = checked(events, {.entries = 2});
    CHECK(told(summary) == "clean");
    CHECK(summary.entries == 2);
}

TEST_CASE_METHOD(Script, "gaps: an event waits for its causes") {
    a.enter();
    const EventPtr exit = a.exit();
    a.request();
    b.hear(a).visit();
    Checker checker;
    feed(checker, without(events, {exit}));
    CHECK(checker.held_back() == 3);
    CHECK(checker.summary().entries == 1);
    const std::vector<Missing> missing = checker.missing();
    REQUIRE(missing.size() == 1);
    CHECK(std::tuple{missing[0].of, missing[0].first, missing[0].last} ==
          std::tuple{a.id, exit->seq, exit->seq});

    SECTION("which come late") {
        checker.see(exit);
        CHECK(told(checker.finish()) == "clean");
    }
    SECTION("or never: that is incomplete, and no overlap") {
        checker.give_up(a.id, exit->seq, Cause::forgotten);
        CHECK(checker.held_back() == 0);
        CHECK(told(checker.finish()) == "incomplete, missed 1");
    }
    CHECK(checker.summary().entries == 2);
}

TEST_CASE_METHOD(Script, "gaps: a missed drop is no overlap") {
    a.enter();
    const EventPtr drop = b.hear(a).drop(a);
    b.request();
    c.hear(a).hear(b).visit();
    CHECK(verdict(without(events, {drop})) == "incomplete, missed 1");
}

TEST_CASE_METHOD(Script, "gaps: an overlap elsewhere still counts") {
    const EventPtr request = c.request("y");
    c.visit("y");
    a.visit();
    b.visit();
    CHECK(verdict(without(events, {request})) == "overlap, missed 1");
}

TEST_CASE_METHOD(Script, "gaps: a heartbeat reveals events missed at the end of a stream") {
    Checker checker;
    feed(checker, events);
    a.visit();
    checker.see(a.heartbeat());
    CHECK(told(checker.finish()) == "incomplete, missed 2");
}

TEST_CASE_METHOD(Script, "gaps: what a dead node never published is lost, and leaves the verdict alone") {
    a.enter();
    const EventPtr exit = a.exit();
    b.hear(a).visit();
    b.drop(a);
    CHECK(verdict(without(events, {exit})) == "clean, lost 1");
}

TEST_CASE_METHOD(Script, "gaps: a node that the monitor never heard makes it incomplete") {
    a.visit();
    b.hear(a).visit();
    std::erase_if(events, [&](const EventPtr& event) { return event->by == a.id; });
    CHECK(verdict(events) == "incomplete, missed 4");
}

TEST_CASE_METHOD(Script, "events that each claim to follow the other are given up") {
    Event one = *a.enter();
    const EventPtr other = b.hear(a).enter();
    one.vector.set(b.id, other->seq);
    events[events.size() - 2] = std::make_shared<const Event>(one);
    CHECK(checked(events).verdict() == Verdict::incomplete);
}

TEST_CASE_METHOD(Script, "the checker's memory does not grow with entries or with lock names") {
    Checker checker;
    for (int round = 0; round < 500; ++round) {
        a.hear(b).visit();
        b.hear(a).visit();
    }
    feed(checker, std::exchange(events, {}));
    CHECK(checker.sections_kept() == 2);
    for (std::size_t name = 0; name < OverlapDetector::idle_locks + 500; ++name)
        c.visit(std::to_string(name));
    feed(checker, events);
    // Lock x stays, with two sections, since c has not heard of them.
    CHECK(checker.sections_kept() == OverlapDetector::idle_locks + 1);
    CHECK(told(checker.finish()) == "clean");
}

}  // namespace
}  // namespace raa::monitor
