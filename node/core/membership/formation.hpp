// Rule 0: N nodes find each other and commit to one agreement; a restarted one learns it again.
// formation_changes.cpp has what INTRODUCE does for changes of members.
#pragma once

#include <map>
#include <set>
#include <utility>

#include "node/core/base/config.hpp"
#include "node/core/base/io.hpp"
#include "node/core/base/storage.hpp"

namespace raa {

class Formation {
public:
    static constexpr std::size_t most_contacts = 2 * limits::members;

    // Throws Failure{settings} if the stored state is another member's or another group's.
    Formation(Io& io, const NodeConfig& config, Storage& storage);

    void receive(const Introduce& theirs);
    // Before the group has formed here: a frame shows that it has formed at its sender.
    void receive(const Frame& frame);
    void step();
    [[nodiscard]] Instant next_step() const { return introduce_at_; }

    [[nodiscard]] bool formed() const { return formed_; }
    [[nodiscard]] const Agreement& agreement() const { return *committed_; }  // of the founders
    [[nodiscard]] const MemberList& list() const { return list_; }
    [[nodiscard]] bool restored() const { return restored_; }  // from the state directory
    [[nodiscard]] bool founded() const { return founded_; }    // this process helped to form the group
    // This process came to the group by --new-group, and not as a restarted member.
    [[nodiscard]] bool re_formed() const { return new_group_; }

    // What the group before this one left behind: how long its leases may still run, and its token ceiling.
    [[nodiscard]] Duration old_lease() const;
    [[nodiscard]] Token ceiling() const { return ceiling_; }

    [[nodiscard]] std::optional<std::uint64_t> abandoned() const { return abandoned_; }

    // Rule 20. Others tell of later lists, which are adopted here once they are stored.
    std::optional<MemberList> take_later_list() { return std::exchange(later_list_, std::nullopt); }
    void adopt(const MemberList& list);
    void tell(const Address& laggard) { introduce(laggard, false); }
    void ask(const Address& leader) { introduce(leader, true); }
    [[nodiscard]] std::vector<Address> applicants() const;

    // By Member once formed; before that, the nodes known so far.
    [[nodiscard]] std::vector<MemberView> members() const;
    [[nodiscard]] std::string name_at(const Address& address) const;
    [[nodiscard]] std::string progress() const;  // whom it is waiting for

private:
    struct Acquaintance {
        Introduce said;
        Instant heard;
    };

    void restore(const StoredState& stored);
    [[nodiscard]] bool is_new_group_of(const StoredState& stored) const;
    [[nodiscard]] bool lists_exactly(const std::vector<Address>& members) const;
    void answer_as_member(const Introduce& theirs);
    void meet(const Introduce& theirs);
    void meet_formed_group(const Introduce& theirs);
    void meet_changed_group(const Introduce& theirs);
    void hear_of_list(const Introduce& theirs);
    void hear_applicant(const Introduce& theirs);
    void apply_to(const Introduce& theirs);
    void join(const Introduce& theirs);
    void check_line();
    bool may_change_to(const Agreement& offer);
    void consider();
    void form();
    void introduce(const Address& to, bool wants_answer, std::optional<std::uint64_t> answers = {});
    void hurry();
    void complain(const Introduce& about, const std::string& text);
    [[nodiscard]] bool all_say(const std::vector<Address>& list, bool for_good) const;
    [[nodiscard]] std::vector<Address> candidates() const;
    [[nodiscard]] std::set<Address> contacts() const;
    [[nodiscard]] bool answers_to(const Address& address) const;

    Io& io_;
    const NodeConfig& config_;
    Storage& storage_;
    bool new_group_;  // the option is given, and has yet to take effect or did so in this process
    std::map<Address, Acquaintance> heard_;
    std::map<Address, Instant> rumoured_;  // addresses that others have mentioned lately
    std::vector<Address> aliases_;
    std::optional<Agreement> committed_;
    bool awaits_all_ = false;  // that one member has formed does not show that all have committed
    bool formed_ = false;
    Instant formed_at_;
    Duration old_lease_{};
    Token ceiling_{};

    MemberList list_;  // once formed
    bool restored_ = false;
    bool founded_ = false;
    std::optional<MemberList> later_list_;
    std::optional<std::uint64_t> abandoned_;
    std::map<Address, Instant> applicants_;  // until when each counts as waiting
    bool line_outdated_ = false;

    Instant introduce_at_;
    std::string told_;                       // the progress last reported
    std::set<std::uint64_t> complained_of_;  // processes, so that each conflict is reported once
};

std::uint64_t digest(const Agreement& agreement);

}  // namespace raa
