// Rule 0, which docs/design/forming.md gives in full: how a process comes to its group. It is restored from
// the state directory (stored_group.hpp), founds or finds one (founding.hpp), or applies to one
// (applying.hpp). From then on it has a Roster. This class only passes each input to the part whose turn it
// is.
#pragma once

#include "node/core/membership/founding.hpp"
#include "node/core/membership/roster.hpp"

namespace raa {

class Formation {
public:
    // Throws Failure{settings} if the stored state is another member's or another group's.
    Formation(Io& io, const NodeConfig& config, Storage& storage);

    void receive(const Introduce& theirs);
    void receive(const Frame& frame);  // only until the group has formed
    void step();
    [[nodiscard]] Instant next_step() const { return introductions_.due(); }

    [[nodiscard]] bool formed() const { return roster_.has_value(); }

    // Only once it has formed. Membership and Roster say what these mean.
    [[nodiscard]] const Membership& membership() const { return roster_.value().membership(); }
    [[nodiscard]] const Agreement& agreement() const { return membership().agreement; }
    [[nodiscard]] bool restored() const { return membership().restored; }
    [[nodiscard]] bool founded() const { return membership().founded; }
    [[nodiscard]] bool re_formed() const { return membership().re_formed; }
    [[nodiscard]] Duration old_lease() const { return roster_.value().old_lease(); }
    std::optional<MemberList> take_later_list() { return roster_.value().take_later_list(); }
    void adopt(const MemberList& list) { roster_.value().adopt(list); }
    void tell(const Address& laggard) { roster_.value().tell(laggard); }
    void ask(const Address& leader) { roster_.value().ask(leader); }

    [[nodiscard]] std::vector<Address> applicants() const;
    // By Member once formed; before that, the nodes known so far.
    [[nodiscard]] std::vector<MemberView> members() const;
    [[nodiscard]] std::string name_at(const Address& it) const { return introductions_.view_of(it).name; }
    [[nodiscard]] std::string progress() const;  // whom it is waiting for

private:
    void form(std::optional<Membership> membership);
    [[nodiscard]] Introduce introduction() const;

    Io& io_;
    const NodeConfig& config_;
    Storage& storage_;
    Introductions introductions_{io_, config_};
    std::optional<Founding> founding_;  // with neither of these two, the process is applying
    std::optional<Roster> roster_;
    std::string reported_progress_;
};

std::uint64_t digest(const Agreement& agreement);

}  // namespace raa
