#include "tests/sim/operator.hpp"

namespace raa::sim {
namespace {

// Where memory can be lost. Host 1 then stays a member, so that somebody remembers the list.
constexpr std::size_t forgetful_host = 0;
constexpr std::size_t steady_host = 1;

}  // namespace

Operator::Operator(World& world, const Plan& plan)
    : world_{world}, plan_{plan}, random_{world.random}, lease_{plan.settings.lease} {
    for (Client*& terminal : terminals_) {
        terminal = &world.add_client(0);
        world.after(lease_ + random_.up_to(lease_), [this, terminal] { act(*terminal); });
    }
    world.on_list = [this] { stop_the_removed(); };
}

void Operator::act(Client& terminal) {
    if (finishing_) return;
    if (!terminal.busy() || random_.chance(0.3)) {
        if (terminal.busy()) world_.coverage.reach(Path::change_interrupted);
        terminal.die();
        terminal.move_to(world_.some_member());
        terminal.ask(some_change());
    }
    const Duration pause = random_.pick<Duration>({8 * plan_.latency, lease_ / 4, lease_, 3 * lease_});
    world_.after(random_.up_to(pause), [this, &terminal] { act(terminal); });
}

call::Change Operator::some_change() {
    const std::size_t newcomer = random_.below(world_.hosts.size());
    const std::size_t leaver = world_.some_member();
    const bool adds = !world_.is_member(newcomer) || random_.chance(0.2);
    const bool may_leave = leaver != newcomer && (plan_.disks == Disks::kept || leaver != steady_host);
    call::Change change;
    if (may_leave && (!adds || random_.chance(0.3))) change.remove = world_.hosts[leaver].config.address;
    if (adds || !change.remove) change.add = world_.hosts[newcomer].config.address;
    change.force = leaver % 2 == 0;
    if (change.add) prepare_to_add(newcomer);
    world_.log("the operator asks to add {} and remove {}", change.add.value_or(Address{}).port - 1,
               change.remove.value_or(Address{}).port - 1);
    return change;
}

// A host that was removed is emptied and started afresh, once nobody still has a seat for it.
void Operator::prepare_to_add(std::size_t host) {
    Host& it = world_.hosts[host];
    const auto seats_it = [&](const Host& other) {
        return &other != &it && other.knows && other.knows->find(it.config.address);
    };
    if (it.node || world_.is_member(host) || std::ranges::any_of(world_.hosts, seats_it)) return;
    if (it.knows) world_.coverage.reach(Path::removed_host_reused);
    it.disk.reset();
    it.knows.reset();
    world_.make_applicant(host);
    world_.start(host);
}

bool Operator::may_lose_memory(std::size_t host) const {
    const auto behind = [&](const Host& other) {
        return other.knows && other.knows->epoch < world_.list().epoch;
    };
    return host == forgetful_host && std::ranges::none_of(world_.hosts, behind);
}

bool Operator::keeps_down(std::size_t host) const {
    return plan_.disks != Disks::kept && !world_.is_member(host) &&
           world_.list().has_removed(world_.hosts[host].config.address);
}

// One that was cut off has not heard of its removal. The operator stops it before going on.
void Operator::stop_the_removed() {
    for (std::size_t host = 0; host < world_.hosts.size(); ++host) {
        const bool just_now = std::ranges::any_of(world_.list().seats, [&](const Seat& seat) {
            return seat.address == world_.hosts[host].config.address && seat.since == world_.list().epoch;
        });
        if (!keeps_down(host) || just_now || !world_.hosts[host].knows) continue;
        world_.after(0us, [this, host, process = world_.hosts[host].process] {
            if (world_.hosts[host].process == process) world_.crash(host);
            if (!world_.hosts[host].node && keeps_down(host)) world_.hosts[host].knows.reset();
        });
    }
}

bool Operator::finish() {
    finishing_ = true;
    for (Client* terminal : terminals_) terminal->die();
    world_.run_for(3 * lease_);  // for their last messages
    Client& terminal = *terminals_.front();
    for (const Duration end = world_.now() + 20 * lease_ + 10s; world_.now() < end;
         world_.run_for(lease_ / 4)) {
        const std::size_t host = world_.some_member();
        if (!world_.ready(host)) continue;
        terminal.die();
        terminal.move_to(host);
        terminal.ask(call::Change{.add = world_.hosts[host].config.address});
        world_.run_until([&] { return !terminal.busy() || !world_.hosts[host].node; }, end - world_.now());
        const MemberList& list = world_.list();
        if (!terminal.value || list.find(Role::joining) || list.find(Role::leaving)) continue;
        return true;
    }
    if (plan_.disks != Disks::kept &&
        std::ranges::any_of(
            terminal.progress,
            [](const std::string& line) { return line.find("may have forgotten") != std::string::npos; }) &&
        std::ranges::any_of(world_.hosts, [](const Host& host) { return !host.node; }))
        return false;
    throw Violation{"no change of members completes, long after the last fault"};
}

}  // namespace raa::sim
