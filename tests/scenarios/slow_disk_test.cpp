// A slow disk may slow a change down, but costs no job its lock, and holds up no lock that is free.
#include "tests/scenarios/changing.hpp"

namespace raa::sim {
namespace {

// The longest that a free lock takes at this host, tried all through the span.
Duration longest_wait(Scenario& group, std::size_t host, Duration span) {
    Duration longest{};
    for (const Duration end = group.now() + span; group.now() < end; group.run_for(lease / 50)) {
        Client& client = group.waiter(host, "free");
        longest = std::max(longest, group.await([&] { return client.holding(); }, 10 * lease));
        client.release();
    }
    return longest;
}

TEST_CASE("members are added and removed over slow disks, and every job keeps its lock") {
    Changing group{3};
    const Duration latency = GENERATE(lease * 8 / 10, 5 * lease);
    const std::size_t slow = GENERATE(1U, 2U, 3U);
    std::vector<const Client*> holders;
    holders.reserve(3);
    for (std::size_t host = 0; host < 3; ++host) holders.push_back(&group.holder(host, std::to_string(host)));
    for (std::size_t host = 3 - slow; host < 3; ++host) group.hosts[host].disk_latency = latency;

    const std::size_t newcomer = group.applicant();
    for (const auto& [wanted, size] : {std::pair{group.adding(newcomer), 4}, {group.removing(newcomer), 3}}) {
        const Client& terminal = group.begin(0, wanted);
        group.await([&] { return !terminal.busy(); }, 60 * latency);
        CHECK(terminal.value == size);
    }
    for (const Client* holder : holders) CHECK((holder->holding() && !holder->warned));
}

TEST_CASE("a change names the member whose disk hangs, and goes on once that is stopped") {
    Changing group{3};
    const Client& holder = group.holder(2);
    group.hosts[2].disk_latency = 24h;
    const Client& terminal = group.begin(0, group.adding(group.applicant()));
    group.run_for(3 * lease);
    CHECK_THAT(terminal.progress.back(), Catch::Contains("waiting for n2 to store the new list"));
    CHECK((holder.holding() && !holder.warned));
    CHECK_THAT(group.call(0, call::Inspect{}).status.value().restart_obstacles.value().at(0),
               Catch::Contains("in the middle of a change"));
    group.crash(2);
    CHECK(group.outcome(terminal) == "4");
}

TEST_CASE("the last member adopts its list, though the other has gone while that was being stored") {
    Changing group{2};
    group.hosts[0].disk_latency = 2 * lease;
    group.begin(0, group.removing(1));
    group.await([&] { return group.epoch() == 1; }, 60 * lease);
    const auto voted_for_the_removal = [&] {
        const std::optional<Promise>& promise = group.hosts[0].disk->promise;
        return promise && promise->vote && !promise->vote->list.contains(Member{1});
    };
    group.await(voted_for_the_removal, 60 * lease);
    group.run_for(1s);
    group.crash(1);
    group.await([&] { return group.epoch() == 2 && group.ready(0); }, 10 * lease);
}

TEST_CASE("two commands at once both get their way over slow disks") {
    Changing group{3};
    const std::size_t one = group.applicant();
    const std::size_t other = group.applicant();
    group.run_for(1s);
    for (Host& host : group.hosts) host.disk_latency = lease * 8 / 10;
    const Client& first = group.begin(0, group.adding(one));
    group.run_for(lease / 2);
    const Client& second = group.begin(1, group.adding(other));
    group.await([&] { return first.value && second.value; }, 100 * lease);
    CHECK(group.members().size() == 5);
}

TEST_CASE("over slow disks, restarting each node in turn holds up no lock of the others") {
    Changing group{3};
    group.run_for(10 * lease);
    const Duration latency = GENERATE(lease * 8 / 10, 3 * lease);
    const bool cleanly = GENERATE(true, false);
    const bool loses_disk = GENERATE(true, false);
    for (Host& host : group.hosts) host.disk_latency = latency;
    for (std::size_t host = 0; host < 3; ++host) {
        const std::size_t other = (host + 1) % 3;
        group.run_for(lease);  // so that it retains nothing
        cleanly ? group.stop(host) : group.crash(host);
        if (loses_disk) group.hosts[host].disk.reset();
        group.start(host);
        do {
            CHECK(longest_wait(group, other, lease) <= usual_patience + 10ms);
        } while (!group.call(other, call::Inspect{}).status.value().restart_obstacles.value().empty());
    }
}

}  // namespace
}  // namespace raa::sim
