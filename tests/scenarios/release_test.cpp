// Nodes of different releases in one group.
#include "common/codec/codec.hpp"
#include "tests/scenarios/scenario.hpp"

namespace raa::sim {
namespace {

// The segment as a later release would send it, which has a new verb in place of each about the lock "later".
Frame with_later_verbs(Frame frame) {
    for (auto& message : std::get<Segment>(frame.body).messages) {
        Message copy = *message;
        auto* lock = std::get_if<LockMessage>(&copy.payload);
        if (lock != nullptr && lock->about.lock == "later") lock->verb = Verb{99};
        message = std::make_shared<const Message>(std::move(copy));
    }
    return frame;
}

// Node 0 is of that release. What others pass on for it is collected in `relayed`.
struct LaterRelease : Scenario {
    LaterRelease() : Scenario{3} {
        hosts[0].config.patience = endless_patience;
        start_group();
        network = [this](std::size_t from, std::size_t to, const PeerMessage& message) {
            const auto* segment = body<Segment>(message);
            if (segment == nullptr || segment->from.member != Member{0}) return Delays{1ms};
            if (from != 0) {
                relayed += codec::encode(message);
                return Delays{1ms};
            }
            after(1ms, [this, to, bytes = codec::encode(with_later_verbs(std::get<Frame>(message)))] {
                input(to, hosts[to].process, [&](Node& node, Now now) {
                    node.receive(now,
                                 std::get<Frame>(std::get<PeerMessage>(codec::decode_inbound(bytes).at(0))));
                });
            });
            return Delays{};
        };
    }

    std::string relayed;
};

TEST_CASE_METHOD(LaterRelease, "a link goes on past a message with an unknown verb") {
    const Client& unheard = waiter(0, "later");
    CHECK(stays_out(unheard));
    CHECK(holder(0).holding());
}

TEST_CASE_METHOD(LaterRelease, "a relay passes on a message that it cannot read") {
    cut(0, 1);
    waiter(0, "later");
    await([&] { return relayed.find("later") != std::string::npos; });
}

TEST_CASE("holds do not overlap, and tokens rise, while nodes go to another protocol version one by one") {
    const auto size = GENERATE(as<std::uint8_t>{}, 3, 4, 5);
    const bool disks = GENERATE(true, false);
    const std::string ending = GENERATE("crash", "stop", "hand over");
    const Duration pause = GENERATE(as<Duration>{}, 10ms, 2 * lease);
    CAPTURE(size, disks, ending, pause.count());
    Scenario group{size};
    if (disks) group.give_disks();
    group.start_group();
    group.add_host();
    std::size_t upgraded = 0;  // the hosts below this one
    group.network = [&](std::size_t from, std::size_t to, const PeerMessage&) {
        return (from < upgraded) == (to < upgraded) ? Delays{1ms} : Delays{};
    };

    // One holder's node is the first to go, and one's the last. The third flees from node to node with its
    // ticket.
    Client& remote = group.add_client(size);
    remote.fail_over({0});
    remote.acquire("remote");
    group.await([&] { return remote.holding(); });
    const std::map<std::string, Client*> holders{{"first", &group.holder(0, "first")},
                                                 {"last", &group.holder(size - 1U, "last")},
                                                 {"remote", &remote}};
    std::vector<const Client*> successors;
    for (std::size_t host = 0; host < size; ++host) {
        if (ending == "crash") group.crash(host);
        if (ending == "stop") group.stop(host);
        if (ending == "hand over") group.hand_over(host);
        if (!group.run_until([&] { return !group.hosts[host].node; }, 100ms)) group.crash(host);
        ++upgraded;
        group.start(host);
        for (const auto& [lock, holder] : holders) {
            if (host == 0) successors.push_back(&group.waiter(0, lock));
        }
        group.run_for(pause);
    }
    group.await([&] { return std::ranges::all_of(successors, &Client::holding); });
    for (const auto& [lock, holder] : holders) CHECK_FALSE(holder->holding());
}

TEST_CASE("status names a refused version for as long as its messages come") {
    Scenario group{3};
    group.start(0);
    const auto summary = [&] { return group.call(0, call::Inspect{}).status->summary; };
    group.input(0, group.hosts[0].process,
                [](Node& node, Now now) { node.refused_version(now, "it is old"); });
    CHECK(summary().ends_with("; it is old"));
    group.run_for(lease);
    CHECK(summary().find("it is old") == std::string::npos);
}

}  // namespace
}  // namespace raa::sim
