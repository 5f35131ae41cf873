// A hold that is reclaimed is one section.
#include "monitor/view/lines.hpp"
#include "tests/unit/monitor/verdict.hpp"

namespace raa::monitor {
namespace {

TEST_CASE_METHOD(Script, "reclaim: a hold goes on through restarts, with its old token, as one entry") {
    c.visit();
    const EventPtr entry = a.hear(c).enter();
    Actor& second = restart(a, {&a, &b, &c});
    second.hear(c).reclaim(entry).resume();
    Actor& third = restart(second, {&a, &second, &b, &c});
    third.hear(c).reclaim(entry).resume();
    third.exit();
    b.drop(a);
    b.drop(second);
    b.hear(third).visit();
    CHECK(verdict(events) == "clean");
    CHECK(checked(events).entries == 3);
}

TEST_CASE_METHOD(Script, "reclaim: at another member, while the first lives and ends its own claim") {
    const EventPtr entry = a.enter();
    b.hear(a).reclaim(entry).resume();
    b.exit();
    a.hear(b).exit();
    c.hear(a).visit();
    CHECK(verdict(events) == "clean");

    std::string text;
    PlainLines lines{text, {}, false};
    Checker checker;
    checker.attach(lines);
    checker.see(group());
    feed(checker, events);
    for (const char* line : {"b  asks to reclaim x", "b  resumes the hold of x that a granted (token 1)",
                             "b  leaves x", "a  ends its old claim on x: the hold was reclaimed"}) {
        CAPTURE(text, line);
        CHECK(text.find(line) != std::string::npos);
    }
}

TEST_CASE_METHOD(Script, "reclaim: it need not follow what its grantor did before the hold") {
    a.visit();
    const EventPtr entry = a.enter();
    b.reclaim(entry).resume();
    CHECK(verdict(events) == "clean");
}

TEST_CASE_METHOD(Script, "reclaim: one that was never used is no overlap, and no waiter") {
    const EventPtr entry = a.enter();
    b.drop(a);
    b.enter();
    c.hear(b).reclaim(entry);
    CHECK(checked(events).waiting.empty());
    c.withdraw();
    CHECK(verdict(events) == "clean");
}

TEST_CASE_METHOD(Script, "reclaim: an entry between the grant and the resumed part is an overlap") {
    const EventPtr entry = a.enter("x", GENERATE(Mode::exclusive, Mode::shared));
    SECTION("after the grantor's drop") {
        b.drop(a);
        b.visit();
        c.hear(b);
    }
    SECTION("after the grantor's exit") {
        a.exit();
        c.hear(a).visit();
    }
    SECTION("at the grantor") {
        a.exit();
        a.visit();
    }
    SECTION("at a node that has died since") {
        a.exit();
        b.hear(a).enter();
        c.drop(b);
    }
    REQUIRE(verdict(events) == "clean");
    c.reclaim(entry).resume();
    CHECK(verdict(events) == "overlap");
    CHECK(checked(events).token_faults == 0);
}

TEST_CASE_METHOD(Script, "reclaim: an entry during the resumed part is an overlap") {
    last_token = 10;
    const EventPtr entry = a.enter();
    c.reclaim(entry).resume();
    b.drop(a);
    SECTION("that follows its start") {
        b.hear(c).visit();
        CHECK(verdict(events) == "overlap");
    }
    SECTION("that no message orders") {
        c.exit();
        b.visit();
        CHECK(verdict(events) == "overlap");
    }
    SECTION("with a lower token, and the first entry lost") {
        last_token = 0;
        b.visit();
        CHECK(verdict(without(events, {entry})) == "overlap");
    }
    SECTION("but not once its node is dropped") {
        b.drop(c);
        b.visit();
        CHECK(verdict(events) == "clean");
    }
}

TEST_CASE_METHOD(Script, "reclaim: readers share with it, and two writers' holds do not") {
    const Mode mode = GENERATE(Mode::shared, Mode::exclusive);
    const EventPtr first = a.enter("x", mode);
    a.exit();
    const EventPtr second = a.enter("x", mode);
    b.hear(a).reclaim(first).resume();
    c.hear(a).reclaim(second).resume();
    CHECK(verdict(events) == (mode == Mode::shared ? "clean" : "overlap"));
}

TEST_CASE_METHOD(Script, "reclaim: a watch that starts in the resumed part checks it, and the next token") {
    last_token = 10;
    const EventPtr resumed = b.reclaim(a.enter()).resume();
    a.exit();
    Checker checker;
    checker.see(a.snapshot());
    checker.see(b.snapshot({resumed}));
    checker.see(c.snapshot());
    std::string expected = "overlap";
    if (GENERATE(false, true)) {
        b.exit();
        last_token = 0;
        expected = "overlap token_order";
    }
    c.hear(b).visit();
    feed(checker, events);
    CHECK(told(checker.finish()) == expected);
}

TEST_CASE_METHOD(Script, "a request may be made twice, and may enter before its node has joined") {
    const EventPtr first = a.request();
    a.record(first->what);
    CHECK(checked(events).waiting.size() == 1);
    a.visit();
    Actor early{*this, {c.id.member, 31}};
    early.record(event::Start{});
    for (const Actor* peer : {&a, &b, &c}) early.know(*peer);
    const bool ordered = GENERATE(true, false);
    if (ordered) early.hear(a);
    early.visit();
    CHECK(verdict(events) == (ordered ? "clean" : "overlap"));
    CHECK(checked(events).waiting.empty());
}

}  // namespace
}  // namespace raa::monitor
