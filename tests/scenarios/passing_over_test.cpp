// Rules 11 to 16. Where a name in brackets ends a title, the test fails if that safeguard is taken out.
#include "tests/scenarios/scenario.hpp"

namespace raa::sim {
namespace {

constexpr Duration patience = usual_patience;

TEST_CASE("a free lock is granted within the patience when a minority has died, and then at once") {
    const auto size = GENERATE(as<std::uint8_t>{}, 3, 5);
    Scenario scenario{size};
    scenario.start_group();
    scenario.holder(0).release();
    scenario.run_for(1s);
    for (std::size_t host = 0; host < size / 2U; ++host) scenario.crash(host);

    Client& first = scenario.waiter(2);
    const Duration waited = scenario.await([&] { return first.holding(); });
    CHECK((waited >= patience && waited < patience + 5ms));
    const Client& second = scenario.waiter(2, "b");
    CHECK(scenario.await([&] { return second.holding(); }) < 5ms);
    CHECK(scenario.call(2, call::Inspect{}).status->passed_over.size() == size / 2U);
}

TEST_CASE("waiters on several nodes wait out their patience together, not in turn") {
    Scenario scenario{5};
    scenario.start_group();
    scenario.crash(0);
    scenario.crash(1);
    const Duration crashed = scenario.now();
    std::vector<Client*> queue;
    for (std::size_t host = 2; host < 5; ++host) {
        queue.push_back(&scenario.waiter(host));
        scenario.run_for(5ms);
    }
    for (Client* next : queue) {
        scenario.await([&] { return next->holding(); });
        next->release();
    }
    CHECK(scenario.now() - crashed < patience + 20ms);
}

TEST_CASE("with patience never, a dead member stalls every lock until it is dropped") {
    Scenario scenario{3};
    scenario.hosts[1].config.patience = endless_patience;
    scenario.start_group();
    scenario.crash(0);
    const Client& client = scenario.waiter(1);
    CHECK(scenario.await([&] { return client.holding(); }) > lease);
}

TEST_CASE("with patience 0, a distant member slows nobody, and a try behind its hold is still busy") {
    Scenario scenario{3};
    scenario.hosts[1].config.patience = 0us;
    scenario.network = [](std::size_t from, std::size_t to, const PeerMessage&) {
        return Delays{from == 0 || to == 0 ? 150ms : 1ms};
    };
    scenario.start_group();
    scenario.holder(0);
    const Client& near = scenario.waiter(1, "b");
    CHECK(scenario.await([&] { return near.holding(); }) < 5ms);
    CHECK(scenario.call(1, call::Acquire{.lock = "a", .wait = 0us}).failed->error == call::Error::busy);
}

TEST_CASE("a try behind a dead member's request is unavailable, not busy, and status names that request") {
    Scenario scenario{3};
    scenario.start_group();
    scenario.holder(0);
    scenario.crash(0);
    const Duration crashed = scenario.now();
    CHECK(scenario.call(1, call::Acquire{.lock = "a", .wait = 0us}).failed->error ==
          call::Error::unavailable);
    CHECK(scenario.now() - crashed < patience + 5ms);

    scenario.waiter(1);
    scenario.run_for(lease / 2);
    CHECK(scenario.call(2, call::Inspect{}).status->claims.at(0).blocked_by->at(0).by.member == Member{0});
}

TEST_CASE("a lock that a silent member only awaits stays shut until that member's lease has run out") {
    Scenario scenario{3};
    scenario.hosts[1].config.patience = 0us;
    scenario.start_group();
    Client& holder = scenario.holder(0);
    scenario.waiter(2);
    scenario.run_for(1s);
    scenario.pause(2);
    const Duration paused = scenario.now();
    holder.release();
    scenario.run_for(1s);
    CHECK(scenario.call(1, call::Acquire{.lock = "a", .wait = 0us}).failed.value().error ==
          call::Error::unavailable);

    scenario.holder(1);
    CHECK(scenario.now() - paused > lease);
}

TEST_CASE("rule 16: a node that is killed and started again grants at once") {
    Scenario scenario{3};
    scenario.give_disks();
    scenario.start_group();
    scenario.crash(0);
    scenario.start(0);
    const Client& client = scenario.waiter(0);
    CHECK(scenario.await([&] { return client.holding(); }) < 50ms);
    CHECK(scenario.coverage[Path::entry_before_joining] == 1);
}

TEST_CASE("requests that pass a dead member over pile up nothing for it") {
    Scenario scenario{3};
    scenario.hosts[1].config.retention = false;
    scenario.start_group();
    scenario.stall(1, 0);
    Client& client = scenario.add_client(1);
    for (int turn = 0; turn < 2'000; ++turn) {
        client.acquire("a");
        scenario.await([&] { return client.holding(); });
        client.release();
    }
    std::uint64_t numbered = 0;
    scenario.network = [&](std::size_t from, std::size_t to, const PeerMessage& message) {
        const auto* segment = body<Segment>(message);
        if (segment != nullptr && from == 1 && to == 0)
            numbered = std::max(numbered, segment->first + segment->messages.size());
        return Delays{1ms};
    };
    scenario.run_for(lease);
    CHECK((numbered > 0 && numbered < 300));
    CHECK(scenario.call(0, call::Inspect{}).status->noted == 0U);
}

// In these, n0 and n2 cannot hear each other, so all that they know of each other comes through n1.
class Apart : public Scenario {
public:
    Apart() : Scenario{3} {}

