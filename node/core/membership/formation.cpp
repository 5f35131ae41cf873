#include "node/core/membership/formation.hpp"

#include <fmt/format.h>

#include "common/protocol/timing.hpp"
#include "common/text/text.hpp"
#include "node/core/base/members.hpp"
#include "node/core/membership/wording.hpp"

namespace raa {
namespace {

using namespace std::chrono_literals;

constexpr Duration interval = 250ms;
constexpr Duration after_news = 20ms;  // gathers the news of a large group into one introduction
constexpr Duration forget_after = 2s;

// Everybody introduces itself to everybody, so a large group on few cores must go slower.
Duration paced(Duration span, const Settings& settings) {
    return span * (1 + settings.size / 8);
}

bool contains(const std::vector<Address>& addresses, const Address& address) {
    return std::ranges::find(addresses, address) != addresses.end();
}

std::vector<Address> sorted(const std::vector<Address>& addresses) {
    const std::set<Address> distinct{addresses.begin(), addresses.end()};
    return {distinct.begin(), distinct.end()};
}

}  // namespace

std::uint64_t digest(const Agreement& agreement) {
    const Settings& settings = agreement.settings;
    std::string text = fmt::format("{} {}", name_of(settings.algorithm), settings.lease.count());
    if (settings.ephemeral) text += " ephemeral";
    for (const Address& member : agreement.members) text += ' ' + member.text();
    return digest(text + '\n' + settings.group);
}

Formation::Formation(Io& io, const NodeConfig& config, Storage& storage)
    : io_{io},
      config_{config},
      storage_{storage},
      new_group_{config.new_group},
      introduce_at_{io.now.steady} {
    if (config.stored) restore(*config.stored);
    if (!formed_ && !config.join) consider();
}

void Formation::restore(const StoredState& stored) {
    ceiling_ = stored.ceiling;
    old_lease_ = stored.old_lease;
    abandoned_ = stored.abandoned;
    if (!stored.agreement) return;
    const Agreement& old = *stored.agreement;
    const MemberList list = stored.list.value_or(MemberList::of(old));
    if (stored.removed && !new_group_) throw was_removed();
    if (new_group_ && !stored.removed && is_new_group_of(stored)) new_group_ = false;
    if (new_group_) {
        old_lease_ = std::max(old_lease_, with_margin(old.settings.lease));
        if (list.changed()) abandoned_ = list.lineage;
        return;
    }
    if (stored.address != config_.address || !list.find(config_.address)) {
        throw Failure{
            ExitCode::settings,
            fmt::format("the state directory belongs to {}, and this node is {}; give each node its own, "
                        "or re-form the group with --new-group",
                        stored.address.text(), config_.address.text())};
    }
    const Settings ours =
        list.changed() || config_.join ? config_.settings.with_size(old.settings.size) : config_.settings;
    if (old.settings != ours) {
        throw Failure{
            ExitCode::settings,
            fmt::format("the state directory is of a group with {}, and this node has {}; use the "
                        "group's, or stop all members and start them with --new-group",
                        differing_options(old.settings, ours), differing_options(ours, old.settings))};
    }
    // It would grant by itself, beside the group that it seems to have joined.
    if (config_.join && !list.changed() && old.members.size() == 1 && !lists_exactly(old.members)) {
        throw Failure{
            ExitCode::settings,
            "the state directory is of a group of one, this node; to join another group, empty it first"};
    }
    committed_ = old;
    list_ = list;
    restored_ = true;
    form();
    for (const Address& peer : config_.peers) {
        if (list.changed() || contains(old.members, peer)) continue;
        io_.info(
            fmt::format("the members come from the state directory, and none is called {}; to change them, "
                        "use `raa member`, or stop all and start them with --new-group",
                        peer.text()));
    }
}

// --new-group may have been left in the options. If they ask for the stored group, the node restarts exactly
// as it would without: it joins no other agreement, and its witness vouches for nothing until a lease has
// passed. That depends only on the options and the disk, so no earlier process with both can have committed
// elsewhere.
bool Formation::is_new_group_of(const StoredState& stored) const {
    const Agreement& old = *stored.agreement;
    if (stored.list) {
        return stored.address == config_.address && old.settings.same_but_for_size(config_.settings) &&
               (lists_exactly(stored.list->addresses()) || stored.new_group_peers == sorted(config_.peers));
    }
    if (stored.address != config_.address || !contains(old.members, config_.address) ||
        old.settings != config_.settings)
        return false;
    if (!stored.new_group_peers) return lists_exactly(old.members);
    // The option has been there since that group formed, so a list that names nobody new asks for nothing
    // new.
    return std::ranges::all_of(config_.peers, [&](const Address& peer) {
        return contains(old.members, peer) || contains(*stored.new_group_peers, peer);
    });
}

bool Formation::lists_exactly(const std::vector<Address>& members) const {
    std::vector<Address> list = config_.peers;
    list.push_back(config_.address);
    return sorted(list) == members;
}

void Formation::receive(const Introduce& theirs) {
    if (theirs.members.size() > most_contacts || theirs.aliases.size() > limits::members) return;
    if (theirs.list && !(theirs.formed && theirs.list->well_formed())) return;
    const Agreement theirs_is{theirs.settings, theirs.list ? theirs.list->founders : theirs.members};
    if ((theirs.committed || theirs.formed) && !theirs.applies && !theirs_is.well_formed()) return;
    if (theirs.dialled != config_.address && !contains(aliases_, theirs.dialled) &&
        aliases_.size() < limits::members) {
        aliases_.push_back(theirs.dialled);
    }
    if (theirs.address == config_.address) {
        if (theirs.process == config_.seed || theirs.dialled == config_.address) return;
        return complain(theirs,
                        fmt::format("another node also calls itself {}; give each its own --advertise",
                                    config_.address.text()));
    }
    if (theirs.applies) return hear_applicant(theirs);
    if (formed_) return answer_as_member(theirs);
    // What was queued for an earlier process at our address may tell of a list that is long gone.
    if (theirs.formed && !committed_ && theirs.answers != config_.seed)
        return introduce(theirs.address, true);
    if (config_.join) return apply_to(theirs);
    theirs.list ? meet_changed_group(theirs) : meet(theirs);
}

void Formation::receive(const Frame& frame) {
    if (committed_ && !awaits_all_ && frame.lineage == digest(*committed_)) return form();
    const Ping* ping = std::get_if<Ping>(&frame.body);
    if (ping != nullptr && rumoured_.size() < most_contacts &&
        rumoured_.insert_or_assign(ping->address, io_.now.steady).second) {
        hurry();
    }
}

// Once formed, nothing that anybody says changes the agreement. The answer lets a newcomer join, or give up.
void Formation::answer_as_member(const Introduce& theirs) {
    if (theirs.wants_answer) introduce(theirs.address, false, theirs.process);
    if (theirs.list) return hear_of_list(theirs);
    // We missed the first change of the group that --new-group has replaced, and so never left its epoch 0.
    if (!list_.changed() && !abandoned_ && theirs.abandoned)
        storage_.edit().abandoned = abandoned_ = theirs.abandoned;
    const std::string who = theirs.address.text();
    const Settings ours =
        list_.changed() ? committed_->settings.with_size(theirs.settings.size) : committed_->settings;
    if (theirs.settings != ours) {
        complain(theirs, fmt::format("refused {}: it has {}, and this group has {}", who,
                                     differing_options(theirs.settings, ours),
                                     differing_options(ours, theirs.settings)));
    } else if (!list_.find(theirs.address)) {
        complain(theirs, list_.has_removed(theirs.address)
                             ? fmt::format("refused {}: it was removed from this group", who)
                             : fmt::format("refused {}: this group already has its {} members", who,
                                           list_.addresses().size()));
    } else if (theirs.committed && theirs.members != committed_->members) {
        complain(theirs, fmt::format("refused {}: it belongs to a group of {}", who, listed(theirs.members)));
    } else {
        heard_.insert_or_assign(theirs.address, Acquaintance{theirs, io_.now.steady});
    }
}

void Formation::meet(const Introduce& theirs) {
    const bool stranger = !heard_.contains(theirs.address);
    if (stranger && heard_.size() >= most_contacts) return;
    heard_.insert_or_assign(theirs.address, Acquaintance{theirs, io_.now.steady});
    if (stranger) hurry();
    if (!abandoned_) abandoned_ = theirs.abandoned;
    if (theirs.formed) return meet_formed_group(theirs);

    if (theirs.settings != config_.settings) {
        return complain(
            theirs, fmt::format("{} has {}, and this node has {}; start both with the same",
                                theirs.address.text(), differing_options(theirs.settings, config_.settings),
                                differing_options(config_.settings, theirs.settings)));
    }
    old_lease_ = std::max(old_lease_, theirs.old_lease);
    ceiling_ = std::max(ceiling_, theirs.ceiling);
    for (const Address& other : theirs.members) {
        if (rumoured_.size() < most_contacts && rumoured_.insert_or_assign(other, io_.now.steady).second)
            hurry();
    }
    if (theirs.committed && !committed_ && contains(theirs.members, config_.address)) {
        awaits_all_ = new_group_ && candidates() != theirs.members;  // as in may_change_to
        committed_ = {theirs.settings, theirs.members};
        founded_ = true;
        hurry();
    }
    const auto conflict = [&](const Address& who, const std::vector<Address>& members, const Address& other) {
        complain(theirs,
                 fmt::format("{} has committed to the members {}, and {} cannot agree; stop them all, "
                             "and start only the {} that belong",
                             who.text(), listed(members), other.text(), config_.settings.size));
    };
    if (theirs.committed && (!committed_ || theirs.members != committed_->members)) {
        conflict(theirs.address, theirs.members, config_.address);
    } else if (committed_ && !contains(committed_->members, theirs.address)) {
        conflict(config_.address, committed_->members, theirs.address);
    }
    consider();
}

void Formation::meet_formed_group(const Introduce& theirs) {
    const Agreement offer{theirs.settings, theirs.members};
    std::string obstacle;
    if (offer.settings != config_.settings) {
        obstacle = how_to_match(theirs.address, offer.settings, config_.settings);
    } else if (!contains(offer.members, config_.address) || (committed_ && *committed_ != offer)) {
        obstacle = has_no_seat(config_.address, theirs);
    }

    // We have committed to it under --new-group, and its members that had not left it have formed already.
    if (awaits_all_ && committed_ == offer) return consider();
    if (new_group_ && committed_ != offer) {
        const auto is_member = [&](const Address& peer) { return contains(offer.members, peer); };
        if (!obstacle.empty() || !std::ranges::all_of(config_.peers, is_member)) {
            return complain(theirs, still_runs_the_old_group(theirs.address));
        }
        if (!may_change_to(offer)) return;
    }
    if (!obstacle.empty()) {
        io_.out.refused.emplace(ExitCode::settings, obstacle);
        return;
    }
    join(theirs);
}

void Formation::join(const Introduce& theirs) {
    old_lease_ = std::max(old_lease_, theirs.old_lease);
    ceiling_ = std::max(ceiling_, theirs.ceiling);
    if (!abandoned_) abandoned_ = theirs.abandoned;
    committed_ = {theirs.settings, theirs.list ? theirs.list->founders : theirs.members};
    list_ = theirs.list.value_or(MemberList{});
    heard_.insert_or_assign(theirs.address, Acquaintance{theirs, io_.now.steady});
    form();
}

// Under --new-group, whether to join a group that has formed without this process.
bool Formation::may_change_to(const Agreement& offer) {
    if (!config_.stored || !config_.stored->agreement || config_.stored->agreement == offer) {
        new_group_ = false;
        return true;
    }
    // A replaced host that came back must not win us for a group that we have left, unless every member
    // agrees.
    for (const Address& member : offer.members) rumoured_.insert_or_assign(member, io_.now.steady);
    if (all_say(offer.members, true)) return true;
    // If our own list names that group, the host is meant to come back. It forms once the rest have
    // committed.
    if (!committed_ && lists_exactly(offer.members)) {
        committed_ = offer;
        awaits_all_ = true;
        hurry();
    }
    return false;
}

// Commit when exactly N nodes hear exactly each other. Form when all of them have committed.
void Formation::consider() {
    const std::vector<Address> list = committed_ ? committed_->members : candidates();
    if (!committed_ && list.size() == config_.settings.size && all_say(list, false)) {
        committed_ = {config_.settings, list};
        founded_ = true;
        hurry();
    }
    if (committed_ && all_say(list, true)) form();
}

bool Formation::all_say(const std::vector<Address>& list, bool for_good) const {
    return std::ranges::all_of(list, [&](const Address& member) {
        if (member == config_.address) return true;
        const auto found = heard_.find(member);
        if (found == heard_.end()) return false;
        const Introduce& said = found->second.said;
        return said.settings == config_.settings && said.members == list && (said.committed || !for_good);
    });
}

void Formation::form() {
    formed_ = true;
    formed_at_ = io_.now.steady;
    rumoured_.clear();
    if (!list_.changed()) list_ = MemberList::of(*committed_);
    const auto listed_peers = config_.new_group ? std::optional{sorted(config_.peers)} : std::nullopt;
    if (storage_.draft().new_group_peers != listed_peers) storage_.edit().new_group_peers = listed_peers;
    std::erase_if(heard_, [&](const auto& entry) { return !list_.find(entry.first); });
    io_.info(fmt::format("the group is complete: {}", listed(list_.addresses())));
    check_line();
    for (const Address& member : list_.addresses()) {
        if (member != config_.address) introduce(member, !heard_.contains(member));
    }
}

void Formation::step() {
    const Instant now = io_.now.steady;
    if (now < introduce_at_) return;
    if (formed_) {
        // Only to learn the others' names and versions.
        introduce_at_ = never;
        for (const Address& member : list_.addresses()) {
            if (member == config_.address || heard_.contains(member)) continue;
            introduce(member, true);
            introduce_at_ = now + paced(4 * interval, config_.settings);
        }
        return;
    }

    const Instant long_ago = now - paced(forget_after, config_.settings);
    std::erase_if(heard_, [&](const auto& entry) { return entry.second.heard < long_ago; });
    std::erase_if(rumoured_, [&](const auto& entry) { return entry.second < long_ago; });
    if (!config_.join) consider();
    if (formed_) return;
    for (const Address& contact : contacts()) introduce(contact, true);
    introduce_at_ = now + paced(interval, config_.settings);
    if (std::string text = progress(); text != told_) {
        told_ = text;
        io_.out.log(!committed_ && !config_.join && candidates().size() > config_.settings.size,
                    std::move(text));
    }
}

void Formation::introduce(const Address& to, bool wants_answer, std::optional<std::uint64_t> answers) {
    Introduce ours{.address = config_.address,
                   .dialled = to,
                   .aliases = aliases_,
                   .process = config_.seed,
                   .name = config_.name,
                   .version = config_.version,
                   .settings = committed_ ? committed_->settings : config_.settings,
                   .committed = committed_ || config_.join,
                   .formed = formed_,
                   .wants_answer = wants_answer,
                   .old_lease = old_lease(),
                   .ceiling = ceiling_,
                   .fingerprints = config_.fingerprints,
                   .answers = answers,
                   .abandoned = abandoned_};
    if (list_.changed()) {
        ours.list = list_;
    } else if (config_.join && !formed_) {
        ours.applies = true;
    } else {
        ours.members = committed_ ? committed_->members : candidates();
    }
    io_.out.mail.push_back({to, std::move(ours)});
}

void Formation::hurry() {
    introduce_at_ = std::min(introduce_at_, io_.now.steady + paced(after_news, config_.settings));
}

void Formation::complain(const Introduce& about, const std::string& text) {
    if (complained_of_.size() >= most_contacts) complained_of_.clear();
    if (complained_of_.insert(about.process).second) io_.problem(text);
}

Duration Formation::old_lease() const {
    return formed_ ? std::max(Duration::zero(), formed_at_ + old_lease_ - io_.now.steady) : old_lease_;
}

// Ourselves, and those heard lately that could be in a new group with us; sorted.
std::vector<Address> Formation::candidates() const {
    std::vector<Address> list;
    for (const auto& [address, acquaintance] : heard_) {
        if (acquaintance.said.settings == config_.settings && !acquaintance.said.formed)
            list.push_back(address);
    }
    list.insert(std::ranges::lower_bound(list, config_.address), config_.address);
    return list;
}

// The listed peers stay contacts even once they have answered under another name: that one may not work from
// here.
std::set<Address> Formation::contacts() const {
    std::set<Address> all{config_.peers.begin(), config_.peers.end()};
    if (committed_) all.insert(committed_->members.begin(), committed_->members.end());
    for (const auto& [address, acquaintance] : heard_) all.insert(address);
    for (const auto& [address, when] : rumoured_) all.insert(address);
    all.erase(config_.address);
    return all;
}

}  // namespace raa
