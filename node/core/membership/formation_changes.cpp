// INTRODUCE also carries the list of members to those who are behind, and a new node's wish to be added.
#include <fmt/format.h>

#include "common/text/duration.hpp"
#include "common/text/text.hpp"
#include "node/core/membership/formation.hpp"
#include "node/core/membership/wording.hpp"

namespace raa {
namespace {

// Longer than the slowest pace at which an applicant repeats itself.
constexpr Duration application_lasts = std::chrono::seconds{5};

}  // namespace

void Formation::hear_of_list(const Introduce& theirs) {
    const MemberList& list = *theirs.list;
    const bool ours = theirs.settings == committed_->settings && list.founders == list_.founders &&
                      (list_.changed() ? list.lineage == list_.lineage : list.lineage != abandoned_);
    if (!ours) {
        return complain(theirs, fmt::format("refused {}: it belongs to another group, of {}",
                                            theirs.address.text(), listed(list.addresses())));
    }
    if (list_.find(theirs.address))
        heard_.insert_or_assign(theirs.address, Acquaintance{theirs, io_.now.steady});
    if (list.epoch > list_.epoch) later_list_ = list;
}

void Formation::adopt(const MemberList& list) {
    std::set<Address> told;  // also whoever has just been removed
    for (const MemberList& either : {list_, list}) {
        for (const Address& member : either.addresses()) told.insert(member);
    }
    told.erase(config_.address);
    // Another process may have the address of a new seat than the one that we last heard there.
    std::erase_if(heard_, [&](const auto& entry) {
        return !list_.find(entry.first) && !list.has_removed(entry.first);
    });
    list_ = list;
    std::erase_if(applicants_, [&](const auto& entry) { return list_.find(entry.first).has_value(); });
    for (const Address& member : told) introduce(member, !heard_.contains(member));
    introduce_at_ = std::min(introduce_at_, io_.now.steady + std::chrono::seconds{1});
    io_.info(fmt::format("the members are now {}", described(list_)));
    check_line();
}

void Formation::check_line() {
    if (!list_.changed() || list_.find(Role::joining) || list_.find(Role::leaving)) return;
    std::vector<Address> others = list_.addresses();
    const bool outdated =
        (!config_.join && config_.settings.size != others.size()) ||
        std::ranges::any_of(config_.peers, [&](const Address& peer) { return list_.has_removed(peer); });
    if (std::exchange(line_outdated_, outdated) || !outdated) return;
    std::erase(others, config_.address);
    std::string advice;
    for (const Address& other : others) advice += (advice.empty() ? "--join " : ",") + other.text();
    io_.info(
        fmt::format("its command line is out of date, and it follows the group's list; in place of its peers "
                    "and -n, give {}",
                    others.empty() ? "-n 1" : advice));
}

void Formation::hear_applicant(const Introduce& theirs) {
    if (!formed_) return;
    introduce(theirs.address, false, theirs.process);
    std::erase_if(applicants_, [&](const auto& entry) { return entry.second <= io_.now.steady; });
    if (list_.find(theirs.address) || !theirs.settings.same_but_for_size(config_.settings) ||
        config_.settings.ephemeral || applicants_.size() >= most_contacts)
        return;
    if (applicants_.insert_or_assign(theirs.address, io_.now.steady + application_lasts).second)
        io_.info(fmt::format("{0} waits to be added; to let it in, run: raa member add {0}",
                             theirs.address.text()));
}

std::vector<Address> Formation::applicants() const {
    std::vector<Address> waiting;
    for (const auto& [address, until] : applicants_) {
        if (io_.now.steady < until) waiting.push_back(address);
    }
    return waiting;
}

// Under --join. It calls every member, since the operator may add it at any of them.
void Formation::apply_to(const Introduce& theirs) {
    if (!theirs.formed) return;
    if (!theirs.settings.same_but_for_size(config_.settings)) {
        if (theirs.settings.lease >= shortest_lease && theirs.settings.lease <= longest_lease)
            io_.out.settings = theirs.settings;
        return;
    }
    const std::vector<Address> members = theirs.list ? theirs.list->addresses() : theirs.members;
    if (heard_.empty())
        io_.info(fmt::format("has found the group {}, which runs {} with a lease of {}",
                             quote(theirs.settings.group), name_of(theirs.settings.algorithm),
                             exactly(theirs.settings.lease)));
    if (std::ranges::count(members, config_.address) != 0) return join(theirs);
    if (theirs.settings.ephemeral) {
        io_.out.refused.emplace(ExitCode::settings, has_no_seat(config_.address, theirs));
        return;
    }
    if (heard_.size() < most_contacts &&
        heard_.insert_or_assign(theirs.address, Acquaintance{theirs, io_.now.steady}).second)
        hurry();
    for (const Address& member : members) {
        if (rumoured_.size() < most_contacts) rumoured_.insert_or_assign(member, io_.now.steady);
    }
}

// For a node that was to found a group, or to find the one that it founded. Its -n no longer matters.
void Formation::meet_changed_group(const Introduce& theirs) {
    const MemberList& list = *theirs.list;
    const std::string where = theirs.address.text();
    const Settings ours = config_.settings.with_size(theirs.settings.size);
    std::string obstacle;
    if (theirs.settings != ours) {
        obstacle = how_to_match(theirs.address, theirs.settings, ours);
    } else if (!list.find(config_.address) || (committed_ && committed_->members != list.founders)) {
        obstacle = fmt::format(
            "{} the group at {}, whose members are {}; {}",
            list.has_removed(config_.address) ? "this node was removed from" : "this node has no seat in",
            where, listed(list.addresses()), how_to_add(config_.address, theirs.address));
    }
    const bool leaves_a_group = config_.stored && config_.stored->agreement;
    if (list.lineage == abandoned_ || (new_group_ && (leaves_a_group || !obstacle.empty())))
        return complain(theirs, still_runs_the_old_group(theirs.address));
    if (!obstacle.empty()) {
        io_.out.refused.emplace(ExitCode::settings, obstacle);
        return;
    }
    new_group_ = false;
    join(theirs);
}

}  // namespace raa
