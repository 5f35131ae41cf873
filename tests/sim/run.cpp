#include "tests/sim/run.hpp"

#include "common/protocol/timing.hpp"
#include "tests/sim/operator.hpp"
#include "tests/sim/owner.hpp"
#include "tests/sim/reformer.hpp"
#include "tests/sim/staying_up.hpp"
#include "tests/sim/user.hpp"

namespace raa::sim {
namespace {

constexpr double worst_drift = 0.105;

class Run {
public:
    Run(Algorithm algorithm, std::uint64_t seed, std::vector<std::string>* trace)
        : planner_{seed},
          plan_{algorithm, seed % 4 == 0 || seed >= only_changes_from, planner_},
          world_{plan_.settings, planner_.next(), trace} {}

    Coverage play() {
        world_.log("{}", plan_.describe());
        prepare();
        world_.after(random_.up_to(2 * lease_), [this] { inflict(); });
        world_.run_for(lease_ * (plan_.changes ? 8 : plan_.calm ? 4 : 6));
        if (plan_.calm && !plan_.changes) measure_skew();
        recover();
        if (operator_ && !operator_->finish()) return world_.coverage;
        if (operator_) expect_nobody_wrongly_dead();
        expect_no_lease_lost();
        expect_everybody_served(lease_);
        expect_nothing_left();
        if (plan_.owners > 0 && random_.chance(0.25)) expect_registers_erased();
        if (!plan_.new_group) expect_staying_up();
        expect_quiet_monitor();  // a monitor watches only one group
        if (plan_.new_group) expect_new_groups();
        return world_.coverage;
    }

private:
    void prepare() {
        world_.through_codec = random_.chance(0.01);
        world_.tracing = random_.chance(0.05);
        world_.network = [this](std::size_t from, std::size_t, const PeerMessage& message) {
            if (faulty_ && plan_.changes && plan_.crashes) strike_proposer(from, message);
            return fate();
        };
        while (world_.hosts.size() < size_) world_.add_host();
        // A node that is slow to acknowledge may be passed over by one that has yet to join.
        const Duration least = std::ranges::min(plan_.patience);
        const bool patient =
            least == endless_patience || (least >= 4 * plan_.latency && plan_.latency <= 5ms);
        const bool ordered =
            plan_.settings.algorithm == Algorithm::lamport ||
            (plan_.settings.algorithm == Algorithm::ricart_agrawala && !plan_.retention && patient);
        world_.oracle.promises.stamp_order = plan_.calm && ordered;

        const auto first_time = random_.pick<std::uint64_t>({0, 0, (1ULL << 31U) - 20, (1ULL << 32U) - 20});
        for (std::size_t index = 0; index < size_; ++index) {
            Host& host = world_.hosts[index];
            host.config.retention = plan_.retention;
            host.config.patience = plan_.patience[index];
            if (index >= plan_.settings.size) world_.make_applicant(index);
            host.config.clock_offset = random_.up_to(20s);
            host.disk = StoredState{.last_checkpoint = LamportTime{first_time}};
            if (plan_.drift) host.rate = some_rate();
            if (plan_.wall_steps) host.wall_error = random_.up_to(2h) - 1h;
            if (plan_.bad_disks) host.disk_latency = random_.up_to(plan_.shorter_lease() / 10);
            if (plan_.slow_disks && random_.chance(0.6))
                world_.after(random_.up_to(3 * lease_), [this, &host] { host.disk_latency = outage(); });
            world_.after(random_.up_to(lease_ / 10), [this, index] { world_.start(index); });
        }
        while (users_.size() < plan_.clients) users_.emplace_back(world_, plan_, random_.below(size_));
        while (owners_.size() < plan_.owners)
            owners_.emplace_back(world_, plan_, fmt::format("owner{}", owners_.size()));
        if (plan_.changes) operator_.emplace(world_, plan_);
    }

    // A change takes so short a time that other crashes seldom meet it.
    void strike_proposer(std::size_t host, const PeerMessage& message) {
        const auto* frame = std::get_if<Frame>(&message);
        const auto* segment = frame == nullptr ? nullptr : std::get_if<Segment>(&frame->body);
        if (segment == nullptr || segment->messages.empty()) return;
        const auto* paxos = std::get_if<PaxosMessage>(&segment->messages.back()->payload);
        if (paxos == nullptr || !random_.chance(0.03)) return;
        if (paxos->verb == PaxosVerb::accept) world_.coverage.reach(Path::proposer_died);
        world_.after(random_.up_to(plan_.latency), [this, host] {
            if (faulty_) end(host, false, outage());
        });
    }

