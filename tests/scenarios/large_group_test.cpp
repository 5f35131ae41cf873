// Light rounds: a large group is cheap while it is quiet, and as quick and safe as a small one when not.
#include "tests/scenarios/scenario.hpp"

namespace raa::sim {
namespace {

class LargeGroup : public Scenario {
public:
    LargeGroup() : Scenario{size} {
        give_disks();
        start_group();
        run_for(lease);
    }

    // Counts what is sent from now on.
    void count() {
        pings = sightings = 0;
        network = [this](std::size_t, std::size_t, const PeerMessage& message) {
            if (body<Ping>(message) != nullptr) ++pings;
            if (const auto* pong = body<Pong>(message)) sightings += pong->sightings.size();
            return Delays{1ms};
        };
    }

    static constexpr std::uint8_t size = 11;
    static constexpr std::size_t majority = size / 2 + 1;
    std::size_t pings{};
    std::size_t sightings{};
};

TEST_CASE_METHOD(LargeGroup, "a quiet large group pings only a majority, and lists no sightings") {
    count();
    run_for(lease);
    CHECK(pings == 10 * majority * size);
    CHECK(sightings == 0);
    CHECK(all_ready());
}

TEST_CASE_METHOD(LargeGroup, "a dead holder's lock moves on within 1.3 leases, and rounds are light again") {
    run_for(GENERATE(range(0, 8)) * lease / 40);
    holder(3);
    const Client& next = waiter(7);
    run_for(lease / 10);
    crash(3);
    CHECK(await([&] { return next.holding(); }) < lease * 13 / 10);

    run_for(lease);
    count();
    run_for(lease);
    CHECK(sightings == 0);
}

TEST_CASE_METHOD(LargeGroup, "a holder in a large group outlasts the largest minority dying at once") {
    run_for(GENERATE(range(0, 8)) * lease / 40);
    const std::size_t first = GENERATE(1U, 6U);
    const Client& lasting = holder(0);
    for (std::size_t host = first; host < first + size - majority; ++host) crash(host);
    run_for(3 * lease);
    CHECK((lasting.holding() && !lasting.warned));
}

TEST_CASE_METHOD(LargeGroup, "a node that has asked dead witnesses does not send its remote clients away") {
    run_for(GENERATE(range(0, 10)) * lease / 100);
    add_host();
    Client& remote = add_client(size);
    remote.fail_over({0});
    remote.acquire("a");
    run_for(lease + GENERATE(0, 1) * lease / 10);
    for (std::size_t host = 1; host <= size - majority; ++host) crash(host);
    run_for(lease);
    CHECK((remote.holding() && remote.node() == 0));
}

TEST_CASE_METHOD(LargeGroup, "a distant member stays in touch, so status shows its holder") {
    network = [](std::size_t from, std::size_t to, const PeerMessage&) {
        return Delays{from == 1 || to == 1 ? lease * 11 / 100 : 1ms};
    };
    holder(1);
    for (int look = 0; look < 40; ++look) {
        run_for(lease / 37);
        CHECK(call(0, call::Inspect{}).status->claims.size() == 1);
    }
}

TEST_CASE_METHOD(LargeGroup, "a light PONG is no evidence of silence") {
    const Client& distant = holder(0);
    const Client& rival = waiter(1);
    cut(0, 1);
    CHECK(stays_out(rival));
    CHECK(distant.holding());
}

}  // namespace
}  // namespace raa::sim
