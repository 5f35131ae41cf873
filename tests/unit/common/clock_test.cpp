#include <set>

#include "common/clock/lamport.hpp"
#include "common/clock/physical.hpp"
#include "common/clock/vector.hpp"
#include "tests/unit/common/property.hpp"

using namespace raa;
using namespace raa::test;
using namespace std::chrono_literals;

TEST_CASE("a Lamport clock ticks, and a message sets it to max(own, timestamp) + 1") {
    LamportClock clock;
    CHECK(clock.tick() == LamportTime{1});
    clock.receive(LamportTime{7});
    CHECK(clock.time() == LamportTime{8});
    clock.receive(LamportTime{3});
    CHECK(clock.time() == LamportTime{9});
    CHECK(clock.tick() == LamportTime{10});
}

TEST_CASE("the earlier stamp wins, and on a tie the lower member") {
    CHECK(Stamp{LamportTime{1}, {Member{2}, 9}} < Stamp{LamportTime{2}, {Member{0}, 1}});
    CHECK(Stamp{LamportTime{1}, {Member{0}, 9}} < Stamp{LamportTime{1}, {Member{1}, 1}});
}

TEST_CASE("a vector keeps incarnations apart, and a message adds no entry") {
    const Incarnation first{Member{0}, 1};
    const Incarnation second{Member{0}, 2};
    VectorClock ours;
    ours.set(first, 3);
    VectorClock theirs;
    theirs.set(second, 8);
    theirs.set(first, 5);

    ours.observe(theirs);
    CHECK(ours.at(first) == 5);
    CHECK_FALSE(ours.contains(second));
    theirs.erase(second);
    CHECK(ours == theirs);
}

TEST_CASE("Lamport times follow happened-before, and vectors are exactly that order") {
    struct Happening {
        Incarnation by;
        LamportClock lamport;
        VectorClock vector;
        std::set<std::size_t> past;  // the truth, as places in the history
    };
    for_all(30, [](Dice& dice) {
        std::vector<Happening> latest;
        for (const Member member : {Member{0}, Member{1}, Member{2}})
            latest.push_back({{member, dice.next()}});
        for (Happening& node : latest) {
            for (const Happening& other : latest) node.vector.set(other.by, 0);
        }

        std::vector<Happening> history;
        while (history.size() < 30) {
            Happening& node = latest[dice.below(latest.size())];
            if (!history.empty() && dice.coin()) {
                const Happening& send = history[dice.below(history.size())];
                node.lamport.receive(send.lamport.time());
                node.vector.observe(send.vector);
                node.past.insert(send.past.begin(), send.past.end());
            } else {
                node.lamport.tick();
            }
            node.vector.set(node.by, node.vector.at(node.by) + 1);
            for (std::size_t place = 0; const Happening& earlier : history) {
                const bool before = node.past.contains(place++);
                REQUIRE((earlier.vector.at(earlier.by) <= node.vector.at(earlier.by)) == before);
                if (before) REQUIRE(earlier.lamport.time() < node.lamport.time());
            }
            node.past.insert(history.size());
            history.push_back(node);
        }
    });
}

TEST_CASE("a physical clock drifts, and only a later timestamp moves it") {
    const Instant start{1h};
    PhysicalClock clock{start, WallTime{100s}, 1'000};
    CHECK(clock.read(start + 10s) == WallTime{110s + 10ms});
    CHECK(clock.observe(start + 10s, WallTime{105s}) == 0s);
    CHECK(clock.observe(start + 10s, WallTime{120s}) == 9'990ms + 1us);
    CHECK(clock.read(start + 11s) == WallTime{121s + 1ms + 1us});
}

TEST_CASE("a physical clock adds the minimum delay to a timestamp") {
    PhysicalClock clock{Instant{}, WallTime{100s}, 0, 50ms};
    CHECK(clock.observe(Instant{}, WallTime{100s - 50ms}) == 0s);
    CHECK(clock.observe(Instant{}, WallTime{100s}) == 50ms);
}

TEST_CASE("a physical clock never goes back, and a receipt is later than its send") {
    for_all(100, [](Dice& dice) {
        Instant now{};
        PhysicalClock clock{now, WallTime{1h}, static_cast<double>(dice.below(20'000)) - 10'000};
        for (int message = 0; message < 20; ++message) {
            const WallTime before = clock.read(now);
            now += Duration{dice.up_to(1'000'000)};
            const WallTime sent = before + Duration{dice.below(2'000'000)} - 1s;
            clock.observe(now, sent);
            REQUIRE(clock.read(now) >= before);
            REQUIRE(clock.read(now) > sent);
        }
    });
}
