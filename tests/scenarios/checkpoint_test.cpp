#include "node/core/services/checkpoint/global_state.hpp"
#include "tests/scenarios/scenario.hpp"

namespace raa::sim {
namespace {

std::vector<LocalState> states_at(const Scenario& scenario, LamportTime at) {
    std::vector<LocalState> states;
    for (const auto& [host, state] : scenario.checkpoints.at(at)) states.push_back(state);
    return states;
}

std::vector<LocalState> take(Scenario& scenario, std::optional<LamportTime> at = {}) {
    const Client& client = scenario.call(0, call::Checkpoint{.at = at});
    REQUIRE(client.value);
    return states_at(scenario, static_cast<LamportTime>(*client.value));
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

// What the node's events before the checkpoint's say that it has.
void check_against_events(const LocalState& state, const std::vector<Event>& events) {
    std::map<std::uint64_t, bool> requests;  // whether each holds
    std::int64_t advances = 0;
    std::uint64_t sent = 0;
    std::uint64_t received = 0;
    for (const Event& event : events) {
        if (event.by != state.by) continue;
        if (event.lamport >= state.at) {
            CHECK(std::holds_alternative<event::Checkpoint>(event.what));
            CHECK(event.lamport == state.at);
            CHECK(event.seq == state.vector.at(state.by) + 1);
            break;
        }
        std::visit(Overloaded{[&](const event::Request& it) { requests[it.subject.request] = false; },
                              [&](const event::Enter& it) { requests[it.subject.request] = true; },
                              [&](const event::Exit& it) { requests.erase(it.subject.request); },
                              [&](const event::Withdraw& it) { requests.erase(it.subject.request); },
                              [&](const event::Advance&) { ++advances; }, [&](const event::Send&) { ++sent; },
                              [&](const event::Receive&) { ++received; }, [](const auto&) {}},
                   event.what);
    }
    CHECK(std::ranges::count_if(state.claims, [](const Claim& it) { return it.token.has_value(); }) ==
          std::ranges::count_if(requests, [](const auto& it) { return it.second; }));
    CHECK(std::ranges::count_if(state.claims, [](const Claim& it) { return it.stamp.has_value(); }) ==
          std::ssize(requests));
    CHECK((state.eventcounts.empty() ? 0 : state.eventcounts.front().value) == advances);
    for (const LinkCounts& link : state.links) {
        sent -= link.sent;
        received -= link.received;
    }
    CHECK(sent == 0);
    CHECK(received == 0);
}

TEST_CASE("checkpoints: wherever T falls, every state is exactly that of T, or none is written") {
    Scenario scenario{3, GENERATE(Algorithm::ricart_agrawala, Algorithm::lamport, Algorithm::maekawa)};
    scenario.give_disks();
    scenario.tracing = true;
    std::vector<Event> events;
    scenario.on_event = [&](std::size_t, const Event& event) { events.push_back(event); };
    scenario.start_group();
    // The others have agreed to T, but n0 hears that late, so their own work takes them there.
    scenario.network = [](std::size_t, std::size_t to, const PeerMessage& message) {
        return Delays{to == 0 && body<Segment>(message) != nullptr ? 40ms : 1ms};
    };
    std::size_t taken = 0;
    std::size_t passed = 0;
    for (std::uint64_t lead = 10; lead < 50; ++lead) {
        CAPTURE(lead);
        Client& holder = scenario.holder(1);
        Client& next = scenario.waiter(2);
        Client& quitter = scenario.waiter(1);
        scenario.run_for(200ms);
        scenario.after(5ms, [&] { holder.release(); });
        scenario.after(8ms, [&] {
            quitter.release();
            scenario.add_client(2).ask(call::Count{
                .operation = call::Operation::advance, .name = "n", .advance = AdvanceId{lead, 1}});
        });
        const LamportTime latest = std::ranges::max(events, {}, &Event::lamport).lamport;
        const LamportTime at{raw(latest) + lead};
        const Client& asker = scenario.call(0, call::Checkpoint{.at = at});
        scenario.run_for(200ms);
        if (asker.failed) {
            ++passed;
            CHECK_THAT(asker.failed->text, Catch::Contains("has passed"));
            CHECK(!scenario.checkpoints.contains(at));
        } else {
            ++taken;
            const std::vector<LocalState> states = states_at(scenario, at);
            CHECK_THAT(assemble(states).problems, Catch::Equals(std::vector<std::string>{}));
            for (const LocalState& state : states) check_against_events(state, events);
        }
        next.release();
        scenario.run_for(200ms);
    }
    CHECK(taken > 0);
    CHECK(passed > 0);
}

TEST_CASE("checkpoints: if a node's own work takes it past T after it has agreed, a later T is chosen") {
    Scenario scenario{3};
    scenario.give_disks();
    std::vector<LamportTime> taken_by_asker;
    scenario.on_event = [&](std::size_t host, const Event& event) {
        if (host == 0 && std::holds_alternative<event::Checkpoint>(event.what))
            taken_by_asker.push_back(event.lamport);
    };
    scenario.start_group();
    scenario.network = [](std::size_t, std::size_t to, const PeerMessage& message) {
        return Delays{to == 0 && body<Segment>(message) != nullptr ? 40ms : 1ms};
    };
    scenario.after(10ms, [&] {
        for (int waiter = 0; waiter < 100; ++waiter) scenario.waiter(1);
    });
    const std::vector<LocalState> states = take(scenario);
    CHECK(assemble(states).problems.empty());
    CHECK(taken_by_asker.size() == 2);
    CHECK(scenario.checkpoints.size() == 1);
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

TEST_CASE("checkpoints: a time that has passed and a dead member are each refused") {
    Scenario scenario{3};
    scenario.give_disks();
    scenario.start_group();
    scenario.holder(1);
    CHECK_THAT(scenario.call(0, call::Checkpoint{.at = LamportTime{1}}).failed->text,
               Catch::Contains("has passed"));
    scenario.crash(2);
    CHECK_THAT(scenario.call(0, call::Checkpoint{}).failed->text, Catch::Contains("n2 left"));
}

}  // namespace
}  // namespace raa::sim
