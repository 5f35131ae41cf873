// A client process around the shipped Session, with one call open at a time. It stays inside a lock for as
// long as the session allows, which is the worst that a correct client may do.
#pragma once

#include <set>

#include "node/client/session.hpp"
#include "tests/sim/world.hpp"

namespace raa::sim {

class Client {
public:
    Client(World& world, std::size_t host, std::string name)
        : world_{world}, host_{host}, node_{host}, name_{std::move(name)} {}

    void ask(Session::Question question);
    void acquire(const std::string& lock, Mode mode = Mode::exclusive, std::optional<Duration> wait = {}) {
        ask(call::Acquire{.lock = lock, .mode = mode, .wait = wait});
    }
    void release();                  // or gives the call up
    void die();                      // its socket closes, and a new process takes its place
    void fall_silent();              // it neither renews nor closes, and trusts its hold up to the deadline
    void move_to(std::size_t node);  // a remote client closes its connection, and opens one there
    // Makes it a remote client that is given these hosts' addresses, and chooses its node by itself.
    void fail_over(std::vector<std::size_t> given);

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
    std::vector<std::string> progress;

    bool remote = false;
    std::set<std::size_t> unreachable;  // hosts; a connection that loses a message carries none after it
    std::function<void(const Notice&)> on_notice;
    std::function<void(call::Request&)> tamper;
    std::function<Duration()> socket_delay = [] { return 50us; };

    // From the world.
    void hear(call::Reply reply);
    void hang_up();
    void clock_changed();

private:
    struct Connection {
        ClientId id{};
        std::uint64_t process{};
        bool broken{};
    };

    [[nodiscard]] Session new_session() const;
    void connect();
    void carry_out(Session::Move move);
    void send(call::Request request);
    bool carries();
    void disconnect();
    void leave_by_deadline();
    void pump();
    void notice(const Notice& notice);
    void enter(const notice::Held& held);
    void leave();
    void to_node(std::function<void(Node&, Now)> give);
    void from_node(Action action);
    [[nodiscard]] Instant now() const { return world_.clock(host_).steady; }

    World& world_;
    std::size_t host_;  // whose clock it reads
    std::size_t node_;
    std::string name_;
    std::vector<std::size_t> given_;
    Session session_;
    std::optional<Connection> connection_;
    std::optional<CallId> call_;
    Session::Question question_;
    std::vector<std::string> inside_;
    bool silent_ = false;
    std::uint64_t life_ = 0;  // changes when it closes a connection
    Duration wake_ = Duration::max();
    Duration last_up_{};  // a socket keeps order
    Duration last_down_{};
};

}  // namespace raa::sim
