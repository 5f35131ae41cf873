// A client process around the shipped Session, with one call open at a time. It stays inside a lock for as
// long as the session allows, which is the worst that a correct client may do.
#pragma once

#include <set>

#include "node/client/session.hpp"
#include "tests/sim/world.hpp"

namespace raa::sim {

class Client final : public Caller {
public:
    Client(World& world, std::size_t host, std::string name)
        : world_{world}, host_{host}, node_{host}, name_{std::move(name)} {}

    void ask(Session::Question question);
    void acquire(const std::string& lock, Mode mode = Mode::exclusive, std::optional<Duration> wait = {}) {
        ask(call::Acquire{.lock = lock, .mode = mode, .wait = wait});
    }
    void release();  // or gives the call up
    void say_goodbye();
    void die();                      // its socket closes, and a new process takes its place
    void fall_silent();              // it neither renews nor closes, and trusts its hold up to the deadline
    void move_to(std::size_t node);  // a remote client closes its connection, and opens one there
    // Makes it a remote client that is given these addresses, or these hosts', and chooses its node by
    // itself.
    void fail_over_among(std::vector<Address> given);
    void fail_over(const std::vector<std::size_t>& given);
    void reset_connections();  // as a load balancer may

    [[nodiscard]] bool busy() const { return call_.has_value(); }
    [[nodiscard]] bool holding() const { return !inside_.empty(); }
    [[nodiscard]] std::size_t node() const { return node_; }
    [[nodiscard]] const std::string& name() const { return name_; }

    // The outcome of the latest call.
    Token token{};
    std::optional<std::uint8_t> slot;
    std::optional<std::string> broken;
    std::optional<Ticket> ticket;
    bool warned = false;
    bool lost = false;
    std::optional<call::Failed> failed;
    std::optional<std::int64_t> value;
    std::optional<call::Status> status;
    std::optional<call::Stored> stored;
    std::vector<JobHistory> jobs;
    std::vector<std::string> progress;

    // These three are set before the first call.
    bool remote = false;
    bool withdraws = true;  // if it is remote
    std::optional<Duration> lease;
    std::set<std::size_t> unreachable;  // hosts; a connection that loses a message carries none after it
    // By default a member's address is its own number, and leads to its host. One that leads nowhere is
    // silent.
    std::function<std::vector<Address>(const Address&)> name_server = [](const Address& it) {
        return std::vector{it};
    };
    std::function<std::optional<std::size_t>(const Address&)> route = [this](const Address& it) {
        return host_at(it);
    };
    [[nodiscard]] std::optional<std::size_t> host_at(const Address& address) const;
    Duration look_up_time = 50us;
    Duration handshake_time = 200us;
    std::vector<Address> dialled;  // in order

    std::function<void(const Notice&)> on_notice;
    std::function<void(call::Request&)> tamper;
    std::function<Duration()> socket_delay = [] { return 50us; };

    // From the world.
    void hear(ClientId id, call::Reply reply) override;
    void hang_up(ClientId id) override;
    void clock_changed();

private:
    struct Connection {
        std::size_t node{};
        std::uint64_t process{};
        ClientId id{};  // 0 until the node has accepted it
        bool broken{};
        Duration last_up{};  // a socket keeps order
        Duration last_down{};
    };

    [[nodiscard]] Session new_session();
    void connect();
    void carry_out(Order order);
    void dial(ConnectionId id, const Address& numbers);
    void accept(ConnectionId id);
    void send(ConnectionId id, call::Request request);
    bool carries(Connection& connection) const;
    void end(ConnectionId id, const std::string& why);
    void close(ConnectionId id);
    void close_all();
    [[nodiscard]] ConnectionId known_as(ClientId id) const;
    void leave_by_deadline();
    void pump();
    void notice(const Notice& notice);
    void enter(const notice::Held& held);
    void leave();
    void to_node(Connection& connection, std::function<void(Node&, Now)> give);
    void from_node(ConnectionId id, Action action);
    void later(Duration delay, Action action);
    [[nodiscard]] Instant now() const { return world_.clock(host_).steady; }

    World& world_;
    std::size_t host_;  // whose clock it reads
    std::size_t node_;
    std::string name_;
    std::vector<Address> given_;
    Session session_;
    std::map<ConnectionId, Connection> connections_;
    ConnectionId latest_{};  // of a client that does not fail over, and so has one at most
    std::optional<CallId> call_;
    Session::Question question_;
    std::vector<std::string> inside_;
    bool begun_ = false;
    bool silent_ = false;
    std::uint64_t secrets_ = 0;
    std::uint64_t life_ = 0;  // changes when a new process takes its place
    Duration wake_ = Duration::max();
};

}  // namespace raa::sim
