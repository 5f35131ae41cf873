// Rules F2 to F7: a process with no group to return to founds one with others, or finds that it has formed.
#pragma once

#include "node/core/membership/introductions.hpp"
#include "node/core/membership/stored_group.hpp"

namespace raa {

class Founding {
public:
    Founding(Io& io, const NodeConfig& config, Introductions& introductions)
        : io_{io},
          config_{config},
          introductions_{introductions},
          legacy_{config.stored ? legacy_of(*config.stored) : Legacy{}},
          left_{config.stored ? config.stored->agreement : std::nullopt} {}

    // Each returns the group once it has formed.
    std::optional<Membership> receive(const Introduce& theirs);
    std::optional<Membership> consider();

    [[nodiscard]] Introduce introduction() const;
    [[nodiscard]] bool crowded() const;  // it hears more nodes than the group has seats
    [[nodiscard]] std::string progress() const;

private:
    void meet_founder(const Introduce& theirs);
    std::optional<Membership> meet_member(const Introduce& theirs);
    [[nodiscard]] std::string obstacle_to_joining(const Introduce& member) const;
    [[nodiscard]] bool is_asked_for(const MemberList& list) const;
    [[nodiscard]] bool all_say(const Agreement& agreement, bool committed) const;
    void commit(const Agreement& agreement, bool as_founder);
    [[nodiscard]] Membership membership(const Agreement& agreement, MemberList list) const;

    Io& io_;
    const NodeConfig& config_;
    Introductions& introductions_;
    Legacy legacy_;
    std::optional<Agreement> left_;  // the stored group, which --new-group leaves
    std::optional<Agreement> committed_;
    bool founder_ = false;  // it committed before it heard that the group had formed
};

}  // namespace raa
