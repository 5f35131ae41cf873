// From the Board's requests to their callers: a semaphore's internal locks are folded away, and deadlocks
// are marked.
#include <set>

#include "common/protocol/lock_names.hpp"
#include "monitor/model/board.hpp"

namespace raa::monitor {

// A caller that has no slot yet awaits the turnstile, or holds it and awaits every slot.
void Board::fold_semaphores(Picture& picture) {
    using Kind = Picture::Obstacle::Kind;
    std::map<std::string, Picture::Lock> turnstiles;
    std::set<std::string> short_of_slots;
    for (auto entry = picture.locks.begin(); entry != picture.locks.end();) {
        const LockName name{entry->first};
        if (name.part == "turnstile") {
            turnstiles.emplace(name.own, std::move(entry->second));
        } else if (name.internal() && !entry->second.waiters.empty()) {
            short_of_slots.emplace(name.own);
        }
        entry = name.internal() ? picture.locks.erase(entry) : std::next(entry);
    }
    for (auto& [name, turnstile] : turnstiles) {
        std::vector<Picture::Row>& waiters = picture.locks[name].waiters;
        const auto add = [&waiters, &own = name](Picture::Row row) {
            row.claim.lock = own;
            row.claim.mode = Mode::shared;
            row.claim.token.reset();
            if (row.obstacle.kind == Kind::holder) row.obstacle.kind = Kind::earlier_request;
            waiters.push_back(std::move(row));
        };
        if (short_of_slots.contains(name) && !turnstile.holders.empty()) {
            turnstile.holders.front().obstacle = {Kind::slot};
            add(std::move(turnstile.holders.front()));
        }
        for (Picture::Row& row : turnstile.waiters) add(std::move(row));
    }
}

// Events come in causal order, so one look is enough. What a silent node left open may have ended, though.
void Board::mark_deadlocks(Picture& picture) {
    std::vector<Claim> claims;
    for (const auto& [name, lock] : picture.locks) {
        for (const std::vector<Picture::Row>* rows : {&lock.holders, &lock.waiters}) {
            for (const Picture::Row& row : *rows) {
                if (!row.former && picture.nodes[raw(row.claim.member)].up()) claims.push_back(row.claim);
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