    void part() {
        start_group();
        for (const std::size_t host : {0U, 1U, 2U}) holder(host, "warm").release();  // the counters meet
        run_for(1s);
        stall(0, 2);
        stall(2, 0);
    }
    void restart_n1() {
        stop(1);
        run_for(5ms);
        start(1);
        run_for(20ms);
    }
};

TEST_CASE_METHOD(Apart, "rule 15: a list keeps a request from passing over a holder (ignore-lists)") {
    part();
    holder(0);
    CHECK(stays_out(waiter(2)));
}

TEST_CASE("rule 15: so do the node's own notes (ignore-own-notes)") {
    Scenario scenario{3};
    scenario.start_group();
    scenario.stall(0, 1);
    scenario.holder(0);
    CHECK(scenario.stays_out(scenario.waiter(2)));
}

TEST_CASE_METHOD(Apart, "rule 15: a node cannot vouch for itself alone (less-than-majority)") {
    part();
    stall(2, 1);
    holder(0);
    CHECK(stays_out(waiter(2)));
}

TEST_CASE_METHOD(Apart, "rule 12: FINISHED carries the token counter (finished-without-counter)") {
    hosts[0].config.retention = false;
    part();
    Client& first = holder(0);
    first.release();
    run_for(100ms);
    CHECK(holder(2).token > first.token);
}

TEST_CASE_METHOD(
    Apart, "rule 11: a retained permission is open (retained-counts-as-finished, hello-omits-retained)") {
    part();
    Client& keeper = holder(0);
    keeper.release();
    run_for(60ms);
    if (GENERATE(false, true)) restart_n1();
    const Client& other = waiter(2);
    run_for(2 * patience);
    keeper.acquire("a");
    await([&] { return keeper.holding(); });
    CHECK(coverage[Path::reentry] == 1);
    CHECK(stays_out(other));
}

TEST_CASE_METHOD(Apart,
                 "rule 13: a node vouches once it has joined (unjoined-vouches, no-vouch-on-joining)") {
    part();
    holder(0);
    stall(0, 1);
    restart_n1();
    const Client& rival = waiter(2);
    const Client& other = waiter(2, "b");
    CHECK(stays_out(rival));
    CHECK_FALSE(other.holding());
    flow(0, 1);
    await([&] { return other.holding(); }, 1s);
    CHECK(stays_out(rival));
}

TEST_CASE_METHOD(Apart, "rule 11: HELLO lists a request that still waits (hello-omits-waiting)") {
    hosts[0].config.patience = 3s;
    part();
    const Client& first = waiter(0);  // n1 vouches, and then forgets
    run_for(10ms);
    stall(0, 1);
    restart_n1();
    stall(1, 0);
    const Client& second = waiter(2);
    run_for(10ms);
    flow(0, 1);
    await([&] { return first.holding(); });
    CHECK(stays_out(second));
}

TEST_CASE("rule 14: a waiter asks a newcomer, whose stamp may be earlier (newcomer-not-asked)") {
    Scenario scenario{3};
    scenario.give_disks();
    scenario.start_group();
    scenario.holder(2, "warm").release();  // so that its stamp is above the newcomer's first
    scenario.stop(0);
    scenario.run_for(1s);
    scenario.stall(1, 2);
    const Client& waiting = scenario.waiter(2);  // n1's REPLY is on its way, and knows of no newcomer
    scenario.stall(1, 0);
    scenario.stall(2, 0);
    scenario.run_for(10ms);
    scenario.start(0);
    const Client& newcomer = scenario.waiter(0);
    scenario.run_for(1s);
    scenario.flow(1, 0);
    scenario.flow(2, 0);
    scenario.await([&] { return newcomer.holding(); });
    scenario.flow(1, 2);
    CHECK(scenario.stays_out(waiting));
}

// n0 has entered before joining, on the word of n1, n3 and n4. n2 has never heard of it.
class Stranger : public Scenario {
public:
    Stranger() : Scenario{5} {
        give_disks();
        start_group();
        stop(0);
        run_for(1s);
        stall(0, 2);
        start(0);
        holder(0);
    }
};

TEST_CASE_METHOD(Stranger, "rule 14: a REPLY tells of a stranger (listed-stranger-ignored)") {
    CHECK(stays_out(waiter(2)));
}

TEST_CASE_METHOD(Stranger,
                 "rule 16: all replies are too few when those who knew have gone (all-replies-suffice)") {
    // All at once, or a quorum read after the first BYE would find n0.
    const std::array vouchers{1U, 3U, 4U};
    for (const std::size_t host : vouchers) stop(host);
    run_for(5ms);
    for (const std::size_t host : vouchers) start(host);
    CHECK(stays_out(waiter(2)));
}

}  // namespace
}  // namespace raa::sim
