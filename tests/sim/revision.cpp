#include "tests/sim/revision.hpp"

namespace raa::sim {
namespace {

bool strip(Segment& segment) {
    for (std::shared_ptr<const Message>& shared : segment.messages) {
        if (std::holds_alternative<ChangeMessage>(shared->payload) ||
            std::holds_alternative<PaxosMessage>(shared->payload))
            return false;
        auto copy = std::make_shared<Message>(*shared);
        if (auto* lock = std::get_if<LockMessage>(&copy->payload)) {
            if (lock->verb > Verb::holding) return false;
            *lock = {lock->verb, lock->about};
            lock->about.reclaims.reset();
        } else if (auto* hello = std::get_if<PeerHello>(&copy->payload)) {
            for (LockRequest& hold : hello->holds) hold.reclaims.reset();
        }
        shared = std::move(copy);
    }
    return true;
}

}  // namespace

std::optional<PeerMessage> in_revision_1(PeerMessage message) {
    auto* frame = std::get_if<Frame>(&message);
    if (frame == nullptr) {
        auto& introduce = std::get<Introduce>(message);
        introduce.revision.reset();
        introduce.list.reset();
        introduce.applies.reset();
        introduce.abandoned.reset();
        return message;
    }
    frame->epoch.reset();
    if (frame->body.index() > Frame::Body{StatusReport{}}.index()) return std::nullopt;
    if (auto* segment = std::get_if<Segment>(&frame->body); segment != nullptr && !strip(*segment))
        return std::nullopt;
    if (auto* ping = std::get_if<Ping>(&frame->body)) ping->revision.reset();
    if (auto* pong = std::get_if<Pong>(&frame->body)) {
        *pong = {pong->asker, pong->round, pong->sightings, pong->horizon, pong->ceiling, pong->dropped};
        for (Sighting& it : pong->sightings) it = {it.of, it.leased, it.silence, it.bye};
    }
    if (auto* bye = std::get_if<Bye>(&frame->body)) bye->timestamp.reset();
    if (auto* report = std::get_if<StatusReport>(&frame->body))
        *report = {report->number, report->claims, report->omitted};
    return message;
}

}  // namespace raa::sim
