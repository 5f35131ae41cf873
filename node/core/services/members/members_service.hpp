// Changes of members, rules 20 to 27 of docs/design/changing-members.md. This wires their parts together, and
// ends a node that has been removed.
#pragma once

#include "node/core/services/members/commands.hpp"

namespace raa {

class MembersService final : public Service {
public:
    struct Removal {
        std::string text;
        bool stored{};                   // the state file says that this member was removed
        std::optional<Failure> failure;  // none if it was drained, as the operator asked
    };

    using Service::Service;

    void on_call(OpenCall call, const call::Change& asked) { commands_.ask(call, asked); }
    void on_message(Incarnation from, const ChangeMessage& message);
    void on_message(Incarnation from, const PaxosMessage& message);

    void started(bool /*first*/) override { begin(); }
    void members_changed() override { begin(); }
    void peer_added(Incarnation peer) override;
    void peer_left(Incarnation peer) override;
    bool react() override;
    void step() override { commands_.step(); }
    [[nodiscard]] Instant next_step() const override { return commands_.next_step(); }

    [[nodiscard]] bool admit(const Frame& frame);  // false if it must not be handled, or not yet
    // If the next list is stored, adopts it, and returns the frames that came too early.
    std::optional<std::vector<Frame>> adopt_next();
    [[nodiscard]] const std::optional<Removal>& removal() const { return removal_; }

private:
    void begin();  // for each incarnation, and each list
    [[nodiscard]] bool may_follow(const Proposal& proposal) const;
    void removed_by(const MemberList& list);

    Formation& formation_ = core_.formation;
    Storage& storage_ = core_.storage;
    Adoption adoption_{formation_, group_, storage_};
    Settling settling_{core_};
    Acceptor acceptor_{group_, storage_};
    Proposer proposer_{io_, group_, Timing{config_.settings.lease}};
    Departure departure_{core_};
    ChangeCommands commands_{core_, {adoption_, settling_, acceptor_, departure_, proposer_}};
    std::optional<Removal> removal_;
};

}  // namespace raa
