#include "tests/sim/world.hpp"

#include <cmath>

#include "common/codec/codec.hpp"
#include "tests/sim/client.hpp"

namespace raa::sim {
namespace {

constexpr Duration wall_at_start = 1'800'000'000s;
constexpr std::uint64_t most_appointments = 20'000'000;

Duration boot_time(std::size_t host) {
    return 1000s * static_cast<std::int64_t>(host + 1);
}

PeerMessage recoded(const PeerMessage& message) {
    return std::get<PeerMessage>(codec::decode_inbound(codec::encode(message)).at(0));
}

}  // namespace

World::World(const Settings& settings, std::uint64_t seed, std::vector<std::string>* trace)
    : random{seed}, settings_{settings}, trace_{trace} {
    Agreement founders{settings};
    while (hosts.size() < settings.size) founders.members.push_back(add_host().config.address);
    list_ = MemberList::of(founders);
}

World::~World() = default;

// Host i is member i, is named n<i>, and is told of the host before it.
Host& World::add_host() {
    NodeConfig config{.address = {"host", static_cast<std::uint16_t>(hosts.size() + 1)},
                      .name = fmt::format("n{}", hosts.size()),
                      .settings = settings_,
                      .boot = "the first"};
    if (!hosts.empty()) {
        config.peers = {hosts.back().config.address};
        config.settings.ephemeral = hosts.back().config.settings.ephemeral;
    }
    return hosts.emplace_back(Host{std::move(config)});
}

void World::make_applicant(std::size_t host) {
    NodeConfig& config = hosts[host].config;
    config.join = true;
    config.peers.clear();
    for (const Host& other : hosts) {
        if (other.config.address != config.address) config.peers.push_back(other.config.address);
    }
}

std::vector<std::size_t> World::members() const {
    std::vector<std::size_t> all;
    for (const Address& address : list_.addresses()) all.push_back(address.port - 1U);
    return all;
}

std::size_t World::some_member() {
    const std::vector<std::size_t> all = members();
    return all[random.below(all.size())];
}

void World::replace_group(const Agreement& agreement) {
    list_ = MemberList::of(agreement);
    replaced_ = true;
}

Client& World::add_client(std::size_t host) {
    return *clients_.emplace_back(
        std::make_unique<Client>(*this, host, fmt::format("c{}@n{}", clients_.size(), host)));
}

Now World::clock(std::size_t host) const {
    const auto elapsed =
        hosts[host].counted + std::chrono::floor<Duration>((now_ - hosts[host].slewed_at) * hosts[host].rate);
    return {Instant{boot_time(host) + elapsed - hosts[host].stood_still},
            WallTime{wall_at_start + now_ + hosts[host].wall_error}};
}

Duration World::until(std::size_t host, Instant instant) const {
    if (instant <= clock(host).steady) return 0us;
    const Duration elapsed =
        instant.time_since_epoch() - boot_time(host) + hosts[host].stood_still - hosts[host].counted;
    const auto when = hosts[host].slewed_at + std::chrono::ceil<Duration>(elapsed / hosts[host].rate);
    return std::max(when - now_, 1us);
}

void World::after(Duration delay, Action action) {
    if (++appointments_ > most_appointments) throw Violation{"something spins: the run takes too many steps"};
    agenda_.push_back({now_ + delay, appointments_, std::move(action)});
    std::ranges::push_heap(agenda_, [](const auto& one, const auto& other) { return one > other; });
}

void World::run_next() {
    std::ranges::pop_heap(agenda_, [](const auto& one, const auto& other) { return one > other; });
    const Appointment next = std::move(agenda_.back());
    agenda_.pop_back();
    now_ = next.when;
    next.action();
}

bool World::run_until(const std::function<bool()>& done, Duration limit) {
    const Duration end = now_ + limit;
    while (!done()) {
        if (agenda_.empty() || agenda_.front().when > end) {
            now_ = end;
            return false;
        }
        run_next();
    }
    return true;
}

void World::run_for(Duration span) {
    run_until([] { return false; }, span);
}

void World::start(std::size_t host) {
    Host& it = hosts[host];
    if (it.node) return;
    it.refusal.reset();
    log("n{} is started", host);
    it.config.seed = random.next();
    it.config.ticket_key = fmt::format("{:032x}", random.next());
    it.config.stored = it.config.settings.ephemeral ? std::nullopt : it.disk;
    it.expects_disk = it.disk.has_value();
    if (!it.disk) it.registers.clear();
    std::vector<Register> registers;
    registers.reserve(it.registers.size());
    for (const auto& [key, row] : it.registers) registers.push_back(row);
    try {
        it.node = std::make_unique<Node>(it.config, clock(host), std::move(registers));
    } catch (const Failure& refusal) {
        if (!it.disk || !it.disk->removed) throw;
        it.refusal = refusal;
        return;
    }
    it.node->trace(tracing);
    step(host);
}

void World::start_all() {
    for (std::size_t host = 0; host < hosts.size(); ++host) start(host);
}

void World::crash(std::size_t host) {
    if (!hosts[host].node) return;
    log("n{} CRASHES", host);
    if (!hosts[host].unpublished.empty()) coverage.reach(Path::lost_events);
    hosts[host].unpublished.clear();
    end_process(host);
}

void World::end_process(std::size_t host) {
    Host& it = hosts[host];
    publish(host);
    it.node.reset();
    ++it.process;
    it.paused = false;
    it.backlog.clear();
    it.wake = Duration::max();
    for (const auto& [id, client] : std::exchange(it.clients, {})) client->hang_up(id);
}

void World::stop(std::size_t host) {
    log("n{} is told to stop", host);
    input(host, hosts[host].process, [](Node& node, Now now) { node.stop(now); });
}

void World::hand_over(std::size_t host) {
    log("n{} is told to hand over", host);
    input(host, hosts[host].process, [](Node& node, Now now) { node.hand_over(now); });
}

void World::slew(std::size_t host, double rate) {
    log("n{}'s clock runs at {:.3f}", host, rate);
    coverage.reach(Path::slew);
    Host& it = hosts[host];
    it.counted += std::chrono::floor<Duration>((now_ - it.slewed_at) * it.rate);
    it.slewed_at = now_;
    it.rate = rate;
    // Their timers follow the clock.
    if (it.node && !it.paused) step(host);
    for (const std::unique_ptr<Client>& client : clients_) client->clock_changed();
}

void World::pause(std::size_t host) {
    log("n{} FREEZES", host);
    hosts[host].paused = hosts[host].node != nullptr;
}

void World::resume(std::size_t host) {
    Host& it = hosts[host];
    if (!std::exchange(it.paused, false)) return;
    log("n{} thaws", host);
    // Inputs first, timers last: the order in which a stale PONG could do harm.
    for (const auto& give : std::exchange(it.backlog, {})) give(*it.node, clock(host));
    step(host);
}

void World::set_link(std::size_t from, std::size_t to, bool works) {
    if (works ? cuts_.erase({from, to}) != 0 : cuts_.insert({from, to}).second) {
        log("n{} -> n{} {}", from, to, works ? "heals" : "is CUT");
    }
}

void World::isolate(std::size_t host) {
    for (std::size_t other = 0; other < hosts.size(); ++other) {
        set_link(host, other, false);
        set_link(other, host, false);
    }
}

bool World::ready(std::size_t host) {
    if (!hosts[host].node || hosts[host].paused) return false;
    const std::optional<Heartbeat> heartbeat = hosts[host].node->heartbeat(clock(host));
    return heartbeat && heartbeat->readiness == Readiness::ready;
}

bool World::all_ready() {
    return std::ranges::all_of(members(), [&](std::size_t host) { return ready(host); });
}

ClientId World::connect(std::size_t host, Caller& client, bool remote) {
    const ClientId id{++connections_};
    hosts[host].clients[id] = &client;
    input(host, hosts[host].process, [id, remote](Node& node, Now now) {
        node.connected(now, id, {.remote = remote ? std::optional{true} : std::nullopt}, {true, remote});
    });
    return id;
}

void World::input(std::size_t host, std::uint64_t process, std::function<void(Node&, Now)> give) {
    Host& it = hosts[host];
    if (!it.node || it.process != process) return;
    if (it.paused) return it.backlog.push_back(std::move(give));
    give(*it.node, clock(host));
    step(host);
}

void World::step(std::size_t host) {
    Host& it = hosts[host];
    Outbox& out = it.node->step(clock(host));
    observe(host, out);
    for (Outbox::Mail& mail : out.mail) post(host, std::move(mail));
    for (Outbox::Reply& reply : out.replies) {
        if (const auto client = it.clients.find(reply.to); client != it.clients.end())
            client->second->hear(reply.to, std::move(reply.reply));
    }
    store(host, out);
    if (out.stopped || out.refused) {
        it.refusal = out.refused;
        if (it.refusal) log("n{} is refused: {}", host, it.refusal->what());
        if (it.refusal && list_.has_removed(it.config.address)) coverage.reach(Path::removed_member_refused);
        return end_process(host);
    }
    if (out.settings) {
        it.config.settings = *out.settings;
        end_process(host);
        return start(host);
    }
    out.clear();

    const Instant next = it.node->next_step();
    if (next == never) return;
    if (const Duration wake = now_ + until(host, next); wake < it.wake) {
        it.wake = wake;
        after(wake - now_, [this, host] {
            if (hosts[host].wake != now_) return;
            hosts[host].wake = Duration::max();
            if (!hosts[host].paused) step(host);
        });
    }
}

void World::post(std::size_t from, Outbox::Mail mail) {
    const std::size_t to = mail.to.port - 1U;
    if (const auto* introduce = std::get_if<Introduce>(&mail.message);
        introduce != nullptr && introduce->list)
        observe_list(from, *introduce->list);
    if (to >= hosts.size()) return;
    std::vector<Duration> delays;
    if (!cuts_.contains({from, to}))
        delays = network ? network(from, to, mail.message) : std::vector<Duration>{1ms};
    observe(from, to, mail.message, delays.empty());
    if (delays.empty()) return;

    if (through_codec) mail.message = recoded(mail.message);
    const auto message = std::make_shared<const PeerMessage>(std::move(mail.message));
    for (const Duration delay : delays) {
        // It reaches whichever process has the address by then.
        after(delay, [this, to, message] {
            input(to, hosts[to].process, [message](Node& node, Now now) {
                std::visit([&](const auto& kind) { node.receive(now, kind); }, *message);
            });
        });
    }
}

// As the server does, it refuses to add some registers to a database that has been removed.
bool World::save(Host& host, const StoredState& state, const std::vector<Register>& rows, bool all) {
    if (!host.disk && host.expects_disk && !all) return false;
    host.expects_disk = true;
    host.disk = through_codec ? codec::decode_state(codec::encode(state)) : state;
    if (all) host.registers.clear();
    for (const Register& row : rows) {
        if (row.exists()) host.registers[row.key] = row;
        if (!row.exists() && host.registers.erase(row.key) != 0) coverage.reach(Path::register_erased);
    }
    return true;
}

void World::store(std::size_t host, Outbox& out) {
    const auto write_to_disk = [&](std::function<bool()> change,
                                   std::function<void(Node&, Now, std::optional<std::string>)> done) {
        after(hosts[host].disk_latency, [this, host, change = std::move(change), done = std::move(done),
                                         process = hosts[host].process] {
            if (hosts[host].process != process) return;
            const bool full = hosts[host].disk_full || !change();
            if (full) coverage.reach(Path::failed_write);
            input(host, process, [done, full](Node& node, Now now) {
                done(node, now, full ? std::optional<std::string>{"No space left on device"} : std::nullopt);
            });
        });
    };
    if (out.save) {
        write_to_disk([this, host, state = std::move(*out.save), rows = std::move(out.registers),
                       all = out.all_registers] { return save(hosts[host], state, rows, all); },
                      [](Node& node, Now now, const auto& error) { node.saved(now, error); });
    }
    for (const LocalState& state : out.checkpoints) {
        write_to_disk(
            [this, host, state] {
                checkpoints[state.at][host] = state;
                return true;
            },
            [at = state.at](Node& node, Now now, const auto& error) {
                node.checkpoint_written(now, at, error);
            });
    }
}

}  // namespace raa::sim
