// Eventcounts. The asker takes each call to the member that owns its name, and the owner counts.
#pragma once

#include "node/core/services/eventcount/asker.hpp"
#include "node/core/services/eventcount/owner.hpp"

namespace raa {

class EventcountService final : public Service {
public:
    using Service::Service;

    void on_call(OpenCall call, const call::Count& asked) { asker_.ask(call, asked); }
    void on_message(Incarnation from, const CountMessage& message) {
        is_answer(message.verb) ? asker_.receive(message) : owner_.receive(from, message);
    }

    void started(bool first) override {
        if (!first) return;
        ownership_.load();
        owner_.load();
    }
    void joined() override { asker_.view_grew(); }
    void expired() override {
        asker_.expired();
        owner_.expired();
    }
    void peer_joined(Incarnation peer, const PeerHello& hello) override {
        ownership_.learn(peer.member, hello);
        owner_.peer_joined(peer);
        asker_.view_grew();
    }
    void peer_left(Incarnation peer) override { owner_.peer_left(peer); }
    void members_changed() override {
        ownership_.members_changed();
        owner_.members_changed();
        asker_.view_grew();
    }
    bool settle() override { return owner_.settle(); }

    void add_to_hello(PeerHello& hello) const override { hello.ownership = ownership_.all(); }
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

    OwnershipTable& ownership() { return ownership_; }
    EventcountOwner& owner() { return owner_; }

private:
    OwnershipTable ownership_{group_, core_.storage};
    EventcountOwner owner_{group_, core_.storage, core_.journal, ownership_};
    EventcountAsker asker_{core_, ownership_};
};

}  // namespace raa
