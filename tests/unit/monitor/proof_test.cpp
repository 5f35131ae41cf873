// The verdict claims only what the events show. Anything else is `incomplete`.
#include "monitor/view/lines.hpp"
#include "tests/unit/monitor/verdict.hpp"

namespace raa::monitor {
namespace {

// Five members that have joined.
struct Five : Stage {
    Five() {
        for (Actor* actor : {&a, &b, &c, &d, &e}) {
            actor->record(event::Start{});
            for (const Actor* peer : {&a, &b, &c, &d, &e}) actor->know(*peer);
            actor->record(event::Join{});
        }
    }

    Actor a{*this, {Member{0}, 10}};
    Actor b{*this, {Member{1}, 20}};
    Actor c{*this, {Member{2}, 30}};
    Actor d{*this, {Member{3}, 40}};
    Actor e{*this, {Member{4}, 50}};
};

TEST_CASE_METHOD(Five, "proof: word of a death counts, however many of its bearers have been dropped") {
    a.enter();
    b.drop(a);
    SECTION("one after the other") {
        c.hear(b).drop(b);
        d.hear(c).drop(c);
        e.drop(b);
        e.drop(c);
        e.hear(d).drop(d);
    }
    SECTION("before it was passed on") {
        e.drop(b);
        c.hear(b).request("y");
        e.hear(c);
    }
    e.visit();
    CHECK(verdict(events) == "clean");
}

TEST_CASE_METHOD(Script, "proof: a drop that may be in a gap is neither an overlap nor clean") {
    a.enter();
    const EventPtr drop = b.hear(a).drop(a);
    c.hear(a).hear(b);
    if (GENERATE(false, true)) c.drop(b);
    c.visit();
    CHECK(verdict(without(events, {drop})) == "incomplete, lost 1");
}

TEST_CASE_METHOD(Script, "proof: a join that may have followed a death is neither an overlap nor clean") {
    a.enter();
    Actor& fresh = restart(b, {&c});
    c.hear(a).hear(fresh);
    if (GENERATE(false, true)) c.drop(fresh);
    c.visit();
    CHECK(verdict(events) == "incomplete");
}

TEST_CASE_METHOD(Script, "proof: a newcomer that the other holder's node has not met") {
    Actor newcomer{*this, {a.id.member, 11}};
    newcomer.record(event::Start{});
    for (const Actor* peer : {&b, &c}) newcomer.know(*peer);
    newcomer.enter();
    std::string expected = "incomplete";
    SECTION("may still be inside") {}
    SECTION("unless word of its death has come") {
        b.know(newcomer);
        b.drop(newcomer);
        c.hear(b);
        expected = "clean";
    }
    SECTION("and cannot have gone first with the higher token") {
        last_token = -1;
        expected = "overlap";
    }
    c.visit();
    CHECK(verdict(events) == expected);
}

TEST_CASE_METHOD(Script, "proof: the output names the entry that is in doubt") {
    a.enter();
    c.hear(restart(b, {&c})).enter();
    std::string json;
    JsonLines lines{json, {}};
    Checker checker;
    checker.attach(lines);
    checker.see(group());
    feed(checker, events);
    CHECK(summary_text(checker.finish(), group()) ==
          "not proved: c entered x (#3), and another holder may have been alive\n"
          "verdict: incomplete (2 entries, 1 unproved, 0 missed)\n");
    for (const char* part :
         {R"({"event":"unproved","node":"c","lock":"x")", R"("why":"order")", R"("unproved":1)"}) {
        CAPTURE(json, part);
        CHECK(json.find(part) != std::string::npos);
    }
}

TEST_CASE_METHOD(Script, "proof: tokens that seem to fall when the whole group restarts are not clean") {
    last_token = 10;
    a.visit();
    const bool falls = GENERATE(false, true);
    if (falls) last_token = 0;
    restart(a, {}).visit();
    CHECK(told(checked(events)) == (falls ? "incomplete" : "clean"));
}

TEST_CASE_METHOD(Script, "proof: a token must pass that of every reader, and not just the last to leave") {
    a.record(event::Enter{{1, "x", Mode::shared}, Token{1}});
    a.record(event::Enter{{2, "x", Mode::shared}, Token{5}});
    a.record(event::Exit{{2, "x", Mode::shared}});
    a.record(event::Exit{{1, "x", Mode::shared}});
    last_token = 2;
    b.hear(a).visit();
    CHECK(verdict(events) == "overlap token_order");
}

void use_many_locks(Actor& actor, std::size_t count = OverlapDetector::idle_locks + 100) {
    for (std::size_t name = 0; name < count; ++name) actor.visit(std::to_string(name));
}

TEST_CASE_METHOD(Script, "proof: an entry must follow the sections that have been forgotten") {
    last_token = 10;
    a.visit();
    use_many_locks(a);
    std::string expected = "clean";
    SECTION("by a message") {
        b.hear(a).visit();
    }
    SECTION("by their node's death") {
        b.drop(a);
        b.visit();
    }
    SECTION("unless its lock is new") {
        b.visit("new");
    }
    SECTION("or it may overlap one") {
        b.visit();
        expected = "incomplete";
    }
    SECTION("and with a higher token") {
        last_token = 0;
        b.hear(a).visit();
        expected = "incomplete";
    }
    CHECK(told(checked(events)) == expected);
}

TEST_CASE_METHOD(Script, "proof: a section is remembered while the others have yet to hear of its end") {
    a.visit();
    use_many_locks(b);
    use_many_locks(c.hear(b));
    CHECK(told(checked(events)) == "clean");
    c.visit();
    CHECK(told(checked(events)) == "overlap");
}

TEST_CASE_METHOD(Script, "proof: a reclaim is clean among many locks") {
    a.visit();
    use_many_locks(a);
    const EventPtr entry = a.enter();
    use_many_locks(b.hear(a));
    c.hear(b).reclaim(entry).resume();
    CHECK(told(checked(events)) == "clean");
}

TEST_CASE_METHOD(Script, "proof: restarts without end stay clean in bounded memory, and hide no overlap") {
    c.visit();
    b.hear(c);
    Actor* latest = &a;
    for (std::size_t round = 0; round < 2 * Checker::idle_incarnations; ++round) {
        latest->hear(b).enter();
        if (round % 64 > 0) latest->exit();
        b.hear(*latest).drop(*latest);
        c.drop(*latest);
        b.visit();
        latest = &restart(*latest, {&b, &c});
    }
    Checker checker;
    feed(checker, std::exchange(events, {}));
    CHECK(checker.sections_kept() < 60);
    CHECK(told(checker.summary()) == "clean");
    c.visit();
    feed(checker, events);
    CHECK(told(checker.finish()) == "overlap");
}

}  // namespace
}  // namespace raa::monitor
