#include "monitor/model/board.hpp"

namespace raa::monitor {
namespace {

constexpr std::size_t news_kept = 200;
constexpr std::size_t offsets_kept = 3;
constexpr Duration unheard_after = 5 * heartbeat_interval;

}  // namespace

Activity Board::Node::activity() const {
    if (dropped || said_bye) return Activity::absent;
    if (holds > 0) return Activity::holding;
    return open.empty() ? Activity::resting : Activity::waiting;
}

void Board::Node::clear() {
    open.clear();
    holds = 0;
}

Board::Node* Board::find(Member member) {
    return raw(member) < nodes_.size() ? &nodes_[raw(member)] : nullptr;
}

void Board::add_news(Picture::News news) {
    news_.push_back(std::move(news));
    if (news_.size() > news_kept) news_.pop_front();
}

void Board::on_group(const Group& group) {
    if (group.follows(group_)) {
        nodes_.resize(group.members.size());
        for (const Change& change : changes_between(group_, group)) apply(change);
    } else if (!std::ranges::equal(group.members, group_.members, {}, &MemberView::address,
                                   &MemberView::address)) {
        nodes_.assign(group.members.size(), Node{});
        eventcounts_.clear();
        registers_ = {};
        // They name members by their places in the old list.
        std::erase_if(news_, [](const auto& news) { return !std::holds_alternative<std::string>(news); });
    }
    group_ = group;
}

void Board::apply(const Change& change) {
    Node& node = nodes_[raw(change.member)];
    if (!change.was) {
        // The seat may have been another's, whose news would now be told under this name.
        node = {};
        std::erase_if(news_, [&](const Picture::News& news) {
            return std::visit(Overloaded{[&](const EventPtr& it) { return it->by.member == change.member; },
                                         [&](const Gap& it) { return it.of.member == change.member; },
                                         [&](const Change& it) { return it.member == change.member; },
                                         [](const std::string&) { return false; }},
                              news);
        });
    }
    if (change.role == Role::removed) node.removed_at = change.time;
    add_news(change);
}

// A death is noticed a lease late. Live, the last heartbeat says when it was; a recording has too few of
// them.
void Board::fall_silent(Node& node, WallTime noticed) const {
    node.timeline.switch_to(Activity::absent, now_ ? std::min(node.latest, noticed) : noticed);
}

void Board::meet(Node& node, Incarnation who, WallTime time) const {
    if (node.incarnation == who) return;
    if (node.incarnation) {
        ++node.restarts;
        if (node.activity() != Activity::absent) fall_silent(node, time);
    }
    if (node.former.size() > limits::requests_per_node) node.former.clear();  // their drops went unseen
    for (auto& [request, open] : node.open) node.former.push_back(std::move(open));
    node.incarnation = who;
    node.dropped = node.said_bye = false;
    node.lamport = {};
    node.offsets.clear();
    node.awaits.clear();
    node.clear();
    node.timeline.switch_to(Activity::resting, time);
}

void Board::on_heartbeat(const Heartbeat& heartbeat) {
    Node* node = find(heartbeat.by.member);
    if (node == nullptr) return;
    // A recording ends with each member's last heartbeat, which may be older than its last incarnation.
    if (now_ || heartbeat.time >= node->latest) meet(*node, heartbeat.by, heartbeat.time);
    if (node->incarnation != heartbeat.by) return;
    node->heartbeat = heartbeat;
    node->heard = now_;
    node->lamport = std::max(node->lamport, heartbeat.lamport);
    node->latest = heartbeat.time;
    latest_ = std::max(latest_, heartbeat.time);
    if (!now_) return;
    node->offsets.push_back(heartbeat.time.time_since_epoch() - now_->time_since_epoch());
    if (node->offsets.size() > offsets_kept) node->offsets.pop_front();
}

void Board::on_eventcount(Member owner, const EventcountValue& count) {
    const bool room = eventcounts_.size() < limits::members * limits::eventcounts;
    if (only_lock_ || (!room && !eventcounts_.contains(count.name))) return;
    Picture::Eventcount& shown = eventcounts_[count.name];
    shown.value = shown.owner == owner ? std::max(shown.value, count.value) : count.value;
    shown.owner = owner;
}

// Any of its requests may have ended in the gap.
void Board::on_gap(const Gap& gap) {
    if (gap.why != Absence::early) add_news(gap);
    holds_.note(gap);
    registers_.forget(gap.of);
    Node* node = find(gap.of.member);
    if (node == nullptr || node->incarnation != gap.of || gap.why != Absence::missed) return;
    node->clear();
    node->awaits.clear();
}

void Board::on_event(const EventPtr& event) {
    Node* node = find(event->by.member);
    if (node == nullptr || (is_detail(*event) && !is<event::Stored>(*event))) return;
    latest_ = std::max(latest_, event->time);
    if (!concerns(*event, only_lock_)) return;
    if (!is_detail(*event) && !holds_.outdated(*event)) add_news(event);
    holds_.note(event);
    withdrawals_.note(*event);

    // After a lease expiry, the next incarnation starts at the same instant.
    const auto* start = std::get_if<event::Start>(&event->what);
    const bool succeeds = start != nullptr && start->after == node->incarnation;
    if (!node->incarnation || succeeds || event->time > node->latest) meet(*node, event->by, event->time);
    if (const auto* enter = std::get_if<event::Enter>(&event->what)) count_entry(*node, *enter, event->time);
    if (const auto* advance = std::get_if<event::Advance>(&event->what)) {
        on_eventcount(event->by.member, {advance->eventcount, advance->value});
    }
    if (const auto* drop = std::get_if<event::Drop>(&event->what)) {
        Node* gone = find(drop->peer.member);
        if (gone != nullptr)
            std::erase_if(gone->former, [&](const Open& open) { return open.last().by == drop->peer; });
        if (gone != nullptr && gone->incarnation == drop->peer && !gone->dropped) {
            gone->dropped = true;
            gone->said_bye = gone->said_bye || drop->bye;
            gone->awaits.clear();
            gone->clear();
            fall_silent(*gone, event->time);
        }
    }
    if (node->incarnation == event->by && !node->dropped) follow(*node, event);
}

void Board::count_entry(Node& node, const event::Enter& enter, WallTime time) {
    node.waits.add(enter.waited);
    if (!enter.passed_over) return;
    for (const Incarnation peer : *enter.passed_over) {
        // That a member's former self is passed over says nothing about the one that runs now.
        Node* other = find(peer.member);
        if (other == nullptr || other->incarnation.value_or(peer) != peer) continue;
        ++other->passed_over;
        other->passed_over_at = time;
    }
}

void Board::follow(Node& node, const EventPtr& event) {
    node.latest = std::max(node.latest, event->time);
    node.lamport = std::max(node.lamport, event->lamport);
    registers_.note(event);
    const Activity before = node.activity();
    if (const event::Subject* subject = subject_of(*event)) {
        Open& open = node.open[subject->request];
        node.holds -= open.entered ? 1U : 0U;
        if (is<event::Exit, event::Withdraw>(*event)) {
            node.open.erase(subject->request);
        } else {
            (goes_inside(*event) ? open.entered : open.asked) = event;
            node.holds += open.entered ? 1U : 0U;
        }
    } else if (const auto* await = std::get_if<event::Await>(&event->what)) {
        node.awaits[await->call] = event;
    } else if (const auto* awaited = std::get_if<event::Awaited>(&event->what)) {
        node.awaits.erase(awaited->call);
    } else if (is<event::LeaseExpired, event::Bye>(*event)) {
        node.said_bye = is<event::Bye>(*event);
        node.clear();
    }
    if (node.activity() != before) node.timeline.switch_to(node.activity(), event->time);
}

bool Board::heard(const Node& node) const {
    if (!now_) return node.incarnation && !node.dropped;
    return node.heard && *now_ - *node.heard < unheard_after;
}

// By the word of a node that has a majority.
bool Board::silent(Member member) const {
    return std::ranges::any_of(nodes_, [&](const Node& node) {
        return heard(node) && node.heartbeat && node.heartbeat->readiness == Readiness::ready &&
               std::ranges::count(node.heartbeat->silent, member) > 0;
    });
}

Health Board::health(Member member) const {
    const Node& node = nodes_[raw(member)];
    if (group_.removed(member)) return Health::removed;
    if (node.said_bye) return Health::stopped;
    if (!node.incarnation && group_.role(member) == Role::joining) return Health::awaited;
    if (std::ranges::none_of(nodes_, [](const Node& any) { return any.incarnation.has_value(); })) {
        return group_.members[raw(member)].up ? Health::forming : Health::awaited;
    }
    const bool vouched_for = std::ranges::any_of(nodes_, [&](const Node& other) {
        return heard(other) && other.heartbeat && std::ranges::count(other.heartbeat->silent, member) == 0;
    });
    if (node.dropped) return Health::down;
    if (!heard(node)) return vouched_for && !silent(member) ? Health::unheard : Health::down;
    switch (node.heartbeat ? node.heartbeat->readiness : Readiness::ready) {
    case Readiness::forming:
    case Readiness::joining:
        return Health::joining;
    case Readiness::no_majority:
        return Health::cut_off;
    case Readiness::stopping:
        return Health::stopping;
    case Readiness::ready:
        break;
    }
    return group_.role(member) == Role::joining ? Health::joining : Health::ready;
}

WallTime Board::time_at(const Node& node) const {
    if (!now_) return latest_;
    if (node.offsets.empty()) return std::max(node.latest, latest_);
    return std::max(node.latest, WallTime{now_->time_since_epoch() + std::ranges::max(node.offsets)});
}

Picture Board::picture() const {
    Picture picture{group_};
    draw_nodes(picture);
    draw_locks(picture);
    picture.eventcounts = eventcounts_;
    for (const Node& node : nodes_) {
        for (const auto& [call, event] : node.awaits) {
            const auto& await = std::get<event::Await>(event->what);
            picture.eventcounts[await.eventcount].awaiters.push_back({event->by.member, await.value});
        }
    }
    picture.news.assign(news_.begin(), news_.end());
    return picture;
}

void Board::draw_nodes(Picture& picture) const {
    const auto timed = [&](const Node& node) { return heard(node) && !node.offsets.empty(); };
    Duration slowest = Duration::max();
    for (const Node& node : nodes_) {
        if (timed(node)) slowest = std::min(slowest, std::ranges::max(node.offsets));
    }
    picture.nodes.reserve(nodes_.size());
    for (const Node& node : nodes_) {
        const auto member = static_cast<Member>(picture.nodes.size());
        Picture::Node& shown = picture.nodes.emplace_back();
        shown.health = health(member);
        shown.role = group_.role(member);
        shown.removed_at = node.removed_at;
        shown.activity = node.activity();
        shown.lamport = node.lamport;
        shown.time = time_at(node);
        shown.restarts = node.restarts;
        shown.entries = node.waits.count();
        shown.median_wait = node.waits.at(0.5);
        shown.slow_wait = node.waits.at(0.99);
        shown.timeline = node.timeline;
        if (shown.health == Health::down && shown.activity != Activity::absent) {
            shown.activity = Activity::absent;
            shown.timeline.switch_to(Activity::absent, node.latest);
        }
        if (node.incarnation) shown.timeline.switch_to(shown.activity, shown.time);
        if (node.heartbeat) shown.messages = node.heartbeat->messages;
        if (node.heartbeat && node.heartbeat->by == node.incarnation && heard(node) && !node.said_bye) {
            shown.draining = node.heartbeat->draining.value_or(false);
            shown.disk_fault = node.heartbeat->disk_fault;
        }
        shown.passed_over = node.passed_over;
        shown.since_passed_over = std::max(Duration{}, shown.time - node.passed_over_at);
        if (timed(node)) shown.ahead = std::ranges::max(node.offsets) - slowest;
        picture.skew = std::max(picture.skew, shown.ahead.value_or(Duration{}));
    }
}

}  // namespace raa::monitor
