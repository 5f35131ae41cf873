#include "node/core/base/members.hpp"
#include "tests/scenarios/scenario.hpp"

namespace raa::sim {
namespace {

using call::Operation;

call::Count advance(std::uint64_t number) {
    return {.operation = Operation::advance, .name = "full", .advance = AdvanceId{7, number}};
}
call::Count read(std::optional<Duration> wait = {}) {
    return {.operation = Operation::read, .name = "full", .wait = wait};
}
call::Count await(std::int64_t value, std::optional<Duration> wait = {}) {
    return {.operation = Operation::await, .name = "full", .value = value, .wait = wait};
}

// Starts the group and advances once.
struct Counting : Scenario {
    explicit Counting(bool disks) : Scenario{3} {
        if (disks) give_disks();
        on_event = [this](std::size_t host, const Event& event) {
            if (std::holds_alternative<event::Advance>(event.what)) owner = host;
        };
        start_group();
        REQUIRE(call(0, advance(1)).value == 1);
        other = (owner + 1) % 3;
    }
    std::size_t owner{};
    std::size_t other{};
};

TEST_CASE("eventcounts: a repeated advance counts once, across the owner's restart too") {
    Counting scenario{true};
    CHECK(scenario.call(1, advance(2)).value == 2);
    CHECK(scenario.call(2, advance(2)).value == 2);
    scenario.crash(scenario.owner);
    scenario.start(scenario.owner);
    CHECK(scenario.call(scenario.other, advance(2)).value == 2);
    CHECK(scenario.call(scenario.other, read()).value == 2);
}

TEST_CASE("eventcounts: a retry does not count again after its owner has forgotten the caller") {
    Counting scenario{true};
    Client& slow = scenario.add_client(scenario.other);
    scenario.network = [&](std::size_t from, std::size_t, const PeerMessage&) {
        return from == scenario.owner ? Delays{} : Delays{1ms};
    };
    call::Count first = advance(2);
    first.advance->began = WallTime{1s};
    slow.ask(first);
    scenario.await([&] { return scenario.hosts[scenario.owner].disk->receipts.back().value == 2; });
    scenario.crash(scenario.other);
    scenario.network = {};

    constexpr std::int64_t others = limits::eventcount_callers;
    const auto of_caller = [](std::int64_t caller) {
        call::Count count = advance(1);
        count.advance->caller = static_cast<std::uint64_t>(100 + caller);
        return count;
    };
    scenario.hosts[scenario.owner].disk_latency = 100ms;  // so that one write stores many
    for (std::int64_t caller = 1; caller < others; ++caller)
        scenario.add_client(scenario.owner).ask(of_caller(caller));
    scenario.run_for(1s);
    REQUIRE(scenario.call(scenario.owner, of_caller(others)).value == 2 + others);
    if (GENERATE(false, true)) {
        scenario.crash(scenario.owner);
        scenario.start(scenario.owner);
    }

    scenario.start(scenario.other);
    scenario.await([&] { return !slow.busy(); });
    CHECK(slow.failed.value().text.find("may or may not have counted") != std::string::npos);
    CHECK(scenario.call(scenario.other, read()).value == 2 + others);

    // One that began after all the forgotten ones cannot be among them.
    call::Count recent = of_caller(others + 1);
    recent.retry = true;
    CHECK(scenario.call(scenario.other, recent).value == 3 + others);
}

TEST_CASE("eventcounts: an await is confirmed by the owner, with no polling") {
    Counting scenario{false};
    Client& waiter = scenario.add_client(scenario.other);
    waiter.ask(await(3));
    scenario.run_for(1s);
    std::size_t segments = 0;
    scenario.network = [&](std::size_t, std::size_t, const PeerMessage& message) {
        segments += body<Segment>(message) != nullptr ? 1U : 0U;
        return Delays{1ms};
    };
    scenario.run_for(3 * lease);
    CHECK(segments == 0);
    scenario.call(0, advance(2));
    scenario.run_for(1s);
    CHECK(waiter.busy());
    scenario.call(0, advance(3));
    scenario.run_for(10ms);
    CHECK(waiter.value == 3);
}

TEST_CASE("eventcounts: while the owner is down, a call times out and names it, or waits") {
    Counting scenario{true};
    scenario.crash(scenario.owner);
    const Client& hasty = scenario.call(scenario.other, read(2 * lease));
    CHECK(hasty.failed->error == call::Error::unavailable);
    CHECK_THAT(hasty.failed->text, Catch::Contains(fmt::format("n{}, the owner", scenario.owner)));
    CHECK(scenario.call(scenario.other, await(0)).value == 0);

    Client& patient = scenario.add_client(scenario.other);
    patient.ask(advance(2));
    scenario.run_for(lease);
    scenario.start(scenario.owner);
    scenario.await([&] { return patient.value == 2; });
}

TEST_CASE("eventcounts: without a state directory, a lost value is reported") {
    Counting scenario{false};
    scenario.crash(scenario.owner);
    scenario.start(scenario.owner);
    const Client& client = scenario.call(scenario.other, GENERATE(read(), advance(2), await(1)));
    REQUIRE(client.failed);
    CHECK(client.failed->error == call::Error::value_lost);
}

TEST_CASE("eventcounts: an owner that lost its disk and restarts again still reports the loss") {
    Scenario scenario{3};
    scenario.give_disks();
    scenario.start_group();
    const std::size_t owner = digest("full") % 3;
    const std::size_t witness = (owner + 1) % 3;
    const std::size_t ignorant = (owner + 2) % 3;
    scenario.crash(ignorant);
    REQUIRE(scenario.call(owner, advance(1)).value == 1);
    scenario.crash(witness);
    scenario.crash(owner);
    scenario.hosts[owner].disk.reset();
    scenario.start(ignorant);
    for (int start = 0; start < 2; ++start) {
        scenario.crash(owner);
        scenario.start(owner);
        scenario.await([&] { return scenario.ready(owner); });
    }
    Client& reader = scenario.add_client(owner);
    reader.ask(read());
    scenario.run_for(lease);
    scenario.start(witness);
    scenario.await([&] { return !reader.busy(); });
    CHECK((reader.failed && reader.failed->error == call::Error::value_lost));
}

// Forms a new group of all the hosts. `victim` crashes once it has formed, and before any HELLO is out.
void re_form_and_crash(Scenario& scenario, std::size_t victim) {
    for (Host& host : scenario.hosts) {
        host.config.settings.size = static_cast<std::uint8_t>(scenario.hosts.size());
        host.config.new_group = true;
    }
    scenario.start_all();
    scenario.run_for(1s);
    scenario.crash(victim);
}

void restart_with_empty_disk(Scenario& scenario, std::size_t host) {
    scenario.crash(host);
    scenario.hosts[host].disk.reset();
    scenario.hosts[host].config.new_group = false;
    scenario.start(host);
}

// Asks for the advance that follows `count`, and starts n0 five leases later. Returns the answer.
std::optional<std::int64_t> advance_while_n0_is_down(Scenario& scenario, std::size_t host,
                                                     call::Count count) {
    Client& client = scenario.add_client(host);
    ++count.advance->number;
    client.ask(count);
    scenario.run_for(5 * lease);
    scenario.start(0);
    scenario.await([&] { return !client.busy(); });
    return client.value;
}

TEST_CASE("eventcounts: new members that outnumber the old do not start a value afresh") {
    Scenario scenario{1};
    scenario.add_host();
    scenario.add_host();
    scenario.give_disks();
    scenario.start(0);
    call::Count count = advance(1);
    count.name = GENERATE("x", "y", "z");
    REQUIRE(scenario.call(0, count).value == 1);
    scenario.crash(0);
    re_form_and_crash(scenario, 0);

    CHECK(advance_while_n0_is_down(scenario, 1, count) == 2);
}

TEST_CASE("eventcounts: a new member that loses its disk does not start a value afresh either") {
    Scenario scenario{1};
    for (int more = 0; more < 3; ++more) scenario.add_host();
    scenario.give_disks();
    scenario.start(0);
    call::Count count = advance(1);
    while (digest(count.name) % 4 == 0) count.name += "+";
    const std::size_t newcomer = digest(count.name) % 4;  // who would own a new eventcount of that name
    REQUIRE(scenario.call(0, count).value == 1);
    scenario.crash(0);
    re_form_and_crash(scenario, 0);
    scenario.run_for(5 * lease);
    restart_with_empty_disk(scenario, newcomer);

    CHECK(advance_while_n0_is_down(scenario, newcomer, count) == 2);
}

TEST_CASE("eventcounts: a member that remembers an owner whom a majority forgot is told of the loss") {
    Scenario scenario{2};
    scenario.add_host();
    scenario.add_host();
    scenario.give_disks();
    scenario.start(0);
    scenario.start(1);
    call::Count count = advance(1);
    while (digest(count.name) % 4 < 2) count.name += "+";  // among four members, a newcomer would own it
    const std::size_t owner = digest(count.name) % 2;
    const std::size_t witness = 1 - owner;
    REQUIRE(scenario.call(owner, count).value == 1);

    scenario.crash(0);
    scenario.crash(1);
    re_form_and_crash(scenario, witness);
    scenario.run_for(lease * 3 / 2);
    for (const std::size_t host : {owner, std::size_t{2}, std::size_t{3}}) {
        restart_with_empty_disk(scenario, host);
        scenario.run_for(1s);
    }
    ++count.advance->number;
    REQUIRE(scenario.call(owner, count).value == 1);  // with a majority's memory gone, it starts from 0

    scenario.start(witness);
    ++count.advance->number;
    const Client& client = scenario.call(witness, count);
    CHECK((client.failed && client.failed->error == call::Error::value_lost));
}

TEST_CASE("eventcounts: nobody is told a value that is not on disk") {
    Counting scenario{true};
    scenario.hosts[scenario.owner].disk_full = true;
    Client& client = scenario.add_client(scenario.other);
    client.ask(advance(2));
    scenario.run_for(lease);
    CHECK(client.busy());
    CHECK(scenario.call(scenario.other, read()).value == 1);
    scenario.hosts[scenario.owner].disk_full = false;
    scenario.await([&] { return client.value == 2; });
}

}  // namespace
}  // namespace raa::sim
