// Many calls at once.
#include "tests/scenarios/scenario.hpp"

namespace raa::sim {
namespace {

TEST_CASE("eventcounts: owners that create at once reach the limit, and do not pass it") {
    Scenario scenario{3};
    scenario.give_disks();
    scenario.hosts[1].disk_latency = 20ms;
    scenario.start_group();
    std::vector<const Client*> callers;
    for (std::uint64_t caller = 0; caller < limits::eventcounts + 200; ++caller) {
        Client& client = scenario.add_client(caller % 3);
        client.ask(call::Count{.operation = call::Operation::advance,
                               .name = std::to_string(caller),
                               .advance = AdvanceId{caller, 1}});
        callers.push_back(&client);
    }
    scenario.run_for(1s);
    const auto refused = [](const Client* it) {
        return it->failed && it->failed->error == call::Error::limit;
    };
    CHECK(std::ranges::count(callers, 1, &Client::value) == std::ptrdiff_t{limits::eventcounts});
    CHECK(std::ranges::count_if(callers, refused) == 200);
}

TEST_CASE("status: calls share surveys, but never one that began before them") {
    Scenario scenario{3};
    scenario.start_group();
    std::size_t queries = 0;
    scenario.network = [&](std::size_t from, std::size_t to, const PeerMessage& message) {
        queries += to == 1 && body<StatusQuery>(message) != nullptr ? 1U : 0U;
        return Delays{from == 2 && body<StatusReport>(message) != nullptr ? 300ms : 1ms};
    };
    Client& early = scenario.add_client(0);
    early.ask(call::Inspect{});
    scenario.run_for(10ms);
    scenario.holder(1);

    std::vector<Client*> late;
    while (late.size() < limits::open_status_calls + 10) {
        late.emplace_back(&scenario.add_client(0))->ask(call::Inspect{});
    }
    scenario.run_for(1s);
    CHECK(early.status.value().claims.empty());
    CHECK(std::ranges::all_of(late,
                              [](const Client* it) { return it->status && it->status->claims.size() == 1; }));
    CHECK(queries == 2);
}

}  // namespace
}  // namespace raa::sim
