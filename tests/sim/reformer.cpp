#include "tests/sim/reformer.hpp"

#include <fmt/ranges.h>

namespace raa::sim {

Reformer::Reformer(World& world, const Plan& plan, Restart restart)
    : world_{world},
      plan_{plan},
      random_{world.random},
      restart_{std::move(restart)},
      first_{world.members()} {
    for (std::size_t host = 0; host < world.hosts.size(); ++host) {
        if (!world.is_member(host)) keep_down(host);
    }
}

void Reformer::form_another_group() {
    Hosts members;
    const double staying = random_.pick({1.0, 0.7, 0.4});
    for (const std::size_t host : first_) {
        if (random_.chance(staying)) members.push_back(host);
    }
    if (members.empty()) members.push_back(first_.front());
    const bool same = members == first_ && plan_.new_lease == plan_.settings.lease;
    for (std::size_t more = same ? 1 : random_.below(3); more > 0; --more) {
        members.push_back(world_.hosts.size());
        world_.add_host().config.retention = plan_.retention;
        down_.insert(members.back());
    }
    form(members, plan_.new_lease);
}

void Reformer::return_to_first_group() {
    world_.coverage.reach(Path::first_group_again);
    form(first_, plan_.settings.lease);
}

void Reformer::form(const Hosts& members, Duration lease) {
    world_.log("the operator forms a NEW GROUP of {}, with a lease of {} us", members, lease.count());
    const Hosts old = world_.members();
    Hosts staying;
    Hosts left_out;
    std::ranges::set_intersection(old, members, std::back_inserter(staying));
    std::ranges::set_difference(old, members, std::back_inserter(left_out));

    Agreement agreement{plan_.settings.with_size(members.size())};
    agreement.settings.lease = lease;
    for (const std::size_t host : members) agreement.members.push_back(world_.hosts[host].config.address);

    // Without its disk, a member cannot tell the old group from a new one with the same founders.
    const bool changed = world_.list().changed();
    const bool forgets =
        plan_.disks == Disks::unreliable && !(changed && agreement.members == world_.list().founders);
    const bool minority = 2 * left_out.size() <= old.size();
    const bool survive = minority && !left_out.empty() && random_.chance(0.7);
    if (survive) world_.coverage.reach(Path::old_member_left_running);
    for (const std::size_t host : survive ? Hosts{} : left_out) keep_down(host);
    can_return_ = survive && !forgets && !changed && 2 * left_out.size() < old.size();

    Oracle::Promises& promises = world_.oracle.promises;
    promises.stamp_order = false;
    promises.tokens_rise &= minority;  // only a majority is sure to know the ceiling
    if (!left_out.empty()) promises.counts_kept = promises.counts_safe = false;
    if (2 * left_out.size() >= old.size()) world_.oracle.lose_registers();
    world_.replace_group(agreement);

    // A quick operator meets the old group's leases, and a slow one its majority.
    const Duration span = plan_.settings.lease * random_.pick({0, 0, 1, 20, 50}) / 10;
    for (const std::size_t host : members) {
        // One member of the old group keeps its disk, since somebody must remember that group's lease.
        const bool may_forget = forgets && host != staying.front();
        world_.after(random_.up_to(span), [this, host, agreement, may_forget, span] {
            NodeConfig& config = world_.hosts[host].config;
            config.settings = agreement.settings;
            config.peers = agreement.members;
            config.join = false;
            config.new_group = true;
            down_.erase(host);
            if (may_forget) may_forget_.insert(host);
            restart_(host, random_.up_to(span / 5));
        });
    }
}

void Reformer::keep_down(std::size_t host) {
    down_.insert(host);
    world_.crash(host);
}

}  // namespace raa::sim
