// The records of `raa once`.
#include "tests/scenarios/storing.hpp"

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

TEST_CASE("a record is on the disks of a majority before it is confirmed [answer-before-store]") {
    Changing group{3};
    for (Host& host : group.hosts) host.disk_latency = 1s;
    record_without_member_2(group);
    for (std::size_t host = 0; host < 2; ++host) group.crash(host);
    group.start(1);
    group.start(2);
    CHECK(consult(group, 2) == 1);
}

TEST_CASE("the longest name and key are recorded like any other") {
    Changing group{3};
    group.through_codec = true;
    const std::string longest(limits::name_bytes, 'x');
    call::Record asked{.record = {longest, longest}, .write = true};
    CHECK(group.call(0, asked).value == 1);
    asked.write = false;
    CHECK(group.call(1, asked).value == 1);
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

TEST_CASE(
    "a member that has lost its disk vouches for no record until it has copied them [empty-disk-answers]") {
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
    Storing group{3};
    group.lose_sweeps();
    for (std::size_t host = 1; host < 3; ++host) group.lose_accepts_to(host);
    CHECK(consult(group, 0, true) == -1);
    group.lose_nothing();
    group.lose_sweeps();
    group.crash(2);
    CHECK(consult(group, 1) == 1);
    group.crash(0);
    group.start(2);
    CHECK(consult(group, 2) == 1);
}

// Runs an hourly job at `at`, unless it is done. Its hour begins at `begin`.
const Client& run_hourly(Scenario& group, Duration at, Duration begin, Per per = Per::hour) {
    call::Record asked{
        .record = {"job", std::to_string(begin / 1min), Token{at.count()}, Run{per, WallTime{at}}},
        .wait = 2 * lease,
        .period = Period{WallTime{begin}, WallTime{begin + 60min}}};
    const Client& look = group.call(0, asked);
    asked.write = true;
    if (look.value == 0) group.call(1, asked);
    return look;
}

TEST_CASE("a run counts for any zone's period that it lies in") {
    Changing group{3};
    CHECK(run_hourly(group, 40min, 0min).value == 0);
    CHECK(run_hourly(group, 80min, 30min).value == 1);
    CHECK(run_hourly(group, 50min, 0min).value == 1);
    CHECK(run_hourly(group, 60min, 60min).value == 0);
}

TEST_CASE("periods take bounded space, and one that has made room still does not run again") {
    Changing group{3};
    REQUIRE(run_hourly(group, 1min, 0h, Per::month).value == 0);
    for (int hour = 0; hour < 100; ++hour) REQUIRE(run_hourly(group, hour * 1h + 1min, hour * 1h).value == 0);
    group.run_for(lease);
    REQUIRE(group.hosts[2].registers.size() == 1);
    CHECK(group.hosts[2].registers.begin()->second.value.items() ==
          limits::periods_per_schedule + 1 + limits::runs_per_job);
    CHECK_THAT(run_hourly(group, 5h + 2min, 5h).failed.value().text, Catch::Contains("may be done too"));
    CHECK(run_hourly(group, 2min, 0h, Per::month).value == 1);
}

TEST_CASE("a job keeps its last success behind any number of failures") {
    Changing group{3};
    for (std::uint8_t run = 0; run < 30; ++run) {
        group.call(run % 3,
                   call::Record{.record = {"job", std::to_string(run), Token{run + 1}},
                                .write = run == 3,
                                .outcome = JobOutcome{run == 3 ? std::uint8_t{0} : std::uint8_t{3}}});
    }
    const std::vector<JobRun> runs = group.call(2, call::Jobs{}).jobs.at(0).runs;
    REQUIRE(runs.size() == limits::runs_per_job);
    CHECK((runs.front().key == "3" && runs.front().succeeded()));
    CHECK((runs.back().key == "29" && runs.back().outcome.value().exit_code == 3));
}

TEST_CASE("forgetting a job takes all its keys, also those that the member which is asked has missed") {
    Storing group{3};
    const auto record = [&](const std::string& name, int key, bool write) {
        return group.call(0, call::Record{.record = {name, std::to_string(key)}, .write = write})
            .value.value();
    };
    group.keep_ignorant(2);
    for (int key = 0; key < 1'200; ++key) record("job", key, true);
    record("job1", 1, true);
    group.lose_nothing();
    CHECK(group.call(2, call::Forget{.name = "job", .key = "7"}).value == 1);
    CHECK((record("job", 7, false) == 0 && record("job", 8, false) == 1));
    CHECK(group.call(2, call::Forget{.name = "job"}).value == 1'199);
    CHECK((record("job", 11, false) == 0 && record("job1", 1, false) == 1));
    group.await([&] { return group.hosts[1].registers.size() == 2; });
}

TEST_CASE("at the limit on keys, a new one is refused before it runs, and no old one is forgotten") {
    Changing group{1};
    group.crash(0);
    for (std::size_t key = 0; key < limits::recorded_keys; ++key) {
        const std::string name = fmt::format("K03job{:07}", key);
        group.hosts[0].registers.emplace_hint(group.hosts[0].registers.end(), name,
                                              Register{name, {1}, {1}, {.done = true}});
    }
    group.start(0);
    const auto look = [&](const std::string& key) -> const Client& {
        return group.call(0, call::Record{.record = {"job", key}});
    };
    CHECK(look("0000000").value == 1);
    CHECK(look("new").failed.value().error == call::Error::limit);
    group.call(0, call::Forget{.name = "job", .key = "0000001"});
    CHECK(look("new").value == 0);
}

TEST_CASE("the records of state files become registers, whichever members had them") {
    Changing group{3};
    for (std::size_t host = 0; host < 3; ++host) group.crash(host);
    group.hosts[0].disk->records = {{"job", "monday", Token{1}}, {"job", "tuesday", Token{2}}};
    group.hosts[1].disk->records = {{"job", "monday", Token{1}}, {"job", "friday", Token{3}}};
    group.hosts[2].disk->records = {{"job", "tuesday", Token{2}}, {"job", "friday", Token{3}}};
    group.start_all();
    for (const char* key : {"monday", "tuesday", "friday"})
        CHECK(group.call(2, call::Record{.record = {"job", key}}).value == 1);
    CHECK(group.call(0, call::Inspect{}).status.value().records.value().at(0).key == "friday");
    CHECK_FALSE(group.hosts[0].disk->records);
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

}  // namespace
}  // namespace raa::sim
