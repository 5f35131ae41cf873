// Every other scenario and seed trusts the oracle, so each of its checks is shown to pass and then to fail.
#include "tests/sim/oracle.hpp"

#include "tests/sim/clock_condition.hpp"
#include "tests/unit/catch.hpp"

namespace raa::sim {
namespace {

using namespace std::chrono_literals;

class Observed : public Oracle {
public:
    static constexpr bool exclusive = true;
    static constexpr bool shared = false;

    void visit(const std::string& client, bool exclusively, std::int64_t token, Duration now = {}) {
        enter(client, "x", exclusively, token, now);
        leave(client, "x");
    }

    // The member asks at that Lamport time, and is granted the lock.
    void grant(std::uint8_t member, std::uint64_t time, Mode mode) {
        const Incarnation by{Member{member}};
        const event::Subject subject{.request = time, .lock = "x", .mode = mode};
        see({.by = by, .lamport = LamportTime{time}, .what = event::Request{.subject = subject}});
        see({.by = by, .lamport = LamportTime{time + 100}, .what = event::Enter{.subject = subject}});
    }
};

TEST_CASE_METHOD(Observed, "the oracle fails two holders of one lock, unless both share") {
    const bool first = GENERATE(true, false);
    enter("a", "x", first, 1, {});
    CHECK_NOTHROW(enter("b", "y", exclusive, 2, {}));
    CHECK_THROWS_WITH(enter("b", "x", exclusive, 3, {}),
                      "mutual exclusion broken: b entered x while a held it");
    if (first == exclusive) {
        CHECK_THROWS_AS(visit("b", shared, 4), Violation);
    } else {
        CHECK_NOTHROW(visit("b", shared, 4));
    }
    leave("a", "x");
    CHECK_NOTHROW(visit("b", exclusive, 5));
}

TEST_CASE_METHOD(Observed, "the oracle fails a token that is not above those of earlier conflicting holds") {
    visit("a", exclusive, 5);
    CHECK_THROWS_WITH(visit("b", exclusive, 5), "b entered x with token 5, after a hold with 5");
    CHECK_THROWS_WITH(visit("b", shared, 4), "b entered x with token 4, after a hold with 5");
    visit("a", shared, 9);
    CHECK_NOTHROW(visit("b", shared, 7));
    CHECK_THROWS_WITH(visit("b", exclusive, 8), "b entered x with token 8, after a hold with 9");
    promises.tokens_rise = false;
    CHECK_NOTHROW(visit("b", exclusive, 1));
}

TEST_CASE_METHOD(Observed,
                 "the oracle fails a durable hold that ends early, comes back, or outlasts a rival") {
    enter_durably("ann", "x", exclusive, 5, {});
    CHECK_THROWS_AS(visit("b", shared, 6), Violation);
    CHECK_THROWS_WITH(told_gone("ann", "x", 5), "ann's hold of x is gone before its time");
    leave("ann", "x");
    CHECK_NOTHROW(enter_durably("ann", "x", exclusive, 5, {}));
    leave("ann", "x");
    visit("b", shared, 6);
    CHECK_THROWS_AS(enter_durably("ann", "x", exclusive, 5, {}), Violation);

    CHECK_NOTHROW(told_held("ann", "x", 5));
    told_gone("ann", "x", 5);
    CHECK_THROWS_WITH(told_held("ann", "x", 5), "ann's hold of x with token 5 has come back");
}

TEST_CASE_METHOD(Observed, "the oracle fails an entry within another's --at-least") {
    keep_until("x", 5s);
    CHECK_THROWS_WITH(visit("b", exclusive, 1, 5s - 1us), "b entered x within another's --at-least");
    CHECK_NOTHROW(visit("b", exclusive, 1, 5s));
}

TEST_CASE_METHOD(Observed, "the oracle fails a grant that was overtaken by a later conflicting request") {
    promises.stamp_order = true;
    grant(1, 5, Mode::exclusive);
    CHECK_THROWS_WITH(grant(2, 4, Mode::exclusive), "n2 was granted x for t=4, after a later request");
    CHECK_THROWS_WITH(grant(0, 5, Mode::shared), "n0 was granted x for t=5, after a later request");
    grant(1, 9, Mode::shared);
    CHECK_NOTHROW(grant(2, 7, Mode::shared));
    CHECK_THROWS_WITH(grant(0, 8, Mode::exclusive), "n0 was granted x for t=8, after a later request");
    promises.stamp_order = false;
    CHECK_NOTHROW(grant(0, 1, Mode::exclusive));
}

TEST_CASE("the Clock Condition fails an event that is no later than one of its causes") {
    const Incarnation sender{Member{0}};
    ClockCondition condition;
    condition.see({.by = sender,
                   .seq = 1,
                   .lamport = LamportTime{7},
                   .what = event::Send{{.peer = {Member{1}}, .number = 1}}});

    Event effect{.by = {Member{1}}, .seq = 1, .lamport = LamportTime{7}, .what = event::Join{}};
    CHECK_NOTHROW(ClockCondition{condition}.see(effect));
    SECTION("on the same node") {
        effect.by = sender;
    }
    SECTION("by a message") {
        effect.what = event::Receive{{.peer = sender, .number = 1}};
    }
    SECTION("by its vector") {
        effect.vector.set(sender, 1);
    }
    SECTION("by a BYE") {
        effect.what = event::Drop{sender, true};
    }
    SECTION("in an earlier lease") {
        effect.what = event::Start{sender};
    }
    CHECK_THROWS_WITH(condition.see(effect), Catch::StartsWith("the Clock Condition is broken"));
    effect.lamport = LamportTime{8};
    CHECK_NOTHROW(condition.see(effect));
}

TEST_CASE_METHOD(Observed, "the oracle fails an eventcount that is too high, too low or made twice") {
    advance_begun("n");
    advance_begun("n");
    CHECK_THROWS_WITH(told("n", 3, 0, false), "n is 3 after only 2 advances");
    told("n", 2, 2, true);
    CHECK(highest_told("n") == 2);
    CHECK_THROWS_WITH(told("n", 1, 2, false), "n is 1, and had to be at least 2");
    CHECK_NOTHROW(told("n", 2, 2, false));
    CHECK_THROWS_WITH(told("n", 2, 2, true), "two advances made n 2");
    promises.counts_kept = false;
    CHECK_NOTHROW(told("n", 1, 2, true));
    CHECK_THROWS_AS(told("n", 3, 0, false), Violation);
}

TEST_CASE_METHOD(Observed, "the oracle fails an eventcount that is lost with no cause") {
    CHECK_THROWS_WITH(told_lost("n"), "n is reported lost, though no memory was");
    promises.counts_safe = false;
    CHECK_NOTHROW(told_lost("n"));
}

TEST_CASE("the oracle fails a cut that lacks a member, or has a message received and not sent") {
    const Incarnation a{Member{0}};
    const Incarnation b{Member{1}};
    std::vector<LocalState> cut{{.by = a, .name = "a", .links = {{.peer = b, .sent = 3, .received = 1}}},
                                {.by = b, .name = "b", .links = {{.peer = a, .sent = 2, .received = 3}}}};
    CHECK_NOTHROW(Oracle::check_cut(cut, 2));
    CHECK_THROWS_WITH(Oracle::check_cut(cut, 3), "a checkpoint has 2 of 3 states");
    ++cut[1].links[0].received;
    CHECK_THROWS_WITH(Oracle::check_cut(cut, 2), "in a checkpoint, b has received what a has not sent");
}

TEST_CASE("the oracle refuses a slot that is taken, a record that is lost, and two lists for one epoch") {
    Oracle oracle;
    oracle.take_slot("one", "a", 1, 2);
    CHECK_THROWS_AS(oracle.take_slot("other", "a", 1, 2), Violation);
    CHECK_THROWS_AS(oracle.take_slot("other", "a", 3, 2), Violation);
    CHECK_THROWS_AS(oracle.told_of_record("key", true, false), Violation);
    CHECK_THROWS_AS(oracle.told_of_record("key", false, true), Violation);
    oracle.see(MemberList{.epoch = Epoch{1}});
    CHECK_THROWS_AS(oracle.see(MemberList{.epoch = Epoch{1}, .lineage = 1}), Violation);
    CHECK_THROWS_AS(oracle.see(MemberList{.epoch = Epoch{2}, .seats = {{{"a", 1}}, {{"b", 1}}}}), Violation);
}

}  // namespace
}  // namespace raa::sim
