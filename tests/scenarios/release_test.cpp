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
                    node.receive(now, std::get<Frame>(std::get<PeerMessage>(codec::decode_inbound(bytes))));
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

}  // namespace
}  // namespace raa::sim
