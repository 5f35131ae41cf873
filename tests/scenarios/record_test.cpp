// Rules 28 to 30: the records of `raa once`.
#include "node/core/services/once/table.hpp"
#include "tests/scenarios/changing.hpp"

namespace raa::sim {
namespace {

// 1 if it is recorded, 0 if not, and -1 if the group cannot say.
std::int64_t consult(Scenario& group, std::size_t host, bool write = false) {
    return group.call(host, call::Record{.record = {"job", "monday"}, .write = write, .wait = 2 * lease})
        .value.value_or(-1);
}

// Members 0 and 1 have it, and member 2 is down.
void record_without_member_2(Changing& group) {
    group.crash(2);
    REQUIRE(consult(group, 0) == 0);
    REQUIRE(consult(group, 0, true) == 1);
}

TEST_CASE("a record is on the disks of a majority before it is confirmed") {
    Changing group{3};
    for (Host& host : group.hosts) host.disk_latency = 1s;
    record_without_member_2(group);
    for (std::size_t host = 0; host < 2; ++host) group.crash(host);
    group.start(1);
    group.start(2);
    CHECK(consult(group, 2) == 1);
}

TEST_CASE("a record is confirmed while later ones keep the disks busy") {
    Changing group{3};
    for (Host& host : group.hosts) host.disk_latency = 100ms;
    std::vector<const Client*> writers;
    while (writers.size() < 20) {
        Client& writer = group.add_client(0);
        writer.ask(call::Record{.record = {"job", std::to_string(writers.size())}, .write = true});
        writers.push_back(&writer);
        group.run_for(50ms);
    }
    CHECK(writers.front()->value == 1);
}

TEST_CASE("a member that has lost its disk vouches for no record until it has copied them") {
    Changing group{3};
    record_without_member_2(group);
    group.crash(0);
    group.crash(1);
    group.hosts[1].disk.reset();
    group.start(1);
    group.start(2);
    CHECK(consult(group, 2) == -1);

    group.start(0);
    group.run_for(2 * lease);
    group.crash(0);
    CHECK(consult(group, 2) == 1);
}

TEST_CASE("a record outlives the loss of every disk, one member at a time") {
    Changing group{3};
    REQUIRE(consult(group, 0, true) == 1);
    for (std::size_t host = 0; host < 3; ++host) {
        group.crash(host);
        group.hosts[host].disk.reset();
        group.start(host);
        group.await(
            [&] { return group.call(0, call::Inspect{}).status.value().restart_obstacles.value().empty(); });
    }
    CHECK(consult(group, 0) == 1);
}

TEST_CASE("a record that one reader has found is found by every later one") {
    Changing group{3};
    group.isolate(0);
    CHECK(consult(group, 0, true) == -1);
    group.heal();
    group.crash(2);
    CHECK(consult(group, 1) == 1);
    group.crash(0);
    group.start(2);
    CHECK(consult(group, 2) == 1);
}

TEST_CASE("a reader that finds a run in its period passes that run on, and not one of its own") {
    Changing group{3};
    const auto ask = [&](std::size_t host, Duration at, Duration begin, bool write = false) {
        const call::Record question{
            .record = {"job", fmt::format("zone {}", host), {}, Run{Per::hour, WallTime{at}}},
            .write = write,
            .wait = 2 * lease,
            .period = Period{WallTime{begin}, WallTime{begin + 60min}}};
        return group.call(host, question).value.value_or(-1);
    };
    group.isolate(0);
    CHECK(ask(0, 40min, 0min, true) == -1);
    group.heal();
    group.crash(2);
    CHECK(ask(1, 80min, 30min) == 1);
    group.crash(0);
    group.start(2);
    CHECK(ask(2, 50min, 0min) == 1);
    CHECK(ask(2, 60min, 60min) == 0);
}

TEST_CASE("a record outlives every member that first had it") {
    Changing group{3};
    record_without_member_2(group);
    group.start(2);
    const bool replace = GENERATE(true, false);
    for (std::size_t old = 0; old < 2; ++old)
        group.change(2, replace ? group.replacing(old, group.applicant()) : group.removing(old));
    REQUIRE(group.members().front() == 2);
    if (replace) group.crash(3);
    CHECK(consult(group, 2) == 1);
}

TEST_CASE("a job of every minute pushes out its own records, and not those of a job of every month") {
    RecordTable table;
    std::int64_t token = 0;
    table.add({"monthly", "may", Token{++token}});
    for (std::size_t name = 0; name < 40; ++name) {
        for (std::size_t key = 0; key < 200; ++key)
            table.add({std::to_string(name), std::to_string(key), Token{++token}});
    }
    CHECK(table.all().size() == limits::records);
    CHECK(table.find({"monthly", "may"}));
    CHECK(table.find({"0", "199"}));
    CHECK_FALSE(table.find({"39", "0"}));
    CHECK(table.latest(1).at(0).name == "39");
}

}  // namespace
}  // namespace raa::sim
