#include "common/protocol/deadlock.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "common/protocol/lock_names.hpp"
#include "common/protocol/wait_graph.hpp"

namespace raa {
namespace {

using Vertex = WaitGraph::Vertex;

auto waiter_key(const Claim& claim) {
    const Requester& client = *claim.client;
    return std::tuple{std::string_view{claim.lock}, claim.member, std::string_view{client.host}, client.pid,
                      claim.mode};
}

// Those that can be part of a cycle, in an order that is the same on every node.
std::vector<Claim> settled_claims(const std::vector<Claim>& claims) {
    std::vector<Claim> settled;
    std::ranges::copy_if(claims, std::back_inserter(settled), [](const Claim& claim) {
        return !LockName{claim.lock}.internal() &&
               (claim.token || (claim.stamp && claim.age >= shortest_deadlock));
    });
    std::ranges::sort(settled, {}, [](const Claim& claim) {
        return std::tuple{std::string_view{claim.lock}, claim.stamp, claim.member};
    });
    return settled;
}

// A claim's vertex is its place in the list. A hold waits for the requests that are within it.
class CycleFinder {
public:
    explicit CycleFinder(std::vector<Claim> claims) : claims_{std::move(claims)} {
        for (std::size_t count = claims_.size(); count > 0; --count) graph_.add();
        for (Vertex vertex = 0; vertex < claims_.size(); ++vertex) enter(vertex);
        for (Vertex vertex = 0; vertex < claims_.size(); ++vertex) {
            if (claims_[vertex].token) continue;
            link_to_obstacles(vertex);
            for (const Vertex hold : holds_around(vertex)) graph_.link(hold, vertex);
        }
    }

    [[nodiscard]] std::vector<Deadlock> deadlocks() const {
        std::vector<Deadlock> found;
        for (std::vector<Vertex>& cycle : graph_.cycles()) {
            const std::set<Vertex> inside{cycle.begin(), cycle.end()};
            std::erase_if(cycle, [&](Vertex it) { return it >= claims_.size() || claims_[it].token; });
            std::ranges::rotate(cycle, std::ranges::min_element(cycle));
            Deadlock& deadlock = found.emplace_back();
            for (const Vertex waiter : cycle) {
                Deadlock::Wait& wait = deadlock.waits.emplace_back(Deadlock::Wait{claims_[waiter], {}});
                for (const Vertex hold : holds_around(waiter)) {
                    if (inside.contains(hold)) wait.holds = claims_[hold].lock;
                }
            }
        }
        return found;
    }

private:
    struct Queue {
        Vertex holders{};  // waits for each; without it, many writers behind many readers would be quadratic
        bool held_alone{};
        std::optional<Vertex> first_writer;    // that waits
        std::map<unsigned, Vertex> slots;      // who has each
        std::map<unsigned, Vertex> any_slots;  // by limit: waits for any one of so many slots
    };

    void enter(Vertex vertex) {
        const Claim& claim = claims_[vertex];
        const auto [entry, first] = queues_.try_emplace(claim.lock);
        Queue& queue = entry->second;
        if (first) queue.holders = graph_.add();
        const bool exclusive = claim.mode == Mode::exclusive;
        if (claim.client->remarks.slot) queue.slots[*claim.client->remarks.slot] = vertex;
        if (!claim.token) {
            if (exclusive && !queue.first_writer) queue.first_writer = vertex;
            return;
        }
        graph_.link(queue.holders, vertex);
        queue.held_alone = queue.held_alone || exclusive;
        // What --at-least keeps ends by itself, whatever its job has left running.
        if (!claim.kept) holds_[hold_id(claim.lock, *claim.token)] = vertex;
    }

    // Earlier waiters count only where no holder is in the way, or a whole queue would be in the cycle.
    void link_to_obstacles(Vertex waiter) {
        const Claim& claim = claims_[waiter];
        Queue& queue = queues_.at(claim.lock);
        if (claim.mode == Mode::exclusive || queue.held_alone) return graph_.link(waiter, queue.holders);
        const Remarks& remarks = claim.client->remarks;
        if (queue.first_writer && *queue.first_writer < waiter) graph_.link(waiter, *queue.first_writer);
        if (remarks.limit && !remarks.slot) graph_.link(waiter, any_slot(queue, *remarks.limit));
    }

    Vertex any_slot(Queue& queue, unsigned limit) {
        const auto [entry, first] = queue.any_slots.try_emplace(limit);
        if (!first) return entry->second;
        const Vertex any = entry->second = graph_.add(WaitGraph::Needs::any);
        for (unsigned slot = 1; slot <= limit; ++slot) {
            const auto taken = queue.slots.find(slot);
            if (taken != queue.slots.end()) {
                graph_.link(any, taken->second);
                continue;
            }
            graph_.link(any, graph_.add());  // a free slot waits for nothing
            break;
        }
        return any;
    }

    [[nodiscard]] std::vector<Vertex> holds_around(Vertex waiter) const {
        std::vector<Vertex> around;
        const auto& within = claims_[waiter].client->remarks.within;
        if (!within) return around;
        for (const std::uint64_t id : *within) {
            if (const auto hold = holds_.find(id); hold != holds_.end()) around.push_back(hold->second);
        }
        return around;
    }

    std::vector<Claim> claims_;
    WaitGraph graph_;
    std::map<std::string_view, Queue> queues_;
    std::map<std::uint64_t, Vertex> holds_;
};

}  // namespace

bool same_waiter(const Claim& one, const Claim& other) {
    return waiter_key(one) == waiter_key(other);
}

std::vector<Deadlock> find_deadlocks(const std::vector<Claim>& claims) {
    const auto nested = [](const Claim& claim) { return !claim.token && claim.client->remarks.within; };
    if (std::ranges::none_of(claims, nested)) return {};
    return CycleFinder{settled_claims(claims)}.deadlocks();
}

std::vector<Claim> claims_in_both(const std::vector<Claim>& earlier, std::vector<Claim> later) {
    const auto identity = [](const Claim& claim) {
        return std::tuple{std::string_view{claim.lock}, claim.member, claim.stamp, claim.token,
                          claim.client->pid};
    };
    std::set<decltype(identity(earlier.front()))> known;
    for (const Claim& claim : earlier) known.insert(identity(claim));
    std::erase_if(later, [&](const Claim& claim) { return !known.contains(identity(claim)); });
    return later;
}

std::string tell(const Deadlock::Wait& wait, const std::function<std::string(Member)>& name_of_member) {
    const Claim& claim = wait.waiter;
    const Requester& client = *claim.client;
    const std::string who = printable(
        fmt::format("{} ({}) on {}", client.process(), client.command, name_of_member(claim.member)));
    const std::string_view how = client.remarks.limit         ? "for a slot of"
                                 : claim.mode == Mode::shared ? "to share"
                                                              : "for";
    if (!wait.holds) return fmt::format("{} waits {} {}, and is ahead", who, how, quote(claim.lock));
    return fmt::format("{} holds {} and waits {} {}", who, quote(*wait.holds), how, quote(claim.lock));
}

std::string tell(const Deadlock& deadlock, const std::function<std::string(Member)>& name_of_member) {
    constexpr std::size_t most_named = 8;
    const std::size_t named = std::min(deadlock.waits.size(), most_named);
    std::string text = "deadlock: ";
    for (std::size_t i = 0; i < named; ++i)
        text += (i > 0 ? "; " : "") + tell(deadlock.waits[i], name_of_member);
    if (named < deadlock.waits.size()) text += fmt::format("; and {} more", deadlock.waits.size() - named);
    return text;
}

}  // namespace raa
