// What each fault costs, and the schedules that rules 1 to 6 exist for.
#include "tests/scenarios/scenario.hpp"

namespace raa::sim {
namespace {

Algorithm every_algorithm() {
    return GENERATE(Algorithm::ricart_agrawala, Algorithm::lamport, Algorithm::maekawa, Algorithm::central);
}

TEST_CASE("a crashed holder is dropped after one lease and its margin, and its node can come back") {
    Scenario scenario{3, every_algorithm()};
    scenario.start_group();
    const Client& first = scenario.holder(0);
    Client& second = scenario.waiter(1);
    scenario.crash(0);
    CHECK(scenario.await([&] { return second.holding(); }) <= lease * 126 / 100);
    CHECK(first.lost);

    scenario.start(0);
    const Client& third = scenario.waiter(0);
    scenario.run_for(2 * lease);
    CHECK(second.holding());
    second.release();
    CHECK(scenario.await([&] { return third.holding(); }) < 10ms);
}

TEST_CASE("a clean stop waits for its holder, and then costs nobody a lease") {
    Scenario scenario{3, every_algorithm()};
    scenario.start_group();
    Client& first = scenario.holder(0);
    const Client& second = scenario.waiter(1);
    scenario.stop(0);
    scenario.run_for(lease / 10);
    CHECK((first.warned && first.holding()));
    first.release();
    CHECK(scenario.await([&] { return second.holding(); }) < 10ms);
    CHECK_FALSE(scenario.hosts[0].node);
}

TEST_CASE("a node without a majority says so, grants nothing, and recovers by itself") {
    Scenario scenario{3};
    scenario.start_group();
    scenario.isolate(0);
    scenario.run_for(lease / 2);
    const Client& client = scenario.waiter(0);
    scenario.run_for(5 * lease);
    CHECK(scenario.said(0, "no majority: no answer from n1 and n2"));
    CHECK_FALSE(client.holding());
    scenario.heal();
    CHECK(scenario.await([&] { return client.holding(); }) < lease / 2);
}

TEST_CASE("a node that can send and not receive is dropped within 2.3 leases") {
    Scenario scenario{3};
    scenario.start_group();
    scenario.holder(0);
    const Client& next = scenario.waiter(1);
    scenario.set_link(1, 0, false);
    scenario.set_link(2, 0, false);
    CHECK(scenario.await([&] { return next.holding(); }) <= lease * 230 / 100);
}

TEST_CASE("rule 2: a restarted witness vouches only for its uptime") {
    Scenario scenario{3};
    scenario.give_disks();
    scenario.start_group();
    const Client& first = scenario.holder(0);
    scenario.cut(0, 1);
    scenario.run_for(4 * lease);
    scenario.set_link(0, 2, false);
    scenario.crash(2);
    scenario.start(2);  // n1 and n2 are a majority, and neither remembers n0
    const Client& second = scenario.waiter(GENERATE(1U, 2U));
    scenario.await([&] { return second.holding(); });
    CHECK(first.lost);
}

TEST_CASE("a frozen node's waiter queues again, and never runs on a stale grant") {
    Scenario scenario{3};
    scenario.start_group();
    const Client& first = scenario.holder(0);
    const Client& stale = scenario.waiter(0);
    scenario.run_for(1s);
    scenario.pause(0);
    Client& second = scenario.holder(1);
    scenario.resume(0);
    scenario.run_for(3 * lease);
    CHECK(first.lost);
    CHECK_FALSE(stale.holding());
    second.release();
    scenario.await([&] { return stale.holding(); });
}

TEST_CASE("a frozen node's waiter does not run on a REPLY that reached the node while it was frozen") {
    Scenario scenario{3};
    scenario.start_group();
    Client& first = scenario.holder(0);
    const Client& stale = scenario.waiter(1);
    scenario.run_for(1s);
    scenario.pause(1);
    first.release();
    Client& second = scenario.holder(2);
    scenario.run_for(2 * lease);
    scenario.resume(1);
    CHECK(scenario.stays_out(stale));
    CHECK(second.holding());
    second.release();
    scenario.await([&] { return stale.holding(); });
}

TEST_CASE("rule 3: a lease expiry is final though a majority's PONGs await, and it is silent") {
    Scenario scenario{3};
    scenario.start_group();
    scenario.holder(0);
    scenario.waiter(1);
    scenario.run_for(1s);
    scenario.isolate(0);
    scenario.run_for(lease * 70 / 100);

    std::size_t last_words = 0;
    scenario.heal();
    scenario.network = [&](std::size_t from, std::size_t to, const PeerMessage& message) {
        if (from == 0 && (body<Bye>(message) != nullptr || body<Segment>(message) != nullptr)) ++last_words;
        if (to != 0) return Delays{1ms};
        return body<Pong>(message) != nullptr ? Delays{lease * 15 / 100} : Delays{};
    };
    scenario.run_for(lease * 11 / 100);
    scenario.pause(0);
    scenario.run_for(lease * 25 / 100);
    scenario.resume(0);
    CHECK(scenario.coverage[Path::expiry_while_holding] == 1);
    CHECK(last_words == 0);
}

TEST_CASE("rule 4: HELLO's clock puts a newcomer's request behind one that it never saw") {
    Scenario scenario{3};
    scenario.start_group();
    scenario.stop(0);
    scenario.run_for(1s);
    scenario.network = [](std::size_t from, std::size_t to, const PeerMessage& message) {
        const auto* segment = body<Segment>(message);
        const bool slow = segment != nullptr && from == 1 && to == 2;
        return Delays{slow ? lease / 5 : 1ms};
    };
    const Client& earlier = scenario.waiter(2);  // it waits for n1's REPLY, and has not asked n0
    scenario.run_for(1ms);
    scenario.start(0);
    const Client& newcomer = scenario.waiter(0);
    scenario.run_for(lease);
    CHECK((earlier.holding() && !newcomer.holding()));
}

TEST_CASE("rule 5: a node whose clock stood still through a pause is told that it was dropped") {
    Scenario scenario{3};
    scenario.start_group();
    scenario.holder(0).release();  // n0 keeps the permission
    scenario.run_for(10ms);
    scenario.isolate(0);
    scenario.pause(0);
    const Duration paused = scenario.now();
    Client& holder = scenario.holder(1);
    scenario.run_for(5 * lease);
    scenario.hosts[0].stood_still = scenario.now() - paused;
    scenario.heal();
    scenario.resume(0);
    scenario.run_for(lease / 5);

    const Client& late = scenario.waiter(0);
    scenario.run_for(2 * lease);
    holder.release();
    scenario.await([&] { return late.holding(); });
}

TEST_CASE("rule 3: a late grant is counted from when the client asked") {
    Scenario scenario{3};
    scenario.start_group();
    Client& slow = scenario.add_client(0);
    slow.acquire("a");
    slow.socket_delay = [] { return lease * 7 / 10; };  // from here on, so only the answers are late
    scenario.run_for(100ms);
    scenario.isolate(0);
    const Client& next = scenario.holder(1);
    scenario.run_for(2 * lease);
    CHECK(next.holding());
}

// n1 and n2 each find n0 silent for more than a lease, but at different moments, and n0 renews its lease with
// one and then the other.
TEST_CASE("rule 5: a slow round needs a longer silence") {
    Scenario scenario{3};
    scenario.start_group();
    const Client& first = scenario.holder(0);
    const Client& second = scenario.waiter(1);
    scenario.cut(0, 1);
    scenario.run_for(2 * lease);

    scenario.cut(0, 2);
    scenario.run_for(lease * 15 / 100);
    scenario.network = [](std::size_t from, std::size_t to, const PeerMessage&) {
        return Delays{from == 1 && to == 2 ? lease * 93 / 100 : 1ms};
    };
    scenario.run_for(lease * 15 / 100);
    scenario.cut(0, 1, true);
    scenario.run_for(3 * lease);
    CHECK((first.holding() && !second.holding()));
}

TEST_CASE("rule 5: the margin covers a slow clock at the holder and fast ones at its witnesses") {
    Scenario scenario{3};
    scenario.hosts[0].rate = 0.895;
    scenario.hosts[1].rate = scenario.hosts[2].rate = 1.105;
    scenario.start(0);
    scenario.run_for(GENERATE(range(0, 10)) * lease / 100);
    scenario.start_group();
    scenario.run_for(GENERATE(range(0, 5)) * lease);  // the rounds of PINGs drift through every phase
    scenario.holder(0);
    scenario.run_for(lease);
    scenario.isolate(0);
    CHECK(scenario.holder(1).holding());
}

TEST_CASE("rule 6: across a cut link, messages and their acknowledgements go through a third member") {
    Scenario scenario{3, every_algorithm()};
    scenario.start_group();
    scenario.cut(0, 1);
    for (const std::size_t host : {0U, 1U, 0U, 1U}) scenario.holder(host).release();
    scenario.run_for(lease);

    const std::uint64_t relayed = scenario.coverage[Path::relay];
    CHECK(relayed > 0);
    scenario.run_for(lease);
    CHECK(scenario.coverage[Path::relay] == relayed);  // nothing is still being sent again
}

TEST_CASE("restarting a minority costs no other holder its lock") {
    Scenario scenario{5, every_algorithm()};
    scenario.start_group();
    const Client& holder = scenario.holder(4);
    scenario.waiter(3);
    for (int round = 0; round < 5; ++round) {
        for (const std::size_t host : {0U, 1U}) {
            scenario.crash(host);
            scenario.start(host);
        }
        scenario.run_for(lease * 7 / 10);
    }
    CHECK((holder.holding() && !holder.warned));
}

TEST_CASE("a node that dies before publishing anything, and is never dropped, leaves the verdict clean") {
    Scenario scenario{3};
    scenario.start_group();
    scenario.stop(1);
    scenario.run_for(1s);
    scenario.start(1);
    scenario.run_for(12ms);  // long enough for its HELLOs
    scenario.crash(1);
    scenario.waiter(0);  // its request counts n1's events
    scenario.run_for(1s);
    const monitor::Summary& summary = scenario.monitor_summary();
    CHECK((summary.lost > 0 && summary.missed == 0));
}

TEST_CASE("a wall clock that steps an hour loses, prolongs and flags nothing") {
    Scenario scenario{3};
    scenario.start_group();
    Client& first = scenario.holder(0);
    const Client& second = scenario.waiter(1);
    scenario.hosts[GENERATE(0U, 1U)].wall_error = GENERATE(as<Duration>{}, 1h, -1h);
    scenario.run_for(3 * lease);
    CHECK((first.holding() && !first.warned));
    scenario.isolate(0);
    CHECK(scenario.await([&] { return second.holding(); }) <= lease * 126 / 100);
    CHECK(scenario.monitor_summary().overlaps == 0);
}

TEST_CASE("order holds while Lamport clocks pass 2^31 and 2^32") {
    const std::uint64_t edge = std::uint64_t{1} << GENERATE(31U, 32U);
    Scenario scenario{3};
    scenario.through_codec = true;
    scenario.give_disks();
    scenario.oracle.promises.stamp_order = true;
    scenario.hosts[0].disk = StoredState{.last_checkpoint = LamportTime{edge - 10}};
    scenario.start_group();
    Client* inside = &scenario.holder(0);
    for (std::size_t turn = 1; turn < 10; ++turn) {
        Client& next = scenario.waiter(turn % 3);
        scenario.run_for(100ms);
        std::exchange(inside, &next)->release();
        scenario.await([&] { return next.holding(); });
    }
    CHECK(raw(scenario.call(0, call::Inspect{}).status->lamport) > edge);
}

}  // namespace
}  // namespace raa::sim
