// A service is one feature of a node beside the lock itself. docs/design/architecture.md says how to add one.
#pragma once

#include "node/core/calls/open_calls.hpp"
#include "node/core/locks/readiness.hpp"
#include "node/core/membership/surveys.hpp"

namespace raa {

class Service;

// What one member alone keeps for a service, in words for the operator who removes that member.
struct Belongings {
    std::string kind;         // a plural noun
    std::string description;  // completes "it alone has ..."
};

// What every service is built on.
struct Core {
    const NodeConfig& config;
    Io& io;
    Storage& storage;
    LamportClock& clock;
    Journal& journal;
    Formation& formation;
    Group& group;
    SessionTable& sessions;
    Locks& locks;
    const ReadinessTracker& readiness;
    Surveys& surveys;
    Registers& registers;
    std::vector<Service*> services;  // all of them, in the order of the list
};

// A service overrides the news that it cares for, here and in Group::Listener. It takes its calls and
// messages by declaring any of these, and the build fails unless exactly one service takes each kind:
//
//     void on_call(OpenCall call, const call::Kind& asked);     a client's call that has passed the gate
//     void on_question(Questioner from, const Kind& query);     the question of a member's survey
//     void on_mail(Member from, const Kind& mail);              a frame, which may be lost, repeated or late
//     void on_message(Incarnation from, const Kind& message);   from a link, once and in order
class Service : public Group::Listener {
public:
    explicit Service(Core& core) : core_{core} {
        core.services.push_back(this);
        core.group.add_listener(*this);
    }
    Service(const Service&) = delete;
    Service& operator=(const Service&) = delete;

    virtual void before_frame(const Frame& /*frame*/) {}  // the node is about to handle it

    // A change of members (docs/design/changing-members.md) begins with members_changed. Then:
    // Every peer has adopted the list too, and what their services sent on links in members_changed has
    // arrived.
    virtual void peers_adopted() {}
    // Rule 23: whether the service has all that it needs from earlier lists. The node then stores its state.
    [[nodiscard]] virtual bool has_carried_over() const { return true; }
    // Rule 27: this member is leaving, and its holds have ended. It is called after every input from then on.
    virtual void hand_over_to_heir() {}
    // Asked on any member: whether the heir has stored what the leaving member keeps for this service.
    [[nodiscard]] virtual bool has_handed_over() const { return true; }
    // Asked on any member: what would be lost if `member` were removed without handing over.
    virtual void add_kept_only_by(Member /*member*/, std::vector<Belongings>& /*all*/) const {}

    // News of this node's locks. Locks::Listener says what each means.
    virtual void requested(const ClientRequest& /*request*/) {}
    virtual void holders_changed(const ClientRequest& /*request*/) {}

    // This member's copy of the register of a lock or a job has a new value.
    virtual void register_changed(RegisterKind /*kind*/, const std::string& /*name*/) {}

    // Runs after every input, and again for as long as any part of the node returns true for having acted.
    virtual bool react() { return false; }
    // Runs once after a batch of inputs, and at next_step().
    virtual void step() {}
    [[nodiscard]] virtual Instant next_step() const { return never; }

    // Its share of what the node tells or stores as a whole.
    virtual void add_to_state(StoredState& /*state*/) const {}
    virtual void add_to_checkpoint(LocalState& /*checkpoint*/) const {}
    virtual void add_to_status(call::Status& /*status*/) const {}
    virtual void add_to_snapshot(Snapshot& /*snapshot*/) const {}

protected:
    Core& core_;
    // Short names for what nearly every service uses.
    const NodeConfig& config_ = core_.config;
    Io& io_ = core_.io;
    Group& group_ = core_.group;
    Locks& locks_ = core_.locks;
    Surveys& surveys_ = core_.surveys;
    Registers& registers_ = core_.registers;
};

}  // namespace raa
