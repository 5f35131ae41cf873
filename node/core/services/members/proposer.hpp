// Lamport, "Paxos Made Simple" (2001), section 2.2: the proposer, for one decree in each epoch (rule 25).
#pragma once

#include "node/core/membership/group.hpp"

namespace raa {

class Proposer {
public:
    Proposer(const Io& io, Group& group, Timing timing) : io_{io}, group_{group}, timing_{timing} {}

    // Begins an attempt, unless one is under way or it is too soon after one that failed.
    void propose(const MemberList& list);
    // The next change does not inherit this one's pause, which on slow disks can be minutes.
    void abandon() {
        attempt_.reset();
        not_before_ = {};
    }
    // Returns the list, once it is chosen. It may be another proposer's.
    std::optional<MemberList> receive(Incarnation from, const PaxosMessage& message);

    [[nodiscard]] Instant next_try() const {
        return attempt_ ? attempt_->began + attempt_->span : not_before_;
    }
    [[nodiscard]] std::vector<Member> forgetful() const;  // who has promised, but may not count (rule 26)

private:
    enum class Phase : std::uint8_t { preparing, confirming, accepting };
    struct Attempt {
        Proposal proposal;
        Instant began;
        Duration span;  // how long it may take before it is given up
        Phase phase{};
        std::optional<Ballot> found;  // the highest ballot of any vote that a PROMISE has reported
        std::map<Member, Incarnation> promised;
        MemberSet remembering;          // those who promised and are not forgetful
        std::set<Incarnation> awaited;  // those who promised, and have yet to answer in this phase
    };

    void on_promise(Incarnation from, const PaxosMessage& promise);
    void confirm();
    void ask_those_who_promised(Phase phase, const PaxosMessage& message);
    void on_reject(const Ballot& higher);

    const Io& io_;
    Group& group_;
    Timing timing_;
    std::optional<Attempt> attempt_;
    std::uint64_t highest_{};  // the highest number of any ballot that we have seen
    Instant not_before_{};
};

}  // namespace raa
