// Many calls at once.
#include "tests/scenarios/scenario.hpp"

namespace raa::sim {
namespace {

TEST_CASE("eventcounts: owners that create at once pass the limit only so far, and then refuse") {
    const std::uint8_t size = GENERATE(std::uint8_t{1}, std::uint8_t{6});
    Scenario scenario{size};
    scenario.give_disks();
    scenario.start_group();
    // No owner hears of another's eventcounts before it has been asked for all of its own.
    for (Host& host : scenario.hosts) host.disk_latency = 200ms;
    const auto create = [](std::uint64_t caller) {
        return call::Count{.operation = call::Operation::advance,
                           .name = std::to_string(caller),
                           .advance = AdvanceId{caller, 1}};
    };
    std::vector<const Client*> callers;
    for (std::uint64_t caller = 0; caller < size * limits::eventcounts + 200; ++caller) {
        Client& client = scenario.add_client(digest(std::to_string(caller)) % size);
        client.ask(create(caller));
        callers.push_back(&client);
    }
    scenario.run_for(2s);
    const auto refused = [](const Client* it) {
        return it->failed && it->failed->error == call::Error::limit;
    };
    const std::ptrdiff_t created = std::ranges::count(callers, 1, &Client::value);
    CHECK(created == (size == 1 ? 1'024 : 6 * (4'096 / 6)));
    CHECK(std::ranges::count_if(callers, refused) == std::ssize(callers) - created);
    for (const Host& host : scenario.hosts) CHECK(std::ssize(host.disk->eventcounts) == created);
    CHECK(refused(&scenario.call(0, create(callers.size()))));
}

TEST_CASE("status: calls share surveys, but never one that began before them") {
    Scenario scenario{3};
    scenario.start_group();
    std::size_t queries = 0;
    scenario.network = [&](std::size_t from, std::size_t to, const PeerMessage& message) {
        queries += to == 1 && body<SurveyQuestion>(message) != nullptr ? 1U : 0U;
        return Delays{from == 2 && body<SurveyAnswer>(message) != nullptr ? 300ms : 1ms};
    };
    Client& early = scenario.add_client(0);
    early.ask(call::Inspect{});
    scenario.run_for(10ms);
    scenario.holder(1);

    std::vector<Client*> late;
    while (late.size() < call::Inspect::rules().most_open + 10) {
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