    double some_rate() { return 1 + worst_drift * random_.pick({-1.0, 1.0, 2 * random_.unit() - 1}); }

    std::vector<Duration> fate() {
        const auto delay = [&] {
            return 5us +
                   random_.up_to(faulty_ && random_.chance(plan_.straggling) ? 2 * lease_ : plan_.latency);
        };
        if (faulty_ && random_.chance(plan_.loss)) return {};
        if (faulty_ && random_.chance(plan_.duplication))
            return {delay(), delay() + random_.up_to(3 * lease_)};
        return {delay()};
    }

    // Lengths cluster around one lease, where the protocol's decisions fall.
    Duration outage() {
        return random_.chance(0.3) ? random_.up_to(lease_ / 10) : random_.up_to(lease_ * 5 / 2);
    }

    void inflict() {
        if (!faulty_ || plan_.calm) return;
        const std::size_t host = random_.below(size_);
        const std::size_t kind = random_.below(12);
        if (kind < 3 && plan_.partitions) partition(host);
        if ((kind == 3 || kind == 4) && plan_.crashes) end(host, false, outage());
        if (kind == 5 && plan_.stops) end(host, true, outage());
        if (kind == 6 && plan_.pauses) {
            world_.pause(host);
            world_.after(outage(), [this, host] { world_.resume(host); });
        }
        if (kind == 7 && plan_.wall_steps)
            world_.hosts[host].wall_error += random_.pick<Duration>({-1h, 1h, -5s});
        if (kind == 8 && plan_.bad_disks) {
            world_.hosts[host].disk_full = true;
            world_.after(outage(), [this, host] { world_.hosts[host].disk_full = false; });
        }
        if (kind == 9 && plan_.drift) world_.slew(host, some_rate());
        if (kind == 10 && plan_.drains) {
            drain(host, false);
            world_.after(outage(), [this, host] { drain(host, true); });
        }
        if (kind == 11 && plan_.lost_files && may_lose_memory(host)) remove_state_file(host);
        world_.after(random_.up_to(lease_ / random_.pick({1, 2, 8})), [this] { inflict(); });
    }

    // One host, one link, or two sides; in both directions or in one.
    void partition(std::size_t host) {
        std::vector<bool> inside(size_);
        const bool sides = random_.chance(0.3);
        for (std::size_t other = 0; other < size_; ++other)
            inside[other] = other == host || (sides && random_.chance(0.4));
        const double share = random_.pick({1.0, 1.0, 0.5});
        const std::size_t directions = random_.pick<std::size_t>({1, 2, 3, 3});
        const Duration length = outage();
        const auto cut = [&](std::size_t from, std::size_t to) {
            world_.set_link(from, to, false);
            world_.after(length, [this, from, to] { world_.set_link(from, to, true); });
        };
        for (std::size_t one = 0; one < size_; ++one) {
            for (std::size_t other = 0; other < size_; ++other) {
                if (!inside[one] || inside[other] || !random_.chance(share)) continue;
                if ((directions & 1U) != 0) cut(one, other);
                if ((directions & 2U) != 0) cut(other, one);
            }
        }
    }

    void drain(std::size_t host, bool undo) {
        world_.coverage.reach(Path::drain);
        world_.add_client(host).ask(call::Drain{.undo = undo});
    }

    // The node notices after a while, and writes the file again. If it crashes first, it has lost its disk.
    void remove_state_file(std::size_t host) {
        if (!world_.hosts[host].node || !world_.hosts[host].disk) return;
        world_.log("n{}'s state file is REMOVED", host);
        world_.coverage.reach(Path::state_file_lost);
        lose_disk(host);
        world_.after(random_.up_to(lease_ / 2), [this, host, process = world_.hosts[host].process] {
            world_.input(host, process, [](Node& node, Now now) { node.state_lost(now); });
        });
    }

    [[nodiscard]] bool may_lose_memory(std::size_t host) const {
        return reformer_ ? reformer_->may_lose_memory(host) : !operator_ || operator_->may_lose_memory(host);
    }

    void end(std::size_t host, bool cleanly, Duration downtime) {
        const bool may_forget = may_lose_memory(host);
        if (!cleanly) world_.crash(host);
        if (cleanly) random_.chance(0.5) ? world_.stop(host) : world_.hand_over(host);
        const bool wipe = !cleanly && may_forget && plan_.disks == Disks::unreliable && random_.chance(0.5);
        if (wipe) lose_disk(host);
        if (!cleanly && random_.chance(0.3)) world_.hosts[host].config.boot += '+';  // the host has rebooted
        if (wipe || plan_.disks == Disks::none) lose_memory(host);
        restart(host, downtime);
    }

