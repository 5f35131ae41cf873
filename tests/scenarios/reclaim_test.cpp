// Rules 17 to 19, and draining. Where a name in brackets ends a title, the test fails if that safeguard is
// taken out.
#include "tests/scenarios/scenario.hpp"

namespace raa::sim {
namespace {

TEST_CASE("a holder keeps its lock and token through ten restarts, with waiters on every node") {
    Scenario scenario{3};
    scenario.through_codec = true;
    scenario.start_group();
    Client& holder = scenario.holder(0);
    const std::array waiters{&scenario.waiter(0), &scenario.waiter(1), &scenario.waiter(2)};
    for (int restart = 0; restart < 10; ++restart) {
        scenario.run_for(lease / 3);
        restart % 2 == 0 ? scenario.hand_over(0) : scenario.crash(0);
        REQUIRE_FALSE(scenario.hosts[0].node);
        scenario.run_for(300ms);
        scenario.start(0);
    }
    scenario.run_for(2 * lease);
    CHECK((holder.holding() && !holder.warned));
    CHECK(scenario.coverage[Path::reclaim] == 10);
    CHECK(scenario.call(1, call::Inspect{}).status->claims.at(0).token == holder.token);

    holder.release();
    CHECK(scenario.await([&] { return std::ranges::any_of(waiters, &Client::holding); }) < 10ms);
    CHECK(scenario.monitor_summary().overlaps == 0);
}

TEST_CASE("a reclaimed hold keeps the end of its at-least") {
    Scenario scenario{3};
    scenario.give_disks();
    scenario.start_group();
    Client& holder = scenario.add_client(0);
    holder.ask(call::Acquire{.lock = "a", .at_least = 4 * lease});
    scenario.await([&] { return holder.holding(); });
    const Duration granted = scenario.now();
    scenario.run_for(lease);
    scenario.hand_over(0);
    scenario.start(0);
    scenario.run_for(lease);
    holder.release();
    scenario.holder(1);
    CHECK(std::chrono::abs(scenario.now() - granted - 4 * lease) < 50ms);
}

TEST_CASE("where no hold could be reclaimed, handing over is a clean stop") {
    const auto [size, algorithm] = GENERATE(table<std::uint8_t, Algorithm>(
        {{2, Algorithm::ricart_agrawala}, {3, Algorithm::maekawa}, {3, Algorithm::central}}));
    Scenario scenario{size, algorithm};
    scenario.start_group();
    const Client& holder = scenario.holder(0);
    scenario.hand_over(0);
    scenario.run_for(10ms);
    CHECK((holder.warned && scenario.hosts[0].node));
}

TEST_CASE("so it is while the others are too few to answer a reclaim") {
    Scenario scenario{3};
    scenario.start_group();
    const Client& holder = scenario.holder(0);
    scenario.crash(2);
    scenario.run_for(lease / 2);
    scenario.hand_over(0);
    scenario.run_for(10ms);
    CHECK((holder.warned && scenario.hosts[0].node));
}

// A client on another host holds through n0.
class Remote : public Scenario {
public:
    Remote() : Scenario{3} {
        start_group();
        client.remote = true;
        client.acquire("a");
        await([&] { return client.holding(); });
    }

