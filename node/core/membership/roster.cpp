#include "node/core/membership/roster.hpp"

#include <fmt/format.h>

#include "common/invariant.hpp"
#include "node/core/membership/wording.hpp"

namespace raa {
namespace {

constexpr Duration between_questions = std::chrono::seconds{1};
// Longer than the slowest pace at which an applicant repeats itself.
constexpr Duration application_lasts = std::chrono::seconds{5};

}  // namespace

Roster::Roster(Io& io, const NodeConfig& config, Storage& storage, Introductions& introductions,
               Membership membership)
    : io_{io},
      config_{config},
      storage_{storage},
      introductions_{introductions},
      membership_{std::move(membership)},
      old_lease_ends_{io.now.steady + membership_.legacy.old_lease} {
    const MemberList& list = membership_.list;
    RAA_INVARIANT(list.find(config.address), "this node forms with {}, and has no seat", described(list));
    store(storage, config, membership_);
    introductions.forget_all_but([&](const Address& it) { return list.find(it).has_value(); });
    const std::vector<Address> members = list.addresses();
    io.info(fmt::format("the group is complete: {}", listed(members)));
    check_command_line();
    greet({members.begin(), members.end()});
}

// Nothing that anybody says changes the agreement. Our answer lets the sender join, or give up.
void Roster::receive(const Introduce& theirs) {
    if (theirs.wants_answer) {
        Introduce ours = introduction();
        ours.answers = theirs.process;
        introductions_.tell(theirs.address, std::move(ours));
    }
    if (theirs.standing == Standing::applying) return hear_applicant(theirs);

    if (const std::string why = misfit(theirs); !why.empty())
        return introductions_.complain(theirs, fmt::format("refused {}: {}", theirs.address.text(), why));
    const MemberList& list = membership_.list;
    if (!list.changed() && !theirs.has_changed_list() && theirs.legacy.abandoned)
        abandon(*theirs.legacy.abandoned);
    if (list.find(theirs.address)) introductions_.remember(theirs);
    if (theirs.list && theirs.list->epoch > list.epoch) later_list_ = theirs.list;
}

// Rule F6. We may have missed every change of the old group, and so be running with its first list. If we
// voted for its first change, the next proposer would find that vote, and choose a list of the old group.
void Roster::abandon(std::uint64_t lineage) {
    if (membership_.legacy.abandoned) return;
    StoredState& state = storage_.edit();
    state.abandoned = membership_.legacy.abandoned = lineage;
    if (state.promise && state.promise->vote && state.promise->vote->list.lineage == lineage)
        state.promise->vote.reset();
}

// Why the sender is not of this group; empty if it is.
std::string Roster::misfit(const Introduce& theirs) const {
    const Agreement& agreement = membership_.agreement;
    const MemberList& list = membership_.list;
    if (theirs.has_changed_list()) {
        const std::uint64_t lineage = theirs.list->lineage;
        if (theirs.agreement == agreement &&
            (list.changed() ? lineage == list.lineage : lineage != membership_.legacy.abandoned))
            return {};
        return "it belongs to another group, of " + listed(theirs.list->addresses());
    }
    const Settings& settings = theirs.agreement.settings;
    const Settings ours = list.changed() ? agreement.settings.with_size(settings.size) : agreement.settings;
    if (settings != ours) {
        return fmt::format("it has {}, and this group has {}", differing_options(settings, ours),
                           differing_options(ours, settings));
    }
    if (list.has_removed(theirs.address)) return "it was removed from this group";
    if (!list.find(theirs.address))
        return fmt::format("this group already has its {} members", list.addresses().size());
    if (theirs.committed() && theirs.agreement.members != agreement.members)
        return "it belongs to a group of " + listed(theirs.agreement.members);
    return {};
}

void Roster::hear_applicant(const Introduce& theirs) {
    std::erase_if(applicants_, [&](const auto& entry) { return entry.second <= io_.now.steady; });
    if (membership_.list.find(theirs.address) || config_.settings.ephemeral ||
        !theirs.agreement.settings.same_but_for_size(config_.settings) ||
        applicants_.size() >= Introductions::most_contacts)
        return;
    if (applicants_.insert_or_assign(theirs.address, io_.now.steady + application_lasts).second) {
        io_.info(fmt::format("{0} waits to be added; to let it in, run: raa member add {0}",
                             theirs.address.text()));
    }
}

std::vector<Address> Roster::applicants() const {
    std::vector<Address> waiting;
    for (const auto& [address, until] : applicants_) {
        if (io_.now.steady < until) waiting.push_back(address);
    }
    return waiting;
}

// Asks the members whose names and versions it lacks, and notes on disk when the old lease is over.
void Roster::step() {
    const bool waiting = old_lease() > Duration::zero();
    if (!waiting && storage_.draft().old_lease > Duration::zero()) storage_.edit().old_lease = {};
    Instant next = waiting ? old_lease_ends_ : never;
    for (const Address& member : membership_.list.addresses()) {
        if (member == config_.address || introductions_.said_by(member) != nullptr) continue;
        ask(member);
        next = io_.now.steady + introductions_.paced(between_questions);
    }
    introductions_.postpone(next);
}

void Roster::adopt(const MemberList& list) {
    const MemberList before = std::exchange(membership_.list, list);
    RAA_INVARIANT(list.epoch > before.epoch, "the list of epoch {} is adopted after that of epoch {}",
                  raw(list.epoch), raw(before.epoch));
    // What we heard earlier from the address of a new seat may have come from another process.
    introductions_.forget_all_but([&](const Address& it) { return before.find(it) || list.has_removed(it); });
    std::erase_if(applicants_, [&](const auto& entry) { return list.find(entry.first).has_value(); });
    std::set<Address> told;  // also whoever has just been removed
    for (const MemberList* either : {&before, &list}) {
        for (const Address& member : either->addresses()) told.insert(member);
    }
    greet(told);
    io_.info(fmt::format("the members are now {}", described(list)));
    check_command_line();
}

void Roster::greet(const std::set<Address>& addresses) {
    for (const Address& address : addresses) {
        if (address != config_.address)
            introductions_.said_by(address) != nullptr ? tell(address) : ask(address);
    }
    introductions_.postpone(io_.now.steady + between_questions);
}

void Roster::check_command_line() {
    const MemberList& list = membership_.list;
    if (!list.changed() || list.find(Role::joining) || list.find(Role::leaving)) return;
    std::vector<Address> others = list.addresses();
    const bool outdated =
        (!config_.join && config_.settings.size != others.size()) ||
        std::ranges::any_of(config_.peers, [&](const Address& peer) { return list.has_removed(peer); });
    if (std::exchange(command_line_outdated_, outdated) || !outdated) return;
    std::erase(others, config_.address);
    std::string advice;
    for (const Address& other : others) advice += (advice.empty() ? "--join " : ",") + other.text();
    io_.info(
        fmt::format("its command line is out of date, and it follows the group's list; in place of its peers "
                    "and -n, give {}",
                    others.empty() ? "-n 1" : advice));
}

Duration Roster::old_lease() const {
    return std::max(Duration::zero(), old_lease_ends_ - io_.now.steady);
}

Introduce Roster::introduction() const {
    Introduce ours{Standing::formed, membership_.agreement, membership_.list, membership_.legacy};
    ours.legacy.old_lease = old_lease();
    return ours;
}

}  // namespace raa
