// A group that keeps nothing on disk. A Scenario is one, until it is given disks.
#include "tests/scenarios/scenario.hpp"

namespace raa::sim {
namespace {

TEST_CASE("an ephemeral group refuses what it would forget, and still grants") {
    Scenario scenario{3};
    scenario.start_group();
    const std::vector<Session::Question> questions{
        call::Acquire{.lock = "a", .at_least = 1s}, call::Record{.record = {"job", "key"}},
        call::Change{.remove = scenario.hosts[2].config.address}, call::Checkpoint{}};
    for (const Session::Question& question : questions) {
        const call::Failed failed = scenario.call(0, question).failed.value();
        CHECK(failed.error == call::Error::invalid);
        CHECK_THAT(failed.text, Catch::Contains("this group is ephemeral"));
    }
    CHECK(scenario.await([&, &client = scenario.waiter(1)] { return client.holding(); }) < 10ms);
}

TEST_CASE("members that differ in being ephemeral form no group") {
    Scenario scenario{3};
    scenario.hosts[2].config.settings.ephemeral.reset();
    scenario.start_all();
    CHECK(scenario.stays_out(scenario.waiter(0)));
    CHECK(scenario.said(1, "host:3 has a state directory, and this node has --ephemeral"));
}

TEST_CASE("a member cannot come back ephemeral to a group that has state directories") {
    Scenario scenario{3};
    scenario.give_disks();
    scenario.start_group();
    scenario.crash(2);
    scenario.hosts[2].config.settings.ephemeral = true;
    scenario.start(2);
    scenario.await([&] { return scenario.hosts[2].refusal.has_value(); });
    CHECK_THAT(scenario.hosts[2].refusal->what(), Catch::Contains("start it with a state directory"));
}

TEST_CASE("a fourth node is told that an ephemeral group cannot grow") {
    Scenario scenario{3};
    scenario.start_group();
    scenario.add_host();
    if (GENERATE(true, false)) scenario.make_applicant(3);
    scenario.start(3);
    scenario.await([&] { return scenario.hosts[3].refusal.has_value(); });
    CHECK_THAT(scenario.hosts[3].refusal->what(), Catch::Contains("its members cannot change"));
    CHECK_FALSE(scenario.said(2, "raa member add"));
}

}  // namespace
}  // namespace raa::sim
