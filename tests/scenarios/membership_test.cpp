// The parts of rules 1 to 6, each alone and fed by hand.
#include "node/core/membership/view.hpp"
#include "node/core/membership/witness.hpp"
#include "node/core/transport/link.hpp"
#include "tests/unit/catch.hpp"

namespace raa {
namespace {

using namespace std::chrono_literals;

constexpr Timing timing{10s};
constexpr Instant start{1h};
constexpr Incarnation us{Member{0}, 1};
constexpr Incarnation peer{Member{1}, 2};
constexpr Incarnation third{Member{2}, 3};

const Members three{MemberList::of({{}, {{"a", 1}, {"b", 1}, {"c", 1}}})};

// Member 0 of three, whose lease began at `start`.
struct Asker {
    Asker() { answer(ping(), {}); }

    Ping ping() { return lease.start_round(now, Token{}); }

    // Members 1 and 2 both say so.
    View::Findings answer(const Ping& asked, std::vector<Sighting> sightings, Duration horizon = 30s) {
        const Pong pong{us, asked.round, std::move(sightings), horizon};
        view.weigh(now, Member{1}, pong, *lease.count(now, Member{1}, pong));
        return view.weigh(now, Member{2}, pong, *lease.count(now, Member{2}, pong));
    }

    Instant now = start;
    Lease lease{us, timing, three};
    View view{us, timing, three};
};

TEST_CASE("rule 2: the leased flag sticks, though an older PING comes late") {
    Witness witness{timing, start, Token{}};
    CHECK(witness.hear(start, Ping{.from = peer, .round = 2, .leased = true}));
    CHECK(witness.hear(start + 1s, Ping{.from = peer, .round = 1}));
    const Pong pong = witness.answer(start + 3s, Ping{.from = us});
    CHECK(pong.sightings.at(0).leased);
    CHECK(silence_of(peer, pong) == 2s);
    CHECK(silence_of(third, pong) == 3s);
    CHECK(witness.answer(start + 1h, Ping{.from = us}).horizon == 30s);
}

TEST_CASE("rule 3: distinct members' PONGs for this incarnation extend the lease from the round's start") {
    Lease lease{us, timing, three};
    const std::uint64_t round = lease.start_round(start, Token{}).round;
    lease.count(start + 1s, Member{1}, {us, round});
    lease.count(start + 1s, Member{1}, {us, round});
    lease.count(start + 1s, Member{2}, {Incarnation{us.member, 99}, round});
    CHECK_FALSE(lease.leased());
    lease.count(start + 2s, Member{2}, {us, round});
    CHECK(lease.end() == start + 10s);
    CHECK(lease.expired(start + 10s));
}

TEST_CASE("rule 4: the quorum read needs a flagged round and a long horizon, and adds the leased") {
    Asker asker;
    CHECK_FALSE(asker.view.quorum_read());
    const std::vector<Sighting> seen{{peer, true}, {third, false}};
    CHECK_FALSE(asker.answer(asker.ping(), seen, 12300ms).quorum_read);
    CHECK(asker.answer(asker.ping(), seen, 12500ms).to_add == std::vector{peer});
}

TEST_CASE("rule 4: whoever said HELLO stays, listed or not, and a join waits for every HELLO") {
    Asker asker;
    asker.view.add(third, 1).greeted = true;
    asker.answer(asker.ping(), {{peer, true}, {third, false}});
    View::Entry& listed = asker.view.add(peer, 2);
    CHECK(asker.view.peers() == std::vector{peer, third});
    CHECK_FALSE(asker.view.complete());
    listed.greeted = true;
    CHECK(asker.view.complete());
}

TEST_CASE("rule 14: a stranger is in a peer's vector, and is not us, in the view or dropped") {
    const Incarnation before{peer.member, peer.number - 1};
    const Incarnation after{peer.member, peer.number + 1};
    const Incarnation last{third.member, third.number + 1};
    Asker asker;
    for (const Incarnation known : {peer, third, before}) asker.view.add(known, 1);
    asker.view.drop(before);
    VectorClock vector;
    for (const Incarnation named : {us, before, third}) vector.set(named, 1);
    CHECK(asker.view.strangers(vector).empty());
    for (const Incarnation named : {after, last}) vector.set(named, 1);
    CHECK(asker.view.strangers(vector) == std::vector{after, last});
}

TEST_CASE("rule 5: only a round started after the peer was added can drop it") {
    Asker asker;
    const Ping early = asker.ping();
    asker.view.add(peer, early.round);
    CHECK(asker.answer(early, {}).to_drop.empty());
    CHECK(asker.answer(asker.ping(), {}).to_drop == std::vector{peer});
}

TEST_CASE("rule 6: messages that are reordered and repeated arrive once, in order") {
    const Members members;
    Link link{us, peer, timing, members};
    std::vector<std::uint64_t> arrived;
    for (const std::uint64_t number : {3U, 1U, 1U, 4U, 2U, 3U}) {
        const auto message = std::make_shared<const Message>(Message{LamportTime{number}});
        link.receive(start, peer.member, {peer, us, 0, number, {message}},
                     [&](const Message& it) { arrived.push_back(raw(it.timestamp)); });
    }
    CHECK(arrived == std::vector<std::uint64_t>{1, 2, 3, 4});
}

}  // namespace
}  // namespace raa
