// Changes of members, rules 20 to 27 of docs/changing-members.md. This wires their parts together, and ends a
// node that has been removed.
#pragma once

#include "node/core/services/members/commands.hpp"

namespace raa {

class Changes {
public:
    struct Removal {
        std::string text;
        bool stored{};
        std::optional<Failure> failure;  // none if it was drained, as the operator asked
    };

    Changes(Io& io, const NodeConfig& config, Formation& formation, Group& group, Storage& storage,
            Locks& locks, OwnershipTable& ownership, EventcountOwner& owner, const RecordReplica& records,
            std::function<std::string()> why_not_ready);

    [[nodiscard]] bool admit(const Frame& frame);  // false if it must not be handled, or not yet
    void receive(Incarnation from, const ChangeMessage& message);
    void receive(Incarnation from, const PaxosMessage& message);
    void started();
    void peer_added(Incarnation peer);
    void peer_left(Incarnation peer);

    bool settle();  // false if there was nothing to do
    // If the next list is stored, adopts it, and returns the frames that came too early.
    std::optional<std::vector<Frame>> adopt_next();
    [[nodiscard]] Instant next_step() const { return commands_.next_step(); }

    ChangeCommands& commands() { return commands_; }
    [[nodiscard]] const std::optional<Removal>& removal() const { return removal_; }

private:
    [[nodiscard]] bool may_follow(const Proposal& proposal) const;
    void removed_by(const MemberList& list);

    Io& io_;
    Formation& formation_;
    Group& group_;
    Storage& storage_;
    Adoption adoption_;
    Settling settling_;
    Acceptor acceptor_;
    Proposer proposer_;
    Departure departure_;
    ChangeCommands commands_;
    std::optional<Removal> removal_;
};

}  // namespace raa
