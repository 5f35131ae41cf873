// Members that restart often, or with options that were meant for once.
#include "tests/scenarios/scenario.hpp"

namespace raa::sim {
namespace {

// Each incarnation lives long enough to greet the others, and never to join.
void keep_restarting(Scenario& scenario, std::size_t host, Duration period) {
    scenario.crash(host);
    scenario.start(host);
    scenario.after(period, [&scenario, host, period] { keep_restarting(scenario, host, period); });
}

void list(Scenario& scenario, std::initializer_list<std::size_t> members) {
    for (const std::size_t host : members) {
        scenario.hosts[host].config.peers.clear();
        for (const std::size_t peer : members)
            scenario.hosts[host].config.peers.push_back(scenario.hosts[peer].config.address);
    }
}

void restart_with_new_group(Scenario& scenario, std::initializer_list<std::size_t> members) {
    for (std::size_t host = 0; host < scenario.hosts.size(); ++host) scenario.crash(host);
    for (const std::size_t host : members) {
        scenario.hosts[host].config.new_group = true;
        scenario.start(host);
    }
}

TEST_CASE("locks are granted, one at a time, while a member keeps restarting") {
    const Algorithm algorithm =
        GENERATE(Algorithm::maekawa, Algorithm::central, Algorithm::ricart_agrawala, Algorithm::lamport);
    const Duration period = lease * GENERATE(3, 8) / 10;
    CAPTURE(name_of(algorithm), period.count());
    Scenario scenario{3, algorithm};
    scenario.start_group();
    keep_restarting(scenario, 0, period);
    scenario.run_for(lease);

    Client& one = scenario.waiter(1);
    Client& other = scenario.waiter(2);
    scenario.await([&] { return one.holding() || other.holding(); });
    Client& second = one.holding() ? other : one;
    scenario.run_for(3 * lease);
    CHECK_FALSE(second.holding());
    (one.holding() ? one : other).release();
    scenario.await([&] { return second.holding(); });
    CHECK_THAT(scenario.call(1, call::Inspect{}).status.value().summary,
               Catch::Contains("n0 keeps restarting"));
}

TEST_CASE("rule 0: a majority recovers with --new-group left in its options") {
    Scenario scenario{3};
    scenario.give_disks();
    SECTION("each lists a neighbour, as when the group formed") {
        restart_with_new_group(scenario, {0, 1, 2});
    }
    SECTION("each lists all, and the state does not say how the group formed") {
        list(scenario, {0, 1, 2});
    }
    scenario.start_group();
    Client& before = scenario.holder(2);
    restart_with_new_group(scenario, {0, 1});
    CHECK(scenario.holder(0).token > before.token);
}

TEST_CASE("rule 0: --new-group that was left in the options takes effect again with another list") {
    Scenario scenario{3};
    scenario.add_host();
    scenario.give_disks();
    Token last{};
    // The replaced host comes back with the first group on its disk.
    for (const std::size_t third : {2U, 3U, 2U}) {
        list(scenario, {0, 1, third});
        restart_with_new_group(scenario, {0, 1, third});
        scenario.await([&] { return scenario.ready(0) && scenario.ready(1) && scenario.ready(third); },
                       5 * lease);
        const Token token = scenario.holder(third).token;
        CHECK(token > std::exchange(last, token));
    }
}

TEST_CASE("rule 0: a member does not return to an earlier group on the word of a host that it replaced") {
    Scenario scenario{3};
    scenario.give_disks();
    scenario.start_group();
    scenario.add_host();
    list(scenario, {0, 1, 3});
    restart_with_new_group(scenario, {0, 1, 3});
    scenario.run_for(lease);
    const Client& holder = scenario.holder(3);

    scenario.start(2);
    list(scenario, {0, 1, 2});
    scenario.crash(0);
    scenario.start(0);  // n1 has yet to be stopped, and is a majority with n3
    const Client& waiter = scenario.waiter(2);
    scenario.run_for(4 * lease);
    CHECK(holder.holding());

    scenario.crash(1);
    scenario.start(1);
    scenario.await([&] { return waiter.holding(); });
}

TEST_CASE(
    "a member with no state and --new-group left in its options serves eventcounts while another is down") {
    Scenario scenario{5};
    restart_with_new_group(scenario, {0, 1, 2, 3, 4});
    scenario.start_group();
    scenario.crash(4);
    scenario.crash(0);
    scenario.start(0);
    scenario.await([&] { return scenario.ready(0); });
    std::string name = "a";
    while (digest(name) % 5 != 0) name += 'a';
    CHECK(scenario
              .call(1,
                    call::Count{
                        .operation = call::Operation::advance, .name = name, .advance = AdvanceId{1, 1}})
              .value == 1);
}

}  // namespace
}  // namespace raa::sim