    void restart(std::size_t host, Duration delay) {
        world_.after(delay, [this, host, process = world_.hosts[host].process] {
            const Host& it = world_.hosts[host];
            if (it.node && it.process == process && stopping(host)) return restart(host, lease_ / 10);
            start(host);
        });
    }

    void start(std::size_t host) {
        const Host& it = world_.hosts[host];
        if (it.node || (reformer_ ? reformer_->keeps_down(host) : operator_ && operator_->keeps_down(host)))
            return;
        if (emptied_.erase(host) != 0 && !it.disk) {
            world_.coverage.reach(Path::disk_lost);
            lose_memory(host);
        }
        world_.start(host);
    }

    bool stopping(std::size_t host) {
        if (world_.hosts[host].paused) return true;  // it may not have heard yet
        const std::optional<Heartbeat> heartbeat = world_.hosts[host].node->heartbeat(world_.clock(host));
        return heartbeat && heartbeat->readiness == Readiness::stopping;
    }

    // Without a disk, tokens rest on true wall clocks, and on a lease that outlasts the counters' lead over
    // them.
    void lose_memory(std::size_t host) {
        Oracle::Promises& promises = world_.oracle.promises;
        amnesiacs_.insert(host);
        promises.tokens_rise &= plan_.disks == Disks::none && !plan_.wall_steps && lease_ >= 3s;
        promises.counts_safe = false;
        promises.counts_kept &= amnesiacs_.size() == 1 && plan_.settings.size > 1 && !reformer_;
    }

    // Registers are kept while the members that have yet to copy what they lost are a minority.
    void lose_disk(std::size_t host) {
        world_.hosts[host].disk.reset();
        emptied_.insert(host);
        std::size_t voters = 0;
        std::size_t lacking = 0;
        for (const Seat& seat : world_.list().seats) {
            const std::optional<StoredState>& disk = world_.hosts[seat.address.port - 1U].disk;
            // A member that is leaving may be gone from the next list, which some may have chosen already.
            voters += seat.role == Role::voter ? 1 : 0;
            lacking += seat.taken() && (!disk || !disk->agreement || disk->lacks_records) ? 1 : 0;
        }
        if (2 * lacking >= voters || reformer_) world_.oracle.lose_registers();
    }

    // The bound that docs/course/clocks.md derives.
    void measure_skew() {
        std::vector<WallTime> readings;
        readings.reserve(size_);
        for (std::size_t host = 0; host < size_; ++host)
            readings.push_back(world_.hosts[host].node->heartbeat(world_.clock(host))->time);
        const double drift = plan_.drift ? worst_drift : 0;
        const Duration between_messages = lease_ / 10 * (size_ < 8 ? 100 : 210) / 100;
        const auto bound = 2 * drift * between_messages / (1 - drift) + (1 + drift) * (plan_.latency + 5us);
        const auto [least, most] = std::ranges::minmax(readings);
        if (most - least > bound)
            throw Violation{
                fmt::format("clocks are {} us apart, above {:.0f}", (most - least).count(), bound.count())};
        world_.coverage.reach(Path::skew_measured);
    }

    void recover() {
        world_.log("the faults end");
        faulty_ = false;
        world_.heal();
        for (std::size_t host = 0; host < size_; ++host) {
            world_.hosts[host].disk_full = false;
            if (plan_.slow_disks) world_.hosts[host].disk_latency = 1ms;
            world_.resume(host);
            start(host);
            if (plan_.drains) drain(host, true);
        }
        for (User& user : users_) user.wind_down();
        for (Owner& owner : owners_) owner.wind_down();
    }

    void expect_nobody_wrongly_dead() {
        if (plan_.calm && world_.coverage[Path::dead_member_removed] > 0)
            throw Violation{"a member was removed as dead, with no fault"};
    }

    // Neither a change of members nor a slow disk is a fault.
    void expect_no_lease_lost() {
        if (plan_.calm && world_.coverage[Path::expiry_while_holding] > 0)
            throw Violation{"a holder's node lost its lease, with no fault"};
    }

    void expect_everybody_served(Duration lease) {
        for (User& user : users_) user.leave_if_removed();
        const auto served = [&] {
            return std::ranges::all_of(users_, &User::done) && std::ranges::all_of(owners_, &Owner::done);
        };
        if (world_.run_until(served, 14 * lease)) return;
        const auto user = std::ranges::find_if_not(users_, &User::done);
        throw Violation{fmt::format("{} is still waiting, 14 leases after the last fault",
                                    user != users_.end() ? user->name() : "an owner")};
    }

