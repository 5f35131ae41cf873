// Rules 33 to 35. In most of these, member 2 hears nothing of a hold that member 0 stores.
#include "tests/scenarios/storing.hpp"

namespace raa::sim {
namespace {

// Member 0's durable request is permitted, and its PREPARE is held back.
const Client& permit_durable_request(Storing& group) {
    group.keep_ignorant(2);
    group.hold_back_prepares_from(0);
    const Client& caller = group.begin_call(0, Storing::acquiring("ann"));
    group.run_for(1s);
    return caller;
}

void store_and_crash(Storing& group, const Client& caller) {
    group.run_for(1s);
    group.deliver_held_back();
    group.await([&] { return caller.stored.has_value(); });
    group.crash(0);
}

TEST_CASE(
    "rule 34: a REPLY from before the hold was stored has the mark [request-leaves-no-mark] "
    "[ignore-replies-marks]") {
    Storing group{3};
    group.lose_link(0, 2);
    group.lose_sweeps_of(0);
    const Client& caller = permit_durable_request(group);
    const Client& rival = group.waiter(2);
    store_and_crash(group, caller);
    CHECK(group.stays_out(rival));
    group.lose_nothing();
    REQUIRE(group.release(1, caller.stored->token));
    group.await([&] { return rival.holding(); });
}

TEST_CASE("rule 33: a HELLO marks the lock for a member that has restarted [hello-leaves-no-mark]") {
    Storing group{3};
    group.lose_link(0, 2);
    group.lose_sweeps_of(0);
    const Client& caller = permit_durable_request(group);
    group.restart(1);
    group.run_for(2 * lease);
    const Client& rival = group.waiter(2);
    store_and_crash(group, caller);
    CHECK(group.stays_out(rival));
}

TEST_CASE(
    "rule 33: a node's own mark outlasts the request that left it [ignore-own-mark] [end-clears-mark]") {
    Storing group{3};
    group.keep_ignorant(2);
    group.lose_link(0, 1);
    // Member 1 answers the rival before it hears of anything, and member 2 lets the earlier stamp go first.
    Client& rival = group.add_client(2);
    group.on_event = [&, asked = false](std::size_t host, const Event& event) mutable {
        if (host != 0 || !std::holds_alternative<event::Request>(event.what) || std::exchange(asked, true))
            return;
        group.after(0us, [&] { rival.acquire("a"); });
        group.after(10ms, [&] { group.lose_link(0, 2); });
    };
    group.acquire(0);
    group.crash(0);
    CHECK(group.stays_out(rival));
}

TEST_CASE("rule 33: a register that a member has is a mark [register-is-no-mark]") {
    Storing group{3};
    const Token token = group.acquire(0);
    group.run_for(lease);
    const Client& rival = group.waiter(2);
    CHECK(group.stays_out(rival));
    REQUIRE(group.release(1, token));
    CHECK(group.await([&] { return rival.holding(); }) < 20ms);
}

TEST_CASE("rule 33: a member that has lost its disk marks every lock until it has copied [start-unmarked]") {
    Storing group{3};
    group.keep_ignorant(2);
    group.lose_link(0, 2);
    const Token token = group.acquire(0);
    group.crash(0);
    group.replace_disk(1);
    group.lose_nothing();
    group.run_for(3 * lease);
    const Client& rival = group.waiter(2);
    CHECK(group.stays_out(rival));

    group.start(0);
    CHECK(group.stays_out(rival));
    REQUIRE(group.release(1, token));
    group.await([&] { return rival.holding(); });
}

TEST_CASE("rule 34: a request that no majority has vouched for reads the register [unvouched-skips-read]") {
    Storing group{3};
    group.keep_ignorant(2);
    group.lose_link(0, 2);
    group.acquire(0);
    // The others come back as witnesses with no lease, so member 2 is alone in its view.
    group.lose_if([](std::size_t from, std::size_t, const PeerMessage& it) {
        return from != 2 && body<Ping>(it) != nullptr;
    });
    group.restart(0);
    group.restart(1);
    group.run_for(3 * lease);
    REQUIRE(group.holder(2, "other").holding());
    CHECK(group.stays_out(group.waiter(2)));
}

TEST_CASE("rule 35: a durable request does not use a retained permission [durable-reenters]") {
    Storing group{3};
    group.lose_sweeps_of(0);
    Client& caller = group.holder(0);
    caller.release();
    group.lose_link(0, 2);
    group.keep_ignorant(2);
    group.hold_back_prepares_from(0);
    caller.ask(Storing::acquiring("ann"));
    group.run_for(1s);
    const Client& rival = group.waiter(2);
    store_and_crash(group, caller);
    CHECK(group.stays_out(rival));
}

TEST_CASE("rule 35: a permission is not retained if its request never read the register [retain-ungranted]") {
    Storing group{3};
    group.keep_ignorant(2);
    group.lose_link(0, 2);
    group.acquire(0);
    group.crash(0);
    group.run_for(2 * lease);
    group.lose_if([](std::size_t from, std::size_t, const PeerMessage& it) {
        return from == 2 && question<RoundQuery>(it) != nullptr;
    });
    Client& rival = group.add_client(2);
    rival.acquire("a", Mode::exclusive, 1s);
    group.await([&] { return !rival.busy(); });
    rival.acquire("a");
    CHECK(group.stays_out(rival));
}

TEST_CASE("rule 35: a request that has ended adds no hold [add-after-end]") {
    Storing group{3};
    group.hold_back_prepares_from(0);
    group.lose_sweeps();
    group.lose_if([](std::size_t, std::size_t to, const PeerMessage& it) {
        return to == 0 && Storing::is(RoundVerb::read, it);
    });
    call::Durable hasty = Storing::acquiring("ann");
    hasty.wait = 1s;
    REQUIRE(group.call(0, hasty).failed.value().error == call::Error::unavailable);
    group.holder(1);
    group.deliver_held_back();
    CHECK_FALSE(group.run_until([&] { return group.holds_at(0) + group.holds_at(1) > 0; }, lease));
}

TEST_CASE("an ordinary hand-over reads no register, also once a durable hold has come and gone") {
    Storing group{3};
    REQUIRE(group.release(1, group.acquire(0)));
    group.run_for(3 * lease);
    std::size_t questions = 0;
    group.lose_if([&](std::size_t, std::size_t, const PeerMessage& it) {
        questions += body<SurveyQuestion>(it) != nullptr ? 1U : 0U;
        return false;
    });
    for (std::size_t turn = 0; turn < 30; ++turn) group.holder(turn % 3).release();
    group.run_for(lease);
    CHECK(questions == 0);
}

}  // namespace
}  // namespace raa::sim
