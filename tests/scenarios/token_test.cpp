// Rule 9. The oracle checks that each token is above the last.
#include "tests/scenarios/scenario.hpp"

namespace raa::sim {
namespace {

Token highest_in(const PeerMessage& message) {
    if (const auto* ping = body<Ping>(message)) return ping->ceiling;
    if (const auto* pong = body<Pong>(message)) return pong->ceiling;
    const auto* segment = body<Segment>(message);
    return segment == nullptr || segment->messages.empty() ? Token{} : segment->messages.back()->counter;
}

// n0 takes the lock again without telling anybody, so that only it knows the latest token.
Token reenter_unseen(Scenario& scenario) {
    scenario.holder(0).release();
    scenario.run_for(10ms);
    scenario.holder(0).release();
    scenario.run_for(10ms);
    return scenario.holder(0).token;
}

TEST_CASE("rule 9: a drop by silence jumps past all that the dead node may have granted") {
    Scenario scenario{3};
    scenario.start_group();
    const Token unseen = reenter_unseen(scenario);
    for (Host& host : scenario.hosts) host.wall_error = -1h;
    scenario.crash(0);
    CHECK(scenario.holder(1).token > unseen);
}

TEST_CASE("rule 9: the wall clock stands in for a witness that has forgotten a ceiling") {
    Scenario scenario{3};
    scenario.start_group();
    scenario.run_for(lease);
    // Only n1 confirms the ceilings of n0, which rise when n1 comes back with a later clock.
    scenario.cut(0, 2);
    scenario.cut(1, 2);
    scenario.hosts[1].wall_error = 1min;
    const auto lose_memory = [&] {
        scenario.crash(1);
        scenario.start(1);
    };
    lose_memory();
    scenario.run_for(4 * lease);
    const Token unseen = scenario.holder(0).token;
    scenario.crash(0);
    lose_memory();
    scenario.heal();
    CHECK(scenario.holder(2).token > unseen);
}

TEST_CASE("rule 9: BYE carries the counter") {
    Scenario scenario{3};
    scenario.start_group();
    scenario.holder(0).release();
    scenario.run_for(10ms);
    Client& last = scenario.holder(0);
    last.release();
    scenario.stop(0);
    CHECK(scenario.holder(1).token > last.token);
}

TEST_CASE("rule 9: after every node restarts, tokens rise by the disks, or else by the wall clock") {
    const bool disks = GENERATE(true, false);
    Scenario scenario{3};
    if (disks) scenario.give_disks();
    scenario.start_group();
    const Token before = scenario.holder(0).token;
    for (std::size_t host = 0; host < 3; ++host) {
        scenario.crash(host);
        if (disks) scenario.hosts[host].wall_error = -1h;
    }
    scenario.start_group();
    CHECK(scenario.holder(1).token > before);
}

TEST_CASE("rule 9: a group that returns to its state directories is above one that ran without them") {
    Scenario scenario{3};
    Token last{};
    for (const bool ephemeral : {false, true, false}) {
        for (Host& host : scenario.hosts) host.config.settings.ephemeral = true;
        if (!ephemeral) scenario.give_disks();
        scenario.start_group();
        Client& client = scenario.holder(0);
        CHECK(client.token > std::exchange(last, client.token));
        client.release();
        for (std::size_t host = 0; host < 3; ++host) scenario.stop(host);
        scenario.run_for(10 * lease);
    }
}

TEST_CASE("rule 9: with full disks nothing is granted, and no token falls") {
    Scenario scenario{3};
    scenario.give_disks();
    for (Host& host : scenario.hosts) host.disk_full = true;
    scenario.start_all();
    const Client& client = scenario.waiter(0);
    scenario.run_for(5 * lease);
    CHECK_FALSE(client.holding());
    CHECK(scenario.said(0, "No space left on device"));
    for (Host& host : scenario.hosts) host.disk_full = false;
    scenario.await([&] { return client.holding(); });
}

TEST_CASE("rule 9: a witness with a full disk goes on answering, and is named") {
    Scenario scenario{3};
    scenario.give_disks();
    scenario.start_group();
    scenario.hosts[0].disk_full = true;
    const Client& holder = scenario.holder(2, "held");
    scenario.run_for(3 * lease);
    scenario.stop(1);
    scenario.start(1);  // it reports all that it had stored, and n0 is asked to store more
    scenario.run_for(3 * lease);
    const call::Status status = *scenario.call(2, call::Inspect{}).status;
    CHECK(status.members.at(0).up);
    CHECK(status.members.at(0).disk_fault == "No space left on device");
    CHECK_THAT(status.summary, Catch::Contains("n0 cannot write its state directory: No space left"));

    // n0 extends leases, and confirms no ceiling that it could forget. When it starts again, its counter
    // jumps to what n1 reports.
    scenario.stop(0);
    scenario.start(0);
    scenario.run_for(3 * lease);
    scenario.crash(1);
    scenario.run_for(3 * lease);
    CHECK((holder.holding() && !holder.warned));
    CHECK_THAT(scenario.call(2, call::Acquire{.lock = "a", .wait = 0us}).failed.value().text,
               Catch::Contains("no majority can store higher tokens"));
}

TEST_CASE("rule 9: a full disk and a crash together do not stop the group") {
    Scenario scenario{3};
    scenario.give_disks();
    scenario.start_group();
    scenario.hosts[0].disk_full = true;
    scenario.holder(1);
    scenario.run_for(3 * lease);
    scenario.crash(1);
    CHECK(scenario.holder(2).holding());
}

// n4 comes back with a wall clock an hour ahead, and only n0 hears of its counter: first as a witness, then
// in a HELLO. No majority has seen a ceiling that high, so n0 must not grant from there, even by retention.
TEST_CASE("rule 9: only the ceiling of one's own PING opens the gate") {
    Scenario scenario{5};
    scenario.start_group();
    scenario.stop(4);
    Client& client = scenario.holder(0);
    const Token rumour{raw(client.token) + 1'000'000'000};
    bool n0_has_heard = false;
    scenario.network = [&](std::size_t from, std::size_t to, const PeerMessage& message) {
        if (highest_in(message) < rumour) return Delays{1ms};
        n0_has_heard |= from == 0 && body<Ping>(message) != nullptr;
        if (from != 4 || to != 0) return Delays{};
        return Delays{body<Segment>(message) != nullptr ? lease * 15 / 100 : 1ms};
    };
    scenario.hosts[4].wall_error = 1h;
    scenario.start(4);
    scenario.await([&] { return scenario.hosts[4].node->heartbeat(scenario.clock(4)).has_value(); });
    scenario.isolate(4);  // until it can vouch for itself, and so goes by its own ceiling
    scenario.run_for(lease * 13 / 10);
    scenario.heal();
    scenario.await([&] { return n0_has_heard; });

    client.release();
    client.acquire("a");
    scenario.run_for(10ms);
    CHECK_FALSE(client.holding());
    scenario.crash(0);
    scenario.crash(4);
    client.die();
    CHECK(scenario.holder(1).token < rumour);
}

}  // namespace
}  // namespace raa::sim
