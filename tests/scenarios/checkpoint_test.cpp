#include "node/core/checkpoint/global_state.hpp"
#include "tests/scenarios/scenario.hpp"

namespace raa::sim {
namespace {

std::vector<LocalState> take(Scenario& scenario, std::optional<LamportTime> at = {}) {
    const Client& client = scenario.call(0, call::Checkpoint{.at = at});
    REQUIRE(client.value);
    std::vector<LocalState> states;
    for (const auto& [host, state] : scenario.checkpoints.at(static_cast<LamportTime>(*client.value)))
        states.push_back(state);
    return states;
}

TEST_CASE("checkpoints: an idle group jumps to T, and its state shows who held and who waited") {
    Scenario scenario{3};
    scenario.give_disks();
    scenario.start_group();
    const Client& holder = scenario.holder(1);
    scenario.waiter(2);
    scenario.run_for(1s);
    std::vector<LocalState> states = take(scenario, LamportTime{5000});

    const GlobalState global = assemble(states);
    CHECK(global.problems.empty());
    CHECK(raw(global.at) == 5000);
    CHECK(global.in_flight.empty());
    REQUIRE(global.claims.size() == 2);
    CHECK((raw(global.claims[0].member) == 1 && global.claims[0].token == holder.token));
    CHECK((raw(global.claims[1].member) == 2 && !global.claims[1].token));
    CHECK(states[1].queued.size() == 1);

    std::string problem;
    SECTION("something received but not sent") {
        states[1].links[0].received = states[0].links[0].sent + 1;
        problem = "which had sent only";
    }
    SECTION("a missing member") {
        states.pop_back();
        problem = "is missing";
    }
    SECTION("a state from a later checkpoint") {
        states[2] = take(scenario)[2];
        problem = "is of logical time";
    }
    SECTION("two holders") {
        states[2].claims[0].token = Token{1};
        problem = "both hold";
    }
    CHECK_THAT(assemble(states).problems.at(0), Catch::Contains(problem));
}

TEST_CASE("checkpoints: a message sent before the cut and received after it is in flight") {
    Scenario scenario{3};
    scenario.give_disks();
    scenario.start_group();
    scenario.network = [](std::size_t from, std::size_t to, const PeerMessage&) {
        return Delays{from == 1 && to == 2 ? 100ms : 1ms};
    };
    scenario.waiter(1);
    scenario.run_for(1ms);
    const GlobalState global = assemble(take(scenario));
    CHECK(global.problems.empty());
    CHECK(std::ranges::any_of(global.in_flight, [](const GlobalState::InFlight& link) {
        return raw(link.from) == 1 && raw(link.to) == 2 && link.messages == 1;
    }));
}

TEST_CASE("checkpoints: a cut between two nodes that have yet to meet is consistent") {
    Scenario scenario{3};
    scenario.give_disks();
    scenario.start_group();
    scenario.stop(2);
    scenario.run_for(1s);
    scenario.network = [](std::size_t, std::size_t, const PeerMessage& message) {
        const auto* segment = body<Segment>(message);
        const bool between = segment != nullptr && raw(segment->from.member) + raw(segment->to.member) == 3;
        return between ? Delays{} : Delays{1ms};
    };
    scenario.start(2);
    scenario.run_for(1s);
    const std::vector<LocalState> states = take(scenario);
    CHECK(states[1].links.size() == 1);
    CHECK(assemble(states).problems.empty());
}

TEST_CASE("checkpoints: a time that has passed, a missing disk and a dead member are each refused") {
    Scenario scenario{3};
    scenario.give_disks();
    scenario.hosts[2].config.has_state_dir = false;
    scenario.start_group();
    scenario.holder(1);
    CHECK_THAT(scenario.call(0, call::Checkpoint{.at = LamportTime{1}}).failed->text,
               Catch::Contains("has passed"));
    CHECK_THAT(scenario.call(0, call::Checkpoint{}).failed->text, Catch::Contains("n2 has nowhere to write"));
    scenario.crash(2);
    CHECK_THAT(scenario.call(0, call::Checkpoint{}).failed->text, Catch::Contains("n2 left"));
}

}  // namespace
}  // namespace raa::sim
