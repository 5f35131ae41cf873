#include "node/group/members.hpp"
#include "tests/unit/node/story.hpp"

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
struct Counting : Story {
    explicit Counting(bool disks) : Story{3} {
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
    Counting story{true};
    CHECK(story.call(1, advance(2)).value == 2);
    CHECK(story.call(2, advance(2)).value == 2);
    story.crash(story.owner);
    story.start(story.owner);
    CHECK(story.call(story.other, advance(2)).value == 2);
    CHECK(story.call(story.other, read()).value == 2);
}

TEST_CASE("eventcounts: an await is confirmed by the owner, with no polling") {
    Counting story{false};
    Client& waiter = story.add_client(story.other);
    waiter.ask(await(3));
    story.run_for(1s);
    std::size_t segments = 0;
    story.network = [&](std::size_t, std::size_t, const PeerMessage& message) {
        segments += body<Segment>(message) != nullptr ? 1U : 0U;
        return Delays{1ms};
    };
    story.run_for(3 * lease);
    CHECK(segments == 0);
    story.call(0, advance(2));
    story.run_for(1s);
    CHECK(waiter.busy());
    story.call(0, advance(3));
    story.run_for(10ms);
    CHECK(waiter.value == 3);
}

TEST_CASE("eventcounts: while the owner is down, a call times out and names it, or waits") {
    Counting story{true};
    story.crash(story.owner);
    const Client& hasty = story.call(story.other, read(2 * lease));
    CHECK(hasty.failed->error == call::Error::unavailable);
    CHECK_THAT(hasty.failed->text, Catch::Contains(fmt::format("n{}, the owner", story.owner)));
    CHECK(story.call(story.other, await(0)).value == 0);

    Client& patient = story.add_client(story.other);
    patient.ask(advance(2));
    story.run_for(lease);
    story.start(story.owner);
    story.await([&] { return patient.value == 2; });
}

TEST_CASE("eventcounts: without a state directory, a lost value is reported") {
    Counting story{false};
    story.crash(story.owner);
    story.start(story.owner);
    const Client& client = story.call(story.other, GENERATE(read(), advance(2), await(1)));
    REQUIRE(client.failed);
    CHECK(client.failed->error == call::Error::value_lost);
}

TEST_CASE("eventcounts: an owner that lost its disk and restarts again still reports the loss") {
    Story story{3};
    story.give_disks();
    story.start_group();
    const std::size_t owner = digest("full") % 3;
    const std::size_t witness = (owner + 1) % 3;
    const std::size_t ignorant = (owner + 2) % 3;
    story.crash(ignorant);
    REQUIRE(story.call(owner, advance(1)).value == 1);
    story.crash(witness);
    story.crash(owner);
    story.hosts[owner].disk.reset();
    story.start(ignorant);
    for (int start = 0; start < 2; ++start) {
        story.crash(owner);
        story.start(owner);
        story.await([&] { return story.ready(owner); });
    }
    Client& reader = story.add_client(owner);
    reader.ask(read());
    story.run_for(lease);
    story.start(witness);
    story.await([&] { return !reader.busy(); });
    CHECK((reader.failed && reader.failed->error == call::Error::value_lost));
}

TEST_CASE("eventcounts: new members that outnumber the old do not start a value afresh") {
    Story story{1};
    story.add_host();
    story.add_host();
    story.give_disks();
    story.start(0);
    call::Count count = advance(1);
    count.name = GENERATE("x", "y", "z");
    REQUIRE(story.call(0, count).value == 1);
    story.crash(0);
    for (Host& host : story.hosts) {
        host.config.settings.size = 3;
        host.config.new_group = true;
    }
    story.start_all();
    story.run_for(1s);
    story.crash(0);  // the group has formed, and no HELLO is out yet

    Client& client = story.add_client(1);
    ++count.advance->number;
    client.ask(count);
    story.run_for(5 * lease);
    story.start(0);
    story.await([&] { return !client.busy(); });
    CHECK(client.value == 2);
}

TEST_CASE("eventcounts: nobody is told a value that is not on disk") {
    Counting story{true};
    story.hosts[story.owner].disk_full = true;
    Client& client = story.add_client(story.other);
    client.ask(advance(2));
    story.run_for(lease);
    CHECK(client.busy());
    CHECK(story.call(story.other, read()).value == 1);
    story.hosts[story.owner].disk_full = false;
    story.await([&] { return client.value == 2; });
}

}  // namespace
}  // namespace raa::sim
