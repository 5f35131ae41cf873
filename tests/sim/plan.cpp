#include "tests/sim/plan.hpp"

#include <fmt/format.h>

#include "common/text/duration.hpp"
#include "node/core/base/config.hpp"

namespace raa::sim {

Plan::Plan(Algorithm algorithm, bool with_changes, Random& random)
    : changes{with_changes && allows_changes(algorithm)} {
    using namespace std::chrono_literals;
    settings.algorithm = algorithm;
    // Small groups find most faults soonest; quorums differ from "everybody" only in larger ones.
    const bool votes = algorithm == Algorithm::maekawa;
    settings.size = random.chance(votes ? 0.88 : 0.98)
                        ? random.pick<std::uint8_t>({1, 2, 3, 3, 3, 3, 3, 4, 4, 5})
                        : random.pick<std::uint8_t>({5, 6, 7, 7, 8, 9});
    settings.lease = random.pick<Duration>({1s, 3s, 10s});
    disks = random.pick({Disks::kept, Disks::kept, Disks::none, Disks::unreliable});
    hosts = settings.size + (changes ? 1 + random.below(3) : 0);
    if (changes && disks == Disks::none) disks = Disks::unreliable;
    if (changes && settings.size < 3) disks = Disks::kept;
    if (disks == Disks::none) settings.ephemeral = true;
    retention = random.chance(0.6);
    drift = random.chance(0.6);
    eventcounts = random.chance(0.25);
    checkpoints = disks != Disks::none && random.chance(0.25);
    compounds = random.chance(0.3);
    records = disks != Disks::none && random.chance(0.4);
    slow_disks = disks != Disks::none && random.chance(0.2);
    new_group = disks != Disks::none && random.chance(0.15);
    new_lease = new_group ? random.pick<Duration>({1s, 1s, 3s, 10s, settings.lease}) : settings.lease;
    clients = 2 + random.below(hosts + 2U);
    owners = disks != Disks::none && algorithm == Algorithm::ricart_agrawala && random.chance(0.5)
                 ? 1 + random.below(3)
                 : 0;
    clients -= std::min(owners, clients - 1);
    lock_names = 1 + random.below(2);
    latency = shorter_lease() / random.pick({2000, 200, 50});

    const auto some_patience = [&] {
        return random.pick<Duration>(
            {0us, 0us, latency, usual_patience, usual_patience, settings.lease, endless_patience});
    };
    patience.assign(hosts, some_patience());
    if (random.chance(0.4)) std::ranges::generate(patience, some_patience);

    calm = random.chance(0.1);
    if (calm) return;
    loss = random.pick({0.0, 0.0, 0.02, 0.2, 0.4});
    duplication = random.pick({0.0, 0.0, 0.1});
    straggling = random.pick({0.0, 0.0, 0.03, 0.3});
    partitions = random.chance(0.6);
    crashes = random.chance(0.6);
    stops = random.chance(0.3);
    pauses = random.chance(0.4);
    wall_steps = random.chance(0.4);
    bad_disks = random.chance(0.25);
    lost_files = disks == Disks::unreliable && !changes && random.chance(0.5);
    slow_sockets = random.chance(0.3);
    bad_clients = random.chance(0.4);
    remote_clients = random.chance(0.35);
    drains = random.chance(0.1);
    breaks = random.chance(0.25);
}

std::string Plan::describe() const {
    std::string text =
        fmt::format("{}, {} nodes, lease {}, {}, {} clients, loss {}, duplication {}, stragglers {}",
                    name_of(settings.algorithm), settings.size, exactly(settings.lease), name_of(disks),
                    clients, loss, duplication, straggling);
    for (const auto& [on, name] : {std::pair{retention, "retention"},
                                   {changes, "changes of members"},
                                   {drift, "drift"},
                                   {eventcounts, "eventcounts"},
                                   {checkpoints, "checkpoints"},
                                   {partitions, "partitions"},
                                   {crashes, "crashes"},
                                   {stops, "clean stops"},
                                   {pauses, "pauses"},
                                   {wall_steps, "wall-clock steps"},
                                   {bad_disks, "bad disks"},
                                   {slow_disks, "slow disks"},
                                   {lost_files, "lost state files"},
                                   {new_group, "a new group"},
                                   {slow_sockets, "slow sockets"},
                                   {bad_clients, "bad clients"},
                                   {remote_clients, "remote clients"},
                                   {drains, "drains"},
                                   {compounds, "semaphores"},
                                   {records, "records"},
                                   {owners > 0, "durable holds"},
                                   {breaks, "breaks"}}) {
        if (on) text += fmt::format(", {}", name);
    }
    text += ", patience";
    for (const Duration each : patience) text += ' ' + (each == endless_patience ? "never" : exactly(each));
    return text;
}

}  // namespace raa::sim
