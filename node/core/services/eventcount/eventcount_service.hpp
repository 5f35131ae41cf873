// Eventcounts. The asker takes each call to the member that owns its name, and the owner counts.
#pragma once

#include <fmt/format.h>

#include "common/text/text.hpp"
#include "node/core/services/eventcount/asker.hpp"
#include "node/core/services/eventcount/handover.hpp"

namespace raa {

class EventcountService final : public Service {
public:
    using Service::Service;

    void on_call(OpenCall call, const call::Count& asked) { asker_.ask(call, asked); }
    void on_message(Incarnation from, const CountMessage& message) {
        is_answer(message.verb) ? asker_.receive(from, message) : owner_.receive(from, message);
    }
    void on_message(Incarnation from, const HandoverMessage& message) { handover_.receive(from, message); }

    void started(bool first) override {
        if (first) {
            ownership_.load();
            owner_.load();
        }
        handover_.begin();
    }
    void joined() override { asker_.view_grew(); }
    void expired() override {
        asker_.expired();
        owner_.expired();
    }
    void peer_added(Incarnation peer) override { handover_.peer_added(peer); }
    void peer_joined(Incarnation peer, const PeerHello& hello) override {
        ownership_.learn(peer.member, hello);
        owner_.peer_joined(peer);
        asker_.view_grew();
    }
    void peer_left(Incarnation peer) override { owner_.peer_left(peer); }
    bool react() override { return owner_.serve_calls(); }

    void members_changed() override {
        handover_.begin();
        ownership_.members_changed();
        owner_.members_changed();
        asker_.view_grew();
    }
    void peers_adopted() override { owner_.pause(false); }
    void hand_over_to_heir() override { handover_.bequeath(); }
    [[nodiscard]] bool has_handed_over() const override { return handover_.inherited(); }
    void add_kept_only_by(Member member, std::vector<Belongings>& all) const override {
        const std::vector<std::string> names = ownership_.names_of(member);
        if (names.empty()) return;
        const std::string more = names.size() > 1 ? fmt::format(" and {} more", names.size() - 1) : "";
        all.push_back(
            {"eventcounts", fmt::format("the value of the eventcount {}{}", quote(names.front()), more)});
    }

    void add_to_hello(Incarnation /*peer*/, PeerHello& hello) const override {
        ownership_.add_to_hello(hello);
    }
    void add_to_state(StoredState& state) const override { owner_.store(state); }
    void add_to_checkpoint(LocalState& state) const override { state.eventcounts = owner_.values(); }
    void add_to_status(call::Status& status) const override {
        status.eventcounts = owner_.values();
        status.remembered += owner_.waiters();
    }
    void add_to_snapshot(Snapshot& snapshot) const override {
        std::ranges::copy(asker_.open_events(), std::back_inserter(snapshot.open));
        snapshot.eventcounts = owner_.values();
    }

private:
    OwnershipTable ownership_{group_, core_.storage};
    EventcountOwner owner_{group_, core_.storage, core_.journal, ownership_};
    EventcountHandover handover_{group_, core_.storage, ownership_, owner_};
    EventcountAsker asker_{core_, ownership_};
};

}  // namespace raa
