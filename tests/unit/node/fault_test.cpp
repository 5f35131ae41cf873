// What each fault costs, and the schedules that rules 1 to 6 exist for.
#include "tests/unit/node/story.hpp"

namespace raa::sim {
namespace {

Algorithm every_algorithm() {
    return GENERATE(Algorithm::ricart_agrawala, Algorithm::lamport, Algorithm::maekawa, Algorithm::central);
}

TEST_CASE("a crashed holder is passed over after one lease, and its node can come back") {
    Story story{3, every_algorithm()};
    story.start_group();
    const Client& first = story.holder(0);
    Client& second = story.waiter(1);
    story.crash(0);
    CHECK(story.await([&] { return second.holding(); }) <= lease * 116 / 100);
    CHECK(first.lost);

    story.start(0);
    const Client& third = story.waiter(0);
    story.run_for(2 * lease);
    CHECK(second.holding());
    second.release();
    CHECK(story.await([&] { return third.holding(); }) < 10ms);
}

TEST_CASE("a clean stop waits for its holder, and then costs nobody a lease") {
    Story story{3, every_algorithm()};
    story.start_group();
    Client& first = story.holder(0);
    const Client& second = story.waiter(1);
    story.stop(0);
    story.run_for(lease / 10);
    CHECK((first.warned && first.holding()));
    first.release();
    CHECK(story.await([&] { return second.holding(); }) < 10ms);
    CHECK_FALSE(story.hosts[0].node);
}

TEST_CASE("a node without a majority says so, grants nothing, and recovers by itself") {
    Story story{3};
    story.start_group();
    story.isolate(0);
    story.run_for(lease / 2);
    const Client& client = story.waiter(0);
    story.run_for(5 * lease);
    CHECK(story.said(0, "no majority: no answer from n1 and n2"));
    CHECK_FALSE(client.holding());
    story.heal();
    CHECK(story.await([&] { return client.holding(); }) < lease / 2);
}

TEST_CASE("a node that can send and not receive is passed over within 2.15 leases") {
    Story story{3};
    story.start_group();
    story.holder(0);
    const Client& next = story.waiter(1);
    story.set_link(1, 0, false);
    story.set_link(2, 0, false);
    CHECK(story.await([&] { return next.holding(); }) <= lease * 215 / 100);
}

TEST_CASE("rule 2: a restarted witness vouches only for its uptime") {
    Story story{3};
    story.give_disks();
    story.start_group();
    const Client& first = story.holder(0);
    story.cut(0, 1);
    story.run_for(4 * lease);
    story.set_link(0, 2, false);
    story.crash(2);
    story.start(2);  // n1 and n2 are a majority, and neither remembers n0
    const Client& second = story.waiter(GENERATE(1U, 2U));
    story.await([&] { return second.holding(); });
    CHECK(first.lost);
}

TEST_CASE("a frozen node's waiter queues again, and never runs on a stale grant") {
    Story story{3};
    story.start_group();
    const Client& first = story.holder(0);
    const Client& stale = story.waiter(0);
    story.run_for(1s);
    story.pause(0);
    Client& second = story.holder(1);
    story.resume(0);
    story.run_for(3 * lease);
    CHECK(first.lost);
    CHECK_FALSE(stale.holding());
    second.release();
    story.await([&] { return stale.holding(); });
}

TEST_CASE("rule 3: a lapse is final though a majority's PONGs await, and it is silent") {
    Story story{3};
    story.start_group();
    story.holder(0);
    story.waiter(1);
    story.run_for(1s);
    story.isolate(0);
    story.run_for(lease * 70 / 100);

    std::size_t last_words = 0;
    story.heal();
    story.network = [&](std::size_t from, std::size_t to, const PeerMessage& message) {
        if (from == 0 && (body<Bye>(message) != nullptr || body<Segment>(message) != nullptr)) ++last_words;
        if (to != 0) return Delays{1ms};
        return body<Pong>(message) != nullptr ? Delays{lease * 15 / 100} : Delays{};
    };
    story.run_for(lease * 11 / 100);
    story.pause(0);
    story.run_for(lease * 25 / 100);
    story.resume(0);
    CHECK(story.coverage[Path::lapse_while_holding] == 1);
    CHECK(last_words == 0);
}

TEST_CASE("rule 4: HELLO's clock puts a newcomer's request behind one that it never saw") {
    Story story{3};
    story.start_group();
    story.stop(0);
    story.run_for(1s);
    story.network = [](std::size_t from, std::size_t to, const PeerMessage& message) {
        const auto* segment = body<Segment>(message);
        const bool slow = segment != nullptr && from == 1 && to == 2;
        return Delays{slow ? lease / 5 : 1ms};
    };
    const Client& earlier = story.waiter(2);  // it waits for n1's REPLY, and has not asked n0
    story.run_for(1ms);
    story.start(0);
    const Client& newcomer = story.waiter(0);
    story.run_for(lease);
    CHECK((earlier.holding() && !newcomer.holding()));
}

TEST_CASE("rule 5: a node whose clock stood still through a pause is told that it was dropped") {
    Story story{3};
    story.start_group();
    story.holder(0).release();  // n0 keeps the permission
    story.run_for(10ms);
    story.isolate(0);
    story.pause(0);
    const Duration paused = story.now();
    Client& holder = story.holder(1);
    story.run_for(5 * lease);
    story.hosts[0].stood_still = story.now() - paused;
    story.heal();
    story.resume(0);
    story.run_for(lease / 5);

    const Client& late = story.waiter(0);
    story.run_for(2 * lease);
    holder.release();
    story.await([&] { return late.holding(); });
}

TEST_CASE("rule 3: a late grant is counted from when the client asked") {
    Story story{3};
    story.start_group();
    Client& slow = story.add_client(0);
    slow.acquire("a");
    slow.socket_delay = [] { return lease * 7 / 10; };  // from here on, so only the answers are late
    story.run_for(100ms);
    story.isolate(0);
    const Client& next = story.holder(1);
    story.run_for(2 * lease);
    CHECK(next.holding());
}

// n1 and n2 each find n0 silent for more than a lease, but at different moments, and n0 renews its lease with
// one and then the other.
TEST_CASE("rule 5: a slow round needs a longer silence") {
    Story story{3};
    story.start_group();
    const Client& first = story.holder(0);
    const Client& second = story.waiter(1);
    story.cut(0, 1);
    story.run_for(2 * lease);

    story.cut(0, 2);
    story.run_for(lease * 15 / 100);
    story.network = [](std::size_t from, std::size_t to, const PeerMessage&) {
        return Delays{from == 1 && to == 2 ? lease * 93 / 100 : 1ms};
    };
    story.run_for(lease * 15 / 100);
    story.cut(0, 1, true);
    story.run_for(3 * lease);
    CHECK((first.holding() && !second.holding()));
}

TEST_CASE("rule 5: the margin covers a slow clock at the holder and fast ones at its witnesses") {
    Story story{3};
    story.hosts[0].rate = 0.99;
    story.hosts[1].rate = story.hosts[2].rate = 1.01;
    story.start(0);
    story.run_for(GENERATE(range(0, 10)) * lease / 100);
    story.start_group();
    story.run_for(GENERATE(range(0, 5)) * lease);  // the heartbeats drift through every phase
    story.holder(0);
    story.run_for(lease);
    story.isolate(0);
    CHECK(story.holder(1).holding());
}

TEST_CASE("rule 6: across a cut link, letters and their acknowledgements go through a third member") {
    Story story{3, every_algorithm()};
    story.start_group();
    story.cut(0, 1);
    for (const std::size_t host : {0U, 1U, 0U, 1U}) story.holder(host).release();
    story.run_for(lease);

    const std::uint64_t relayed = story.coverage[Path::relay];
    CHECK(relayed > 0);
    story.run_for(lease);
    CHECK(story.coverage[Path::relay] == relayed);  // nothing is still being sent again
}

TEST_CASE("restarting a minority costs no other holder its lock") {
    Story story{5, every_algorithm()};
    story.start_group();
    const Client& holder = story.holder(4);
    story.waiter(3);
    for (int round = 0; round < 5; ++round) {
        for (const std::size_t host : {0U, 1U}) {
            story.crash(host);
            story.start(host);
        }
        story.run_for(lease * 7 / 10);
    }
    CHECK((holder.holding() && !holder.warned));
}

TEST_CASE("a node that dies before publishing anything, and is never dropped, leaves the verdict clean") {
    Story story{3};
    story.start_group();
    story.stop(1);
    story.run_for(1s);
    story.start(1);
    story.run_for(12ms);  // long enough for its HELLOs
    story.crash(1);
    story.waiter(0);  // its request counts n1's events
    story.run_for(1s);
    const monitor::Summary& summary = story.monitor_summary();
    CHECK((summary.lost > 0 && summary.missed == 0));
}

TEST_CASE("a wall clock that steps an hour loses, prolongs and flags nothing") {
    Story story{3};
    story.start_group();
    Client& first = story.holder(0);
    const Client& second = story.waiter(1);
    story.hosts[GENERATE(0U, 1U)].wall_error = GENERATE(as<Duration>{}, 1h, -1h);
    story.run_for(3 * lease);
    CHECK((first.holding() && !first.warned));
    story.isolate(0);
    CHECK(story.await([&] { return second.holding(); }) <= lease * 116 / 100);
    CHECK(story.monitor_summary().overlaps == 0);
}

TEST_CASE("order holds while Lamport clocks pass 2^31 and 2^32") {
    const std::uint64_t edge = std::uint64_t{1} << GENERATE(31U, 32U);
    Story story{3};
    story.through_codec = true;
    story.give_disks();
    story.referee.promises.stamp_order = true;
    story.hosts[0].disk = StoredState{.last_checkpoint = LamportTime{edge - 10}};
    story.start_group();
    Client* inside = &story.holder(0);
    for (std::size_t turn = 1; turn < 10; ++turn) {
        Client& next = story.waiter(turn % 3);
        story.run_for(100ms);
        std::exchange(inside, &next)->release();
        story.await([&] { return next.holding(); });
    }
    CHECK(raw(story.call(0, call::Inspect{}).status->lamport) > edge);
}

}  // namespace
}  // namespace raa::sim
