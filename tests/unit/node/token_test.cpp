// Rule 9. The referee checks that each token is above the last.
#include "tests/unit/node/story.hpp"

namespace raa::sim {
namespace {

Token highest_in(const PeerMessage& message) {
    if (const auto* ping = body<Ping>(message)) return ping->ceiling;
    if (const auto* pong = body<Pong>(message)) return pong->ceiling;
    const auto* segment = body<Segment>(message);
    return segment == nullptr || segment->letters.empty() ? Token{} : segment->letters.back()->counter;
}

// n0 takes the lock again without telling anybody, so that only it knows the latest token.
Token reenter_unseen(Story& story) {
    story.holder(0).release();
    story.run_for(10ms);
    story.holder(0).release();
    story.run_for(10ms);
    return story.holder(0).token;
}

TEST_CASE("rule 9: a drop by silence jumps past all that the dead node may have granted") {
    Story story{3};
    story.start_group();
    const Token unseen = reenter_unseen(story);
    for (Host& host : story.hosts) host.wall_error = -1h;
    story.crash(0);
    CHECK(story.holder(1).token > unseen);
}

TEST_CASE("rule 9: a drop by silence also jumps to the wall clock, in case the witnesses have forgotten") {
    Story story{3};
    story.start_group();
    story.run_for(lease);
    story.crash(0);
    const WallTime crashed = story.clock(1).wall;
    CHECK(raw(story.holder(1).token) > crashed.time_since_epoch().count());
}

TEST_CASE("rule 9: BYE carries the counter") {
    Story story{3};
    story.start_group();
    story.holder(0).release();
    story.run_for(10ms);
    Client& last = story.holder(0);
    last.release();
    story.stop(0);
    CHECK(story.holder(1).token > last.token);
}

TEST_CASE("rule 9: after every node restarts, tokens rise by the disks, or else by the wall clock") {
    const bool disks = GENERATE(true, false);
    Story story{3};
    if (disks) story.give_disks();
    story.start_group();
    const Token before = story.holder(0).token;
    for (std::size_t host = 0; host < 3; ++host) {
        story.crash(host);
        if (disks) story.hosts[host].wall_error = -1h;
    }
    story.start_group();
    CHECK(story.holder(1).token > before);
}

TEST_CASE("rule 9: with full disks nothing is granted, and no token falls") {
    Story story{3};
    story.give_disks();
    for (Host& host : story.hosts) host.disk_full = true;
    story.start_all();
    const Client& client = story.waiter(0);
    story.run_for(5 * lease);
    CHECK_FALSE(client.holding());
    CHECK(story.said(0, "No space left on device"));
    for (Host& host : story.hosts) host.disk_full = false;
    story.await([&] { return client.holding(); });
}

// n4 comes back with a wall clock an hour ahead, and only n0 hears of its counter: first as a witness, then
// in a HELLO. No majority has seen a ceiling that high, so n0 must not grant from there, even by retention.
TEST_CASE("rule 9: only the ceiling of one's own PING opens the gate") {
    Story story{5};
    story.start_group();
    story.stop(4);
    Client& client = story.holder(0);
    client.release();
    const Token rumour{raw(client.token) + 1'000'000'000};
    story.network = [&](std::size_t from, std::size_t to, const PeerMessage& message) {
        if (highest_in(message) < rumour) return Delays{1ms};
        if (from != 4 || to != 0) return Delays{};
        return Delays{body<Segment>(message) != nullptr ? lease * 15 / 100 : 1ms};
    };
    story.hosts[4].wall_error = 1h;
    story.start(4);
    story.run_for(lease * 25 / 100);

    client.acquire("a");
    story.run_for(10ms);
    CHECK_FALSE(client.holding());
    story.crash(0);
    story.crash(4);
    client.die();
    CHECK(story.holder(1).token < rumour);
}

}  // namespace
}  // namespace raa::sim
