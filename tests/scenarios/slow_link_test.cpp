// Links whose round trip is a good part of the lease, or more.
#include "tests/scenarios/scenario.hpp"

namespace raa::sim {
namespace {

void delay_all(Scenario& scenario, Duration round_trip) {
    scenario.network = [round_trip](std::size_t, std::size_t, const PeerMessage&) {
        return Delays{round_trip / 2};
    };
}

TEST_CASE("over a link that the lease allows, status is whole and a read that may not wait is answered") {
    Scenario scenario{3};
    delay_all(scenario, lease / 4);
    scenario.start_all();
    scenario.await([&] { return scenario.all_ready(); }, 6 * lease);
    scenario.holder(1);
    const call::Status status = scenario.call(0, call::Inspect{}).status.value();
    CHECK(status.claims.size() == 1);
    CHECK(status.unanswered.empty());
    CHECK_THAT(status.summary, !Catch::Contains("too slow"));
    for (const std::size_t host : {0U, 1U}) {
        CHECK(scenario.call(host, call::Count{.operation = call::Operation::read, .name = "n", .wait = 0s})
                  .value == 0);
    }
}

TEST_CASE("a link that is too slow for the lease is named, until it is quick again") {
    Scenario scenario{3};
    delay_all(scenario, lease * GENERATE(6, 15) / 10);
    scenario.start_all();
    scenario.await([&] { return scenario.said(0, "the link to n1 is too slow for a lease of 10s"); },
                   10 * lease);
    CHECK_THAT(scenario.call(0, call::Inspect{}).status.value().summary, Catch::Contains("--lease"));
    delay_all(scenario, 2ms);
    scenario.run_for(5 * lease);
    CHECK(scenario.call(0, call::Inspect{}).status.value().summary == "ready to grant locks");
}

TEST_CASE("a member that was frozen is not taken for a slow link") {
    Scenario scenario{3};
    scenario.start_group();
    scenario.pause(1);
    scenario.run_for(2 * lease);
    scenario.resume(1);
    scenario.run_for(2 * lease);
    CHECK_FALSE((scenario.said(0, "too slow") || scenario.said(1, "too slow")));
}

}  // namespace
}  // namespace raa::sim
