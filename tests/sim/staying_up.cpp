#include "tests/sim/staying_up.hpp"

#include "common/protocol/timing.hpp"
#include "tests/sim/client.hpp"

namespace raa::sim {
namespace {

Client& granted(World& world, std::size_t host, Duration limit) {
    Client& client = world.add_client(host);
    client.acquire("fresh");
    if (world.run_until([&] { return client.holding(); }, limit)) return client;
    throw Violation{fmt::format("{} is not granted a free lock within {} us", client.name(), limit.count())};
}

}  // namespace

void expect_passing_over(World& world, const Plan& plan) {
    const std::vector<std::size_t> members = world.members();
    const std::size_t size = members.size();
    const Timing timing{plan.settings.lease};
    const std::size_t first = world.random.below(size);
    const std::size_t silent = 1 + world.random.below((size - 1) / 2);
    const std::size_t asker = members[(first + silent) % size];
    const Duration patience = world.hosts[asker].config.patience;
    if (patience > timing.lease / 10) return;

    granted(world, members[first], timing.lease).release();
    world.run_for(with_margin(timing.retention() + timing.ack_delay()) + 2 * plan.latency + 1ms);
    for (std::size_t nth = 0; nth < silent; ++nth) {
        const std::size_t host = members[(first + nth) % size];
        const std::size_t fault = world.random.below(3);
        if (fault == 0) world.crash(host);
        if (fault == 1) world.pause(host);
        if (fault == 2) world.isolate(host);
    }
    granted(world, asker, with_margin(patience) + 6 * plan.latency + 1ms).release();
    world.coverage.reach(Path::promised_grant);
}

void expect_reclaim(World& world, const Plan& plan) {
    const Duration lease = plan.settings.lease;
    const std::size_t host = world.some_member();
    const Client& holder = granted(world, host, lease);
    for (const std::size_t other : world.members()) world.add_client(other).acquire("fresh");
    world.hosts[host].disk_latency = 1ms;
    world.run_for(world.random.up_to(lease / 5));
    world.random.chance(0.5) ? world.hand_over(host) : world.crash(host);
    world.run_for(world.random.up_to(lease / 20));
    world.start(host);
    world.run_for(lease);
    if (!holder.holding() || holder.warned)
        throw Violation{fmt::format("{} lost its lock in a restart", holder.name())};
    world.coverage.reach(Path::promised_reclaim);
}

}  // namespace raa::sim