    Client& client = add_client(0);
};

TEST_CASE_METHOD(Remote, "rule 17: a reclaim takes back its node's replies (reclaim-leaves-replies)") {
    const Client& rival = waiter(2);
    run_for(10ms);
    client.move_to(1);
    CHECK(stays_out(rival));
    CHECK(client.holding());
}

TEST_CASE_METHOD(
    Remote,
    "rule 17: it passes over no waiter but the grantor's, and the client leaves by its old deadline "
    "(reclaim-ignores-all-waiters, accept-after-deadline)") {
    const Client& rival = waiter(2);
    run_for(10ms);
    stall(1, 2);
    client.move_to(1);
    await([&] { return rival.holding(); });
    CHECK(client.lost);
}

TEST_CASE_METHOD(Remote, "rule 17: it needs a majority (reclaim-less-than-majority)") {
    stall(1, 0);
    stall(1, 2);
    stall(2, 1);
    client.move_to(1);
    holder(2);
    CHECK(client.lost);
}

TEST_CASE_METHOD(Remote,
                 "rule 19: when a claim expires, its node's waiters ask again (expiry-keeps-replies)") {
    const Client& rival = waiter(0);
    run_for(10ms);
    stall(1, 0);
    client.move_to(1);
    CHECK(stays_out(rival));
    CHECK(client.holding());
    CHECK(coverage[Path::waiter_asked_again] == 1);
}

TEST_CASE_METHOD(Remote,
                 "rule 18: a slow clock on another host stays within the hold (hold-without-margin)") {
    client.move_to(1);
    run_for(2 * lease);
    slew(0, 0.895);
    slew(1, 1.105);
    run_for(2 * lease);
    client.fall_silent();
    CHECK(holder(2).holding());
}

TEST_CASE_METHOD(Remote, "rule 17: what status shows is no ticket (any-ticket)") {
    const int forgery = GENERATE(range(0, 4));
    client.tamper = [&](call::Request& request) {
        auto* reclaim = std::get_if<call::Reclaim>(&request);
        if (reclaim == nullptr) return;
        if (forgery == 0) reclaim->ticket.mac = 0;
        if (forgery == 1) reclaim->ticket.token = Token{raw(reclaim->ticket.token) + 1};
        if (forgery == 2) reclaim->mode = Mode::shared;
        if (forgery == 3) reclaim->lock = "b";
    };
    client.move_to(1);
    await([&] { return client.lost; });
    CHECK(coverage[Path::reclaim_elsewhere] == 0);
    CHECK(coverage[Path::reclaim_abandoned] == 1);
}

TEST_CASE("rule 17: a hold that was released cannot be reclaimed (stale-ticket, re-entry-by-another)") {
    enum class Next : std::uint8_t { nobody, later, waiting };
    const Next next = GENERATE(Next::nobody, Next::later, Next::waiting);
    const std::size_t at = GENERATE(0U, 1U);
    Scenario scenario{3};
    scenario.start_group();
    Client& first = scenario.holder(0);
    const Ticket ticket = first.ticket.value();
    if (next == Next::waiting) scenario.waiter(0);
    scenario.run_for(10ms);
    first.release();
    if (next == Next::later) scenario.holder(0);
    // Otherwise its FINISHED has yet to be sent.
    if (next != Next::waiting) scenario.run_for(lease / 10);

    Client& cheat = scenario.add_client(at);
    cheat.tamper = [&](call::Request& request) {
        if (const auto* acquire = std::get_if<call::Acquire>(&request))
            request = call::Reclaim{acquire->id, "a", Mode::exclusive, ticket, lease};
    };
    cheat.acquire("a");
    CHECK(scenario.await([&] { return cheat.failed.has_value(); }) < 300ms);
}

TEST_CASE("a drained node lets its holds end, grants nothing new, and keeps nobody waiting") {
    Scenario scenario{3};
    scenario.start_group();
    Client& first = scenario.holder(0);
    const Client& local = scenario.waiter(0);
    scenario.run_for(10ms);
    Client& elsewhere = scenario.waiter(1);
    CHECK(scenario.call(0, call::Drain{}).value == 1);
    CHECK(scenario.call(0, call::Acquire{.lock = "b", .wait = 0us}).failed->error ==
          call::Error::unavailable);
    scenario.run_for(2 * lease);
    CHECK_FALSE(first.warned);

    first.release();
    CHECK(scenario.await([&] { return elsewhere.holding(); }) < 10ms);
    elsewhere.release();
    CHECK(scenario.stays_out(local));
    CHECK(scenario.call(0, call::Drain{.undo = true}).value == 0);
    CHECK(scenario.await([&] { return local.holding(); }) < 10ms);
}

TEST_CASE("at-least does not keep a lock whose grant came too late to be used") {
    Scenario scenario{3};
    scenario.give_disks();
    scenario.start_group();
    Client& slow = scenario.add_client(0);
    slow.ask(call::Acquire{.lock = "a", .wait = 1s, .at_least = 1h});
    slow.socket_delay = [] { return lease * 12 / 10; };
    scenario.run_for(lease * 11 / 10);
    CHECK(scenario.call(1, call::Inspect{}).status->claims.at(0).kept > 0us);
    CHECK(scenario.holder(1).holding());
}

}  // namespace
}  // namespace raa::sim
