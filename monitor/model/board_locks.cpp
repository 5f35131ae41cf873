// The Board's table of locks: who holds, who waits, and why.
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
    for (auto& [name, lock] : picture.locks) explain(lock, picture);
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
    const bool reclaims = reclaim_of(last) != nullptr;
    if (reclaims && !open.entered) return;  // the hold is shown at its old node until it resumes

    Picture::Row row{
        {subject.lock, subject.mode, last.by.member, open.asked ? client_of(*open.asked) : unknown},
        last.by != node.incarnation,
        reclaims};
    row.claim.age = std::max(Duration{}, time_at(node) - (reclaims ? holds_.since(last) : last.time));
    if (open.asked && is<event::Request>(*open.asked)) row.claim.stamp = open.asked->lamport;
    if (open.entered) row.claim.token = hold_of(last).token;
    if (row.former && !open.entered && !row.claim.stamp) return;  // the group never heard of it
    Picture::Lock& lock = picture.locks[subject.lock];
    (!open.entered           ? lock.waiters
     : holds_.outdated(last) ? lock.old_claims
                             : lock.holders)
        .push_back(std::move(row));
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
    for (const Picture::Row& row : lock.holders) holders.add(row);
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

}  // namespace raa::monitor
