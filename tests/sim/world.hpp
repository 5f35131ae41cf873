// Hosts, their clocks and disks, and the network between them, in virtual time. Each host runs the shipped
// Node. Scripted scenarios use it directly; run.cpp adds random faults and clients.
#pragma once

#include <fmt/format.h>

#include <deque>
#include <functional>
#include <utility>

#include "monitor/model/checker.hpp"
#include "node/core/node.hpp"
#include "tests/sim/clock_condition.hpp"
#include "tests/sim/coverage.hpp"
#include "tests/sim/oracle.hpp"
#include "tests/sim/random.hpp"

namespace raa::sim {

using namespace std::chrono_literals;

class Client;
using Action = std::function<void()>;

// The far end of a node's connection to a client.
class Caller {
public:
    virtual ~Caller() = default;
    virtual void hear(ClientId id, call::Reply reply) = 0;
    virtual void hang_up(ClientId id) = 0;  // the node's process has ended
};

struct Host {
    NodeConfig config;  // of its next process

    double rate = 1;  // of its clocks against true time; once it runs, use World::slew
    Duration slewed_at{};
    Duration counted{};  // by then
    Duration wall_error{};
    Duration stood_still{};  // time that its monotonic clock failed to count, against the model
    std::optional<StoredState> disk;
    std::map<std::string, Register> registers;  // on that disk, and lost with it
    bool expects_disk = false;                  // its process has read or written it
    std::optional<MemberList> knows;            // the latest that it has spoken of
    bool disk_full = false;
    Duration disk_latency = 1ms;

    std::unique_ptr<Node> node;
    std::uint64_t process = 0;  // changes when one ends
    bool paused = false;
    std::vector<std::function<void(Node&, Now)>> backlog;  // what arrived during a pause
    Duration wake = Duration::max();
    std::map<ClientId, Caller*> clients;
    std::vector<EventPtr> unpublished;
    std::optional<Failure> refusal;
    std::vector<std::string> log_lines;
};

class World {
public:
    World(const Settings& settings, std::uint64_t seed, std::vector<std::string>* trace = nullptr);
    World(const World&) = delete;
    World& operator=(const World&) = delete;
    ~World();

    Host& add_host();                       // beyond the group's size
    void make_applicant(std::size_t host);  // --join, with every other host
    void start(std::size_t host);
    void start_all();
    void crash(std::size_t host);
    void stop(std::size_t host);
    void hand_over(std::size_t host);
    void slew(std::size_t host, double rate);
    void pause(std::size_t host);
    void resume(std::size_t host);
    void set_link(std::size_t from, std::size_t to, bool works);
    void isolate(std::size_t host);
    void heal() { cuts_.clear(); }
    Client& add_client(std::size_t host);

    void after(Duration delay, Action action);
    void run_for(Duration span);
    bool run_until(const std::function<bool()>& done, Duration limit);

    // A host's clock, and how long it will truly be until that shows `instant`.
    [[nodiscard]] Now clock(std::size_t host) const;
    [[nodiscard]] Duration until(std::size_t host, Instant instant) const;
    [[nodiscard]] Duration now() const { return now_; }
    [[nodiscard]] bool ready(std::size_t host);
    [[nodiscard]] bool all_ready();

    // By the latest list that any node has spoken of.
    [[nodiscard]] const MemberList& list() const { return list_; }
    [[nodiscard]] bool is_member(std::size_t host) const {
        return list_.find(hosts[host].config.address).has_value();
    }
    [[nodiscard]] std::vector<std::size_t> members() const;
    std::size_t some_member();
    // From now on the list is this one's, whatever the members of the old group say.
    void replace_group(const Agreement& agreement);

    // Gives the host's process an input, unless that process has ended.
    void input(std::size_t host, std::uint64_t process, std::function<void(Node&, Now)> give);
    ClientId connect(std::size_t host, Caller& client, bool remote);
    const monitor::Summary& monitor_summary();

    template <class... Values>
    void log(fmt::format_string<Values...> format, Values&&... values) {
        if (trace_ != nullptr) write(fmt::format(format, std::forward<Values>(values)...));
    }

    // The delay of each copy of a message that arrives; by default one copy after a millisecond.
    std::function<std::vector<Duration>(std::size_t from, std::size_t to, const PeerMessage&)> network;
    std::function<void(std::size_t host, const Event&)> on_event;
    Action on_list;
    bool through_codec = false;
    bool tracing = false;

    std::deque<Host> hosts;
    std::map<LamportTime, std::map<std::size_t, LocalState>> checkpoints;
    Random random;
    Oracle oracle;
    Coverage coverage;

private:
    struct Appointment {
        Duration when;
        std::uint64_t order;
        Action action;
        bool operator>(const Appointment& other) const {
            return std::tie(when, order) > std::tie(other.when, other.order);
        }
    };

    void run_next();
    void step(std::size_t host);
    void post(std::size_t from, Outbox::Mail mail);
    bool save(Host& host, const StoredState& state, const std::vector<Register>& rows, bool all);
    void store(std::size_t host, Outbox& out);
    void observe(std::size_t host, const Outbox& out);
    void observe(std::size_t from, std::size_t to, const PeerMessage& message, bool lost);
    void observe_list(std::size_t host, const MemberList& list);
    void observe_change(const Payload& payload);
    void observe_staying_up(const Event& event);
    void publish(std::size_t host);
    void end_process(std::size_t host);
    void write(const std::string& line);

    Settings settings_;
    MemberList list_;
    bool replaced_ = false;
    std::optional<Epoch> inherited_;
    std::vector<std::string>* trace_;
    Duration now_{};
    std::vector<Appointment> agenda_;  // a heap
    std::uint64_t appointments_ = 0;
    std::uint64_t connections_ = 0;
    std::set<std::pair<std::size_t, std::size_t>> cuts_;
    std::set<std::pair<Incarnation, Incarnation>> dropped_;
    std::set<Incarnation> joined_;
    std::set<std::uint64_t> withdrawn_;                           // seals
    std::map<std::pair<Incarnation, std::uint64_t>, bool> open_;  // requests, and whether each is a reclaim
    std::vector<std::unique_ptr<Client>> clients_;
    ClockCondition clock_condition_;
    monitor::Checker monitor_;
};

}  // namespace raa::sim
