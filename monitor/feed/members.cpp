// LiveFeed's dealings with the list of members: whose list to believe, and whom to dial.
#include "monitor/feed/live.hpp"

namespace raa::monitor {
namespace {

using namespace std::chrono_literals;

// A node knows its own name best, and the others forget a removed member's.
void keep_names(Group& later, const Group& known) {
    for (std::size_t index = 0; index < later.members.size(); ++index) {
        if (!later.keeps(static_cast<Member>(index), known)) continue;
        later.members[index].name = known.members[index].name;
        later.members[index].version = known.members[index].version;
    }
}

}  // namespace

// Returns whether the node belongs to the monitored group. The first description defines that group. A later
// one may move it to a later epoch, or replace it if no node of the old group is left.
bool LiveFeed::adopt(const Node& node, const Description& description) {
    const Group& known = checker_->group();
    Group group{description.settings, description.members};
    if (!description.snapshot) {
        if (!formed_) show_forming(std::move(group));
        return true;
    }
    const Heartbeat& heartbeat = description.snapshot->heartbeat;
    const std::optional<MemberList>& list = description.list;
    if (list) group.changed = {list->epoch, list->founders, heartbeat.time};
    const Member self = heartbeat.by.member;
    if (!group.has_seat(self)) return false;

    const bool parted = list && list_ && list->lineage != list_->lineage;
    const bool related = formed_ && group.founded_like(known) && !parted;
    // Nodes adopt a list at different moments, but only one that has lost its memory goes back.
    const bool went_back = group.epoch() < node.epoch;
    const bool lives_on = std::ranges::any_of(nodes_, [&](const Node& other) {
        return sends_heartbeats(other) &&
               (related ? other.heartbeat->epoch.value_or(Epoch{}) > group.epoch() : !other.went_back());
    });
    const bool afresh = formed_ && !lives_on && (!related || went_back);
    if (afresh) {
        start_afresh();
    } else if (formed_ && (!related || (went_back && known.removed(self)))) {
        return false;
    }

    bool news = !std::exchange(formed_, true) || afresh;
    if (!news && group.epoch() > known.epoch()) {
        keep_names(group, known);
        news = true;
    }
    if (news) {
        list_ = list;
    } else {
        group = known;
    }
    if (!group.has_seat(self)) return false;
    MemberView& seat = group.members[raw(self)];
    const MemberView& own = description.members[raw(self)];
    if (seat.address != own.address) return false;  // its seat has gone to another
    news = std::exchange(seat.name, own.name) != own.name || news;
    seat.version = own.version;
    if (news) checker_->see(group);
    // Only a ready node's epoch counts, because a node without a lease may have a list of any age.
    if (!first_epoch_ && heartbeat.readiness == Readiness::ready) first_epoch_ = group.epoch();
    return true;
}

void LiveFeed::start_afresh() {
    config_.notify("the group has formed afresh with other members or settings; watching the new one");
    for (auto holes = checker_->missing(); !holes.empty(); holes = checker_->missing()) {
        for (const Missing& hole : holes) checker_->give_up(hole.of, hole.last, cause_after_death(hole));
    }
    first_epoch_.reset();
    for (Node& node : nodes_) {
        node.heartbeat.reset();
        node.epoch = {};
        node.from_start = true;
    }
}

// Forming nodes know different parts of their group. We show the largest part, and mark the nodes that
// answer.
void LiveFeed::show_forming(Group group) {
    const Group& known = checker_->group();
    const bool larger = group.members.size() > known.members.size();
    if (!larger) group = known;
    for (MemberView& member : group.members) {
        member.up = std::ranges::any_of(nodes_, [&](const Node& node) {
            return node.identity == member.address && node.contact.silence(now_) < 1s;
        });
    }
    if (larger || !std::ranges::equal(group.members, known.members, {}, &MemberView::up, &MemberView::up)) {
        checker_->see(group);
    }
}

bool LiveFeed::added_since_start(Member member) const {
    return list_ && first_epoch_ && list_->has_seat(member) && (*list_)[member].added > *first_epoch_;
}

// The node may have a later list than the one that it last described, or has yet to catch up with ours.
bool LiveFeed::list_in_doubt(const Node& node) const {
    const Group& group = checker_->group();
    if (node.heartbeat && node.heartbeat->epoch.value_or(Epoch{}) != node.epoch) return true;
    return std::ranges::any_of(wants_, [&](const auto& want) { return !group.has_seat(want.first.member); });
}

// Keeps one contact for each member and each seed. A removed member's stays until its last events have come.
void LiveFeed::match_members() {
    const Group& group = checker_->group();
    std::set<Address> needed;
    std::set<Address> removed;
    for (const MemberView& member : group.members)
        (member.removed() ? removed : needed).insert(member.address);
    for (const auto& [of, want] : wants_) {
        if (group.removed(of.member)) needed.insert(group.members[raw(of.member)].address);
    }

    std::set<Address> covered;
    for (auto node = nodes_.begin(); node != nodes_.end();) {
        const Address address = node->identity.value_or(node->contact.address());
        const bool talking =
            node->identity && node->trouble.empty() && node->contact.silence(now_) < unheard_after;
        const bool wanted = needed.contains(address) || (removed.contains(address) ? talking : node->seed);
        node = wanted && covered.insert(address).second ? std::next(node) : nodes_.erase(node);
    }
    for (const Address& address : needed) {
        if (covered.contains(address)) continue;
        nodes_.push_back({{network_, address, config_.trace, now_}});
        hurry_ = true;
    }
}

}  // namespace raa::monitor
