// Rule 0.
#include "tests/scenarios/changing.hpp"

namespace raa::sim {
namespace {

TEST_CASE("rule 0: nodes start in any order, and say whom they wait for") {
    std::array<std::size_t, 3> order{0, 1, 2};
    do {
        Scenario scenario{3};
        for (const std::size_t host : order) {
            CHECK_FALSE(scenario.ready(order[0]));
            scenario.start(host);
            scenario.run_for(3 * lease);
        }
        CHECK(scenario.said(order[0], "waiting for"));
        CHECK(scenario.all_ready());
    } while (std::ranges::next_permutation(order).found);
}

TEST_CASE("rule 0: before the group forms, a conflict is reported on each side and nobody exits") {
    Scenario scenario{3};
    scenario.hosts[2].config.settings.algorithm = Algorithm::lamport;
    scenario.start_all();
    scenario.run_for(3 * lease);
    CHECK(scenario.said(1, "start both with the same"));
    CHECK(scenario.said(2, "start both with the same"));
    CHECK(std::ranges::all_of(scenario.hosts, [](const Host& host) { return host.node != nullptr; }));

    scenario.crash(2);
    scenario.hosts[2].config.settings.algorithm = Algorithm::ricart_agrawala;
    scenario.start_group();
}

TEST_CASE("rule 0: four nodes for three seats never form two groups") {
    Scenario scenario{3};
    scenario.add_host();
    scenario.start(0);
    scenario.start(1);
    scenario.run_for(GENERATE(range(0, 30)) * 10ms);
    scenario.hosts[3].config.peers = {scenario.hosts[0].config.address};
    scenario.start_all();
    scenario.run_for(3 * lease);
    std::size_t ready = 0;
    for (std::size_t host = 0; host < 4; ++host) ready += scenario.ready(host) ? 1U : 0U;
    CHECK((ready == 0 || ready == 3));
    if (ready == 3) return;
    CHECK(scenario.said(0, "4 nodes for 3 seats"));
    scenario.crash(3);
    scenario.await([&] { return scenario.all_ready(); });
}

TEST_CASE("rule 0: once the group has formed, the newcomer is refused and the holder undisturbed") {
    Scenario scenario{3};
    scenario.start_group();
    const Client& holder = scenario.holder(0);
    std::size_t odd = 2;
    SECTION("one too many") {
        scenario.add_host();
        odd = 3;
    }
    SECTION("another lease") {
        scenario.crash(2);
        scenario.hosts[2].config.settings.lease = 1s;
    }
    scenario.start(odd);
    scenario.await([&] { return scenario.hosts[odd].refusal.has_value(); });
    CHECK(scenario.hosts[odd].refusal->code() == ExitCode::settings);
    scenario.run_for(2 * lease);
    CHECK((holder.holding() && !holder.warned));
}

TEST_CASE("rule 0: a restarted node that was given no peers is found by its group") {
    Scenario scenario{3};
    scenario.start_group();
    scenario.crash(0);
    scenario.start_group();
}

TEST_CASE("rule 0: a replaced host that comes back cannot win a member for the old group") {
    Scenario scenario{3};
    scenario.give_disks();
    scenario.start_group();
    scenario.add_host();
    scenario.hosts[3].config.peers = scenario.hosts[0].config.peers = {scenario.hosts[1].config.address};
    for (const std::size_t host : {0U, 1U, 2U}) scenario.crash(host);
    for (const std::size_t host : {0U, 1U, 3U}) {
        scenario.hosts[host].config.new_group = true;
        scenario.start(host);
    }
    const Client& holder = scenario.holder(3);

    scenario.start(2);
    scenario.crash(0);
    scenario.cut(0, 1);
    scenario.cut(0, 3);
    scenario.start(0);  // with --new-group still on its line, and n2 the first to answer
    scenario.waiter(0);
    scenario.run_for(4 * lease);
    scenario.heal();
    scenario.await([&] { return scenario.ready(0); });
    CHECK(holder.holding());
}

// Host 2 is down while hosts 3 and 4 are added, so it still has the founders' list.
void grow_without_host_2(Changing& group) {
    group.crash(2);
    group.run_for(3 * lease);
    REQUIRE(group.change(0, group.adding(group.applicant())) == "4");
    REQUIRE(group.change(0, group.adding(group.applicant())) == "5");
}

void restart_among_the_founders(Changing& group, std::size_t host) {
    group.crash(host);
    group.hosts[host].config.peers = group.list().founders;
    group.hosts[host].config.new_group = true;
    group.start(host);
}

TEST_CASE("rule F6: a founder that missed every change is not taken for the new group of the founders") {
    Changing group{3};
    grow_without_host_2(group);
    const Client& old = group.holder(1);

    for (const std::size_t other : {1U, 3U, 4U}) group.cut(2, other);
    restart_among_the_founders(group, 0);
    restart_among_the_founders(group, 2);
    const Client& rival = group.waiter(0);
    group.run_for(5 * lease);
    CHECK(old.holding());

    group.heal();
    restart_among_the_founders(group, 1);  // Hosts 3 and 4 are left running, and are no majority.
    group.await([&] { return rival.holding(); }, 5 * lease);
    CHECK(old.lost);
}

TEST_CASE("rule F6: a vote for the old group's first change is not carried out in the new group") {
    Changing group{3};
    const std::size_t added = group.applicant();
    const Client& terminal = group.begin(0, group.adding(added));
    group.await([&] { return group.hosts[2].disk->promise && group.hosts[2].disk->promise->vote; });
    group.crash(2);
    group.await([&] { return !terminal.busy(); }, 6 * lease);
    REQUIRE(group.epoch() > 0);
    REQUIRE_FALSE(group.hosts[2].disk->list);

    group.crash(added);
    group.replace_group(*group.hosts[2].disk->agreement);
    for (const std::size_t host : {0U, 1U}) group.crash(host);
    for (const std::size_t host : {0U, 1U, 2U}) restart_among_the_founders(group, host);
    group.await([&] { return group.ready(0) && group.ready(1) && group.ready(2); }, 5 * lease);
    CHECK_FALSE((group.hosts[2].disk->promise && group.hosts[2].disk->promise->vote));
}

TEST_CASE("rule F6: a node that asks for another group does not keep a founder from catching up") {
    Changing group{3};
    grow_without_host_2(group);
    for (const std::size_t other : {1U, 3U, 4U}) group.cut(2, other);
    group.hosts[0].config.settings.lease = lease / 2;
    restart_among_the_founders(group, 0);
    group.start(2);
    group.run_for(lease);

    group.heal();
    group.await([&] { return group.epoch_at(2) == group.epoch(); });
}

TEST_CASE("rule 0: a new group with a shorter lease waits out the old one") {
    Scenario scenario{3};
    scenario.give_disks();
    scenario.start_group();
    const Client& old = scenario.holder(0);
    for (std::size_t host = 0; host < 3; ++host) {
        scenario.crash(host);
        scenario.hosts[host].config.settings.lease = 1s;
        scenario.hosts[host].config.new_group = true;
        scenario.hosts[host].wall_error = -1h;
    }
    scenario.hosts[2].disk.reset();  // a new host
    scenario.start_all();
    if (GENERATE(false, true)) {  // Rule F8: the wait outlasts a restart.
        scenario.run_for(500ms);
        for (std::size_t host = 0; host < 3; ++host) scenario.crash(host);
        scenario.start_all();
    }
    CHECK(scenario.holder(2).token > old.token);
    CHECK(old.lost);
}

}  // namespace
}  // namespace raa::sim