    void expect_nothing_left() {
        std::vector<Client*> inspectors;
        inspectors.reserve(size_);
        for (const std::size_t host : world_.members()) inspectors.push_back(&world_.add_client(host));
        const auto tidy = [&](Client* inspector) {
            inspector->ask(call::Inspect{});
            world_.run_until([&] { return !inspector->busy(); }, 10 * lease_);
            const std::optional<call::Status>& status = inspector->status;
            return status && status->readiness == Readiness::ready && status->claims.empty() &&
                   status->remembered == 0 && status->noted.value_or(0) == 0 && status->unanswered.empty();
        };
        for (int attempt = 0; attempt < 24; ++attempt) {
            std::erase_if(inspectors, tidy);
            if (inspectors.empty()) return;
            world_.run_for(lease_ / 4);
        }
        throw Violation{
            fmt::format("{} finds its node not ready, or requests left on it", inspectors.front()->name())};
    }

    void expect_registers_erased() {
        const auto has_one = [&](std::size_t host) {
            const auto& rows = world_.hosts[host].registers;
            return rows.lower_bound(register_key(RegisterKind::lock)) != rows.end();  // these sort last
        };
        for (int attempt = 0; std::ranges::any_of(world_.members(), has_one); ++attempt) {
            // A read that finds a register half erased writes it again.
            if (attempt == 12) std::ranges::for_each(owners_, &Owner::retire);
            if (attempt == 36)
                throw Violation{"a lock's register is still on a disk, long after its last hold"};
            world_.run_for(lease_ / 4);
        }
    }

    void expect_staying_up() {
        if (plan_.settings.algorithm != Algorithm::ricart_agrawala || world_.members().size() < 3 ||
            !random_.chance(0.15))
            return;
        // By now the last fault is over, and every witness has run for long enough to vouch.
        world_.run_for(6 * lease_);
        // The restarted node's first rounds must fit in what is left of the lease.
        const bool quick = plan_.latency <= lease_ / 200;
        quick&& random_.chance(0.5) ? expect_reclaim(world_, plan_) : expect_passing_over(world_, plan_);
    }

    void expect_new_groups() {
        reformer_.emplace(world_, plan_, [this](std::size_t host, Duration downtime) {
            end(host, random_.chance(0.3), downtime);
        });
        plan_.calm = plan_.checkpoints = false;  // restarting every member is a fault in itself
        serve_through([this] { reformer_->form_another_group(); });
        if (reformer_->can_return()) serve_through([this] { reformer_->return_to_first_group(); });
    }

    // Clients hold locks in the old group as the operator begins, and all the faults go on meanwhile.
    void serve_through(const Action& re_form) {
        const auto add_users = [&] {
            for (std::size_t count = 0; count < plan_.clients; count += 2)
                users_.emplace_back(world_, plan_, world_.some_member());
        };
        add_users();
        world_.run_for(2 * lease_);
        re_form();
        size_ = plan_.hosts = world_.hosts.size();
        add_users();
        faulty_ = true;
        inflict();
        world_.run_for(6 * lease_);
        recover();
        expect_everybody_served(std::max(lease_, plan_.new_lease));
        world_.coverage.reach(Path::new_group);
    }

    void expect_quiet_monitor() {
        const monitor::Summary& summary = world_.monitor_summary();
        const bool may_overlap = plan_.owners > 0 && !world_.oracle.promises.registers_kept;
        if ((summary.overlaps > 0 && !may_overlap) || summary.missed > 0 ||
            (summary.token_faults > 0 && world_.oracle.promises.tokens_rise)) {
            throw Violation{fmt::format(
                "the monitor reports {} overlaps, {} token faults and {} missed events{}", summary.overlaps,
                summary.token_faults, summary.missed,
                summary.alarm ? fmt::format(", first at token {}", raw(summary.alarm->first.token())) : "")};
        }
    }

    Random planner_;
    Plan plan_;
    World world_;
    Random& random_ = world_.random;
    Duration lease_ = plan_.settings.lease;
    std::size_t size_ = plan_.hosts;
    std::optional<Operator> operator_;
    std::optional<Reformer> reformer_;
    std::deque<User> users_;
    std::deque<Owner> owners_;
    std::set<std::size_t> emptied_;  // since they last started
    std::set<std::size_t> amnesiacs_;
    bool faulty_ = true;
};

}  // namespace

Coverage run(Algorithm algorithm, std::uint64_t seed, std::vector<std::string>* trace) {
    return Run{algorithm, seed, trace}.play();
}

}  // namespace raa::sim
