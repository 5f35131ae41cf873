// The check of durable holds, and how the lines tell of them.
#include "common/protocol/lock_names.hpp"
#include "monitor/view/lines.hpp"
#include "tests/unit/catch.hpp"
#include "tests/unit/monitor/verdict.hpp"

namespace raa::monitor {
namespace {

std::string lines_for(const Events& events, bool with_messages) {
    std::string text;
    PlainLines lines{text, {}, with_messages};
    Checker checker;
    checker.attach(lines);
    checker.see(Script::group());
    feed(checker, events);
    checker.finish();
    return text;
}

bool says(const std::string& text, std::string_view part) {
    UNSCOPED_INFO(text);
    return text.find(part) != std::string::npos;
}

TEST_CASE_METHOD(Script, "an entry overlaps a durable hold until that has left the register") {
    const DurableHold hold = a.acquire(1);
    b.hear(a);
    SECTION("if its node has the hold") {
        b.store(1, {hold});
        b.visit();
        CHECK(verdict(events) == "overlap");
    }
    SECTION("if its node learns of the hold only afterwards") {
        b.visit();
        b.store(1, {hold});
        CHECK(verdict(events) == "overlap");
        CHECK(checked(events).alarm->second->exit);
    }
    SECTION("after every node has restarted") {
        Actor& next = restart(b, {});
        next.store(1, {hold});
        next.visit();
        CHECK(told(checked(events)) == "overlap");
    }
    SECTION("but not after a removal that only its own node tells of") {
        b.store(1, {hold});
        b.store(2);
        b.visit();
        CHECK(verdict(events) == "clean");
    }
    SECTION("nor if another lock is being checked") {
        b.store(1, {hold});
        b.visit();
        CHECK(checked(events, {.lock = "y"}).verdict() == Verdict::clean);
    }
}

TEST_CASE_METHOD(Script, "a shared durable hold excludes writers and its own slot, and nothing else") {
    const DurableHold hold = a.acquire(1, Mode::shared, {.limit = 2, .slot = 1});
    b.hear(a).store(1, {hold});
    b.visit("x", Mode::shared);
    b.visit(slot_of("x", 2));
    b.visit(std::string{"x"} + '\0' + "turnstile");  // as in a recording of release 1.1
    CHECK(verdict(events) == "clean");
    b.visit(GENERATE(slot_of("x", 1), std::string{"x"}));
    CHECK(verdict(events) == "overlap");
}

TEST_CASE_METHOD(Script, "two conflicting holds in one value are one overlap, however many members have it") {
    const bool by_slot = GENERATE(false, true);
    const DurableHold first = a.acquire(1, Mode::shared, {.limit = 2, .slot = 1});
    DurableHold second = first;
    second.token = Token{++last_token};
    second.client = std::make_shared<const Requester>(Requester{.remarks = {.limit = 2, .slot = 2}});
    a.store(2, {first, second});
    CHECK(verdict(events) == "clean");
    if (by_slot) second.client = first.client;
    if (!by_slot) second.mode = Mode::exclusive;
    for (Actor* actor : {&a, &b, &c}) actor->store(3, {first, second});
    CHECK(verdict(events) == "overlap");
    CHECK(checked(events).overlaps == 1);
}

TEST_CASE_METHOD(Script, "an entry that came before a durable hold is no overlap, however late it arrives") {
    b.visit();
    a.hear(b);
    const DurableHold hold = a.acquire(1);
    b.store(1, {hold});
    CHECK(verdict(events) == "clean");

    // A dead node's last events need not come before those that follow its drop.
    Script other;
    other.b.enter();
    other.a.drop(other.b);
    other.b.store(1, {other.a.acquire(1)});
    CHECK(verdict(other.events) == "clean");
}

TEST_CASE_METHOD(Script, "a reclaim is no overlap, though its node's copy is old") {
    const DurableHold hold = a.acquire(1);
    c.hear(a).store(1, {hold});
    a.store(2);
    const EventPtr entry = b.hear(a).enter();
    c.hear(b).reclaim(entry).resume();
    CHECK(verdict(events) == "clean");
}

TEST_CASE_METHOD(Script, "a removal that the monitor did not see makes no overlap") {
    const DurableHold hold = a.acquire(1);
    b.hear(a).store(1, {hold});
    const EventPtr removal = b.store(2);
    SECTION("as it was in a gap") {
        b.visit();
        CHECK(verdict(without(events, {removal})) == "incomplete, missed 1");
    }
    SECTION("as a crash took it along") {
        a.drop(b);
        restart(b, {&a, &c}).hear(a).visit();
        CHECK(verdict(without(events, {removal})) == "clean");
    }
    SECTION("as it came before the watch") {
        Checker checker;
        checker.see(a.snapshot({events.at(7)}));
        REQUIRE(is<event::Stored>(*events.at(7)));
        checker.see(b.snapshot());
        checker.see(b.enter());
        CHECK(checker.finish().verdict() == Verdict::clean);
    }
}

TEST_CASE_METHOD(Script, "emptied registers are forgotten, and a late copy of one then makes no overlap") {
    const DurableHold hold = a.acquire(1);
    b.hear(a).store(1, {hold});
    for (Actor* actor : {&a, &b}) actor->store(2);
    for (std::uint64_t number = 0; number < 3 * Registers::empty_ones_kept; ++number) {
        a.store(3 + (2 * number), {hold}, std::to_string(number));
        a.store(4 + (2 * number), {}, std::to_string(number));
    }
    c.store(1, {hold});
    b.visit();
    b.store(2);

    Checker checker;
    feed(checker, events);
    CHECK(checker.registers_kept() <= Registers::empty_ones_kept + 1);
    CHECK(checker.finish().verdict() == Verdict::clean);
}

TEST_CASE_METHOD(Script,
                 "the lines tell of a grant and its end, and of the members' copies only on request") {
    const DurableHold hold = a.acquire(1);
    b.hear(a).store(1, {hold});
    c.record(event::Freed{"x", std::make_shared<const DurableHold>(hold), event::Reason::expired});
    const std::string text = lines_for(events, false);
    CHECK(says(text, "a  has stored a durable hold of x for 'web1'\n"));
    CHECK(says(text, "c  ends the durable hold of x for 'web1' (token 1): its time is up\n"));
    CHECK_FALSE(says(text, "register"));
    CHECK(says(lines_for(events, true), "accepts token 1 (owner 'web1', 30.0 s left) in the register of x"));

    b.visit();
    CHECK(says(lines_for(events, false), "OVERLAP: owner 'web1' and b both held x\n  a granted token 1 at "));
}

}  // namespace
}  // namespace raa::monitor
