// Rule 0.
#include "tests/unit/node/story.hpp"

namespace raa::sim {
namespace {

TEST_CASE("rule 0: nodes start in any order, and say whom they wait for") {
    std::array<std::size_t, 3> order{0, 1, 2};
    do {
        Story story{3};
        for (const std::size_t host : order) {
            CHECK_FALSE(story.ready(order[0]));
            story.start(host);
            story.run_for(3 * lease);
        }
        CHECK(story.said(order[0], "waiting for"));
        CHECK(story.all_ready());
    } while (std::ranges::next_permutation(order).found);
}

TEST_CASE("rule 0: before the group forms, a conflict is reported on each side and nobody exits") {
    Story story{3};
    story.hosts[2].config.settings.algorithm = Algorithm::lamport;
    story.start_all();
    story.run_for(3 * lease);
    CHECK(story.said(1, "start both with the same"));
    CHECK(story.said(2, "start both with the same"));
    CHECK(std::ranges::all_of(story.hosts, [](const Host& host) { return host.node != nullptr; }));

    story.crash(2);
    story.hosts[2].config.settings.algorithm = Algorithm::ricart_agrawala;
    story.start_group();
}

TEST_CASE("rule 0: four nodes for three seats never form two groups") {
    Story story{3};
    story.add_host();
    story.start(0);
    story.start(1);
    story.run_for(GENERATE(range(0, 30)) * 10ms);
    story.hosts[3].config.peers = {story.hosts[0].config.address};
    story.start_all();
    story.run_for(3 * lease);
    std::size_t ready = 0;
    for (std::size_t host = 0; host < 4; ++host) ready += story.ready(host) ? 1U : 0U;
    CHECK((ready == 0 || ready == 3));
    if (ready == 3) return;
    CHECK(story.said(0, "4 nodes for 3 seats"));
    story.crash(3);
    story.await([&] { return story.all_ready(); });
}

TEST_CASE("rule 0: once the group has formed, the newcomer is refused and the holder undisturbed") {
    Story story{3};
    story.start_group();
    const Client& holder = story.holder(0);
    std::size_t odd = 2;
    SECTION("one too many") {
        story.add_host();
        odd = 3;
    }
    SECTION("another lease") {
        story.crash(2);
        story.hosts[2].config.settings.lease = 1s;
    }
    story.start(odd);
    story.await([&] { return story.hosts[odd].refusal.has_value(); });
    CHECK(story.hosts[odd].refusal->code() == ExitCode::settings);
    story.run_for(2 * lease);
    CHECK((holder.holding() && !holder.warned));
}

TEST_CASE("rule 0: a restarted node that was given no peers is found by its group") {
    Story story{3};
    story.start_group();
    story.crash(0);
    story.start_group();
}

TEST_CASE("rule 0: a replaced host that comes back cannot win a member for the old group") {
    Story story{3};
    story.give_disks();
    story.start_group();
    story.add_host().config.has_state_dir = true;
    story.hosts[3].config.peers = story.hosts[0].config.peers = {story.hosts[1].config.address};
    for (const std::size_t host : {0U, 1U, 2U}) story.crash(host);
    for (const std::size_t host : {0U, 1U, 3U}) {
        story.hosts[host].config.new_group = true;
        story.start(host);
    }
    const Client& holder = story.holder(3);

    story.start(2);
    story.crash(0);
    story.cut(0, 1);
    story.cut(0, 3);
    story.start(0);  // with --new-group still on its line, and n2 the first to answer
    story.waiter(0);
    story.run_for(4 * lease);
    story.heal();
    story.await([&] { return story.ready(0); });
    CHECK(holder.holding());
}

TEST_CASE("rule 0: a new group with a shorter lease waits out the old one") {
    Story story{3};
    story.give_disks();
    story.start_group();
    const Client& old = story.holder(0);
    for (std::size_t host = 0; host < 3; ++host) {
        story.crash(host);
        story.hosts[host].config.settings.lease = 1s;
        story.hosts[host].config.new_group = true;
        story.hosts[host].wall_error = -1h;
    }
    story.hosts[2].disk.reset();  // a new host
    story.start_all();
    CHECK(story.holder(2).token > old.token);
    CHECK(old.lost);
}

}  // namespace
}  // namespace raa::sim
