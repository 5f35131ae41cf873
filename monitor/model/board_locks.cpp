// The Board's table of locks: who holds, who waits, and why.
#include <set>

#include "monitor/model/board.hpp"

namespace raa::monitor {
namespace {

constexpr std::size_t free_locks_shown = 3;

// The first of some claims that a request of each mode conflicts with.
class FirstConflict {
public:
    void add(const Picture::Row& row) {
        if (any_ == nullptr) any_ = &row;
        if (writer_ == nullptr && row.claim.mode == Mode::exclusive) writer_ = &row;
    }
    [[nodiscard]] const Picture::Row* with(Mode mode) const {
        return mode == Mode::exclusive ? any_ : writer_;
    }

private:
    const Picture::Row* any_ = nullptr;
    const Picture::Row* writer_ = nullptr;
};

// Whether the waiter is a semaphore's caller, and the holders have all of its slots.
bool lacks_slot(const Claim& waiter, const std::set<std::uint8_t>& taken) {
    const std::optional<std::uint8_t> limit = waiter.client->remarks.limit;
    return limit && std::distance(taken.begin(), taken.upper_bound(*limit)) >= *limit;
}

}  // namespace

// Its requests stand in the way for as long as some node still lists it.
bool Board::in_a_view(Incarnation who) const {
    return std::ranges::any_of(nodes_, [&](const Node& node) {
        return heard(node) && node.heartbeat && node.heartbeat->by != who &&
               node.heartbeat->vector.contains(who);
    });
}

void Board::draw_locks(Picture& picture) const {
    for (const Node& node : nodes_) {
        for (const Open& open : node.former) {
            if (in_a_view(open.last().by)) draw_request(picture, node, open);
        }
        for (const auto& [request, open] : node.open) draw_request(picture, node, open);
    }
    for (const EventPtr& stored : registers_.held()) draw_register(picture, stored);
    for (auto& [name, lock] : picture.locks) explain(lock, picture);
    mark_deadlocks(picture);
    for (auto news = news_.rbegin(); news != news_.rend() && picture.locks.size() < free_locks_shown;
         ++news) {
        const auto* event = std::get_if<EventPtr>(&*news);
        if (const auto* subject = event != nullptr ? subject_of(**event) : nullptr)
            picture.locks[subject->lock];
    }
}

void Board::draw_request(Picture& picture, const Node& node, const Open& open) const {
    static const auto unknown = std::make_shared<const Requester>();
    const Event& last = open.last();
    const event::Subject& subject = *subject_of(last);
    if (withdrawals_.covers(last)) return;
    const bool reclaims = reclaim_of(last) != nullptr;
    if (reclaims && !open.entered) return;  // the hold is shown at its old node until it resumes

    Picture::Row row{
        {subject.lock, subject.mode, last.by.member, open.asked ? client_of(*open.asked) : unknown},
        last.by != node.incarnation,
        reclaims};
    row.claim.age = std::max(Duration{}, time_at(node) - (reclaims ? holds_.since(last) : last.time));
    if (const auto* enter = std::get_if<event::Enter>(&last.what); enter != nullptr && enter->slot) {
        Requester client = *row.claim.client;
        client.remarks.slot = enter->slot;
        row.claim.client = std::make_shared<const Requester>(std::move(client));
    }
    if (open.asked && is<event::Request>(*open.asked)) row.claim.stamp = open.asked->lamport;
    if (open.entered) row.claim.token = hold_of(last).token;
    if (row.former && !open.entered && !row.claim.stamp) return;  // the group never heard of it
    Picture::Lock& lock = picture.locks[subject.lock];
    (!open.entered           ? lock.waiters
     : holds_.outdated(last) ? lock.old_claims
                             : lock.holders)
        .push_back(std::move(row));
}

void Board::draw_register(Picture& picture, const EventPtr& stored) const {
    const event::Stored& value = value_of(stored);
    const WallTime now = time_at(nodes_[raw(stored->by.member)]);
    std::vector<Picture::Row>& holders = picture.locks[value.lock].holders;
    // A job that runs under --at-least has an ordinary hold too, and is shown once.
    std::set<std::pair<Token, std::uint32_t>> running;
    for (const Picture::Row& row : holders) running.emplace(*row.claim.token, row.claim.client->pid);
    for (DurableHold hold : value.holds) {
        if (running.contains({hold.token, hold.client->pid})) continue;
        hold.age += std::max(Duration{}, now - stored->time);
        // The hold may be from before the group was formed again with fewer members.
        if (!group_.has_seat(hold.grantor.member)) hold.grantor = stored->by;
        holders.push_back({.claim = hold.as_claim(value.lock, now), .stored = hold});
    }
}

void Board::explain(Picture::Lock& lock, const Picture& picture) const {
    using Kind = Picture::Obstacle::Kind;
    std::ranges::stable_sort(lock.waiters, {}, [](const Picture::Row& waiter) {
        return std::tuple{!waiter.claim.stamp, waiter.claim.stamp, waiter.claim.member};
    });
    const auto gone = [&](const Picture::Row& row) { return row.former || silent(row.claim.member); };
    const auto behind_silent = [](const Picture::Row& row) {
        return Picture::Obstacle{Kind::silent_request, row.claim.member,
                                 row.claim.stamp.value_or(LamportTime{})};
    };
    FirstConflict holders;
    FirstConflict old_claims;
    FirstConflict silent_requests;  // even a later one: for all that the group knows, it has entered
    std::set<std::uint8_t> slots;
    for (const Picture::Row& row : lock.holders) {
        holders.add(row);
        if (row.claim.client->remarks.slot) slots.insert(*row.claim.client->remarks.slot);
    }
    for (const Picture::Row& row : lock.old_claims) old_claims.add(row);
    for (const Picture::Row& row : lock.waiters) {
        if (row.claim.stamp && gone(row)) silent_requests.add(row);
    }

    const Picture::Row* last_waiter = nullptr;
    const Picture::Row* last_writer = nullptr;
    for (Picture::Row& waiter : lock.waiters) {
        const Claim& claim = waiter.claim;
        const bool exclusive = claim.mode == Mode::exclusive;
        const Picture::Node& node = picture.nodes[raw(claim.member)];
        const std::optional<Heartbeat>& heartbeat = nodes_[raw(claim.member)].heartbeat;
        if (node.health == Health::cut_off) {
            waiter.obstacle = {Kind::majority};
        } else if (!claim.stamp) {
            waiter.obstacle = {node.role == Role::leaving ? Kind::leaving
                               : node.draining            ? Kind::drain
                                                          : Kind::joining};
        } else if (const Picture::Row* earlier = exclusive ? last_waiter : last_writer) {
            waiter.obstacle = gone(*earlier)
                                  ? behind_silent(*earlier)
                                  : Picture::Obstacle{Kind::earlier_request, earlier->claim.member};
        } else if (const Picture::Row* holder = holders.with(claim.mode)) {
            waiter.obstacle = {gone(*holder) ? Kind::silent_holder : Kind::holder, holder->claim.member};
            if (holder->stored) waiter.obstacle.kind = holder->claim.kept ? Kind::kept : Kind::durable_hold;
        } else if (lacks_slot(claim, slots)) {
            waiter.obstacle = {Kind::slot};
        } else if (const Picture::Row* old = old_claims.with(claim.mode)) {
            waiter.obstacle = {Kind::old_claim, old->claim.member};
        } else if (const Picture::Row* request = silent_requests.with(claim.mode);
                   request != nullptr && !gone(waiter)) {
            waiter.obstacle = behind_silent(*request);
        } else if (heartbeat) {
            for (const VectorClock::Entry& peer : heartbeat->vector.entries()) {
                if (std::ranges::count(heartbeat->silent, peer.of.member) == 0) continue;
                waiter.obstacle = {Kind::silent_member, peer.of.member};
            }
        }
        last_waiter = &waiter;
        if (exclusive) last_writer = &waiter;
    }
}

// Events come in causal order, so one look is enough. What a silent node left open may have ended, though.
void Board::mark_deadlocks(Picture& picture) {
    std::vector<Claim> claims;
    for (const auto& [name, lock] : picture.locks) {
        for (const std::vector<Picture::Row>* rows : {&lock.holders, &lock.waiters}) {
            for (const Picture::Row& row : *rows) {
                if (row.stored || (!row.former && picture.nodes[raw(row.claim.member)].up()))
                    claims.push_back(row.claim);
            }
        }
    }
    picture.deadlocks = find_deadlocks(claims);
    for (const Deadlock& deadlock : picture.deadlocks) {
        for (const Deadlock::Wait& wait : deadlock.waits) {
            for (Picture::Row& row : picture.locks[wait.waiter.lock].waiters)
                row.deadlocked = row.deadlocked || same_waiter(row.claim, wait.waiter);
        }
    }
}

}  // namespace raa::monitor
