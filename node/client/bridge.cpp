#include "node/client/bridge.hpp"

#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <map>
#include <span>
#include <thread>

#include "common/clock/spinner.hpp"
#include "common/net/guest.hpp"
#include "common/net/socket.hpp"

namespace raa {
namespace {

constexpr Duration last_words_linger = std::chrono::milliseconds{200};
constexpr Duration between_looks_at_departure{50};
// A node that has another secret hangs up, but so does a load balancer that has chosen a dead node. So each
// secret is tried several times.
constexpr std::size_t hang_ups_for_each_secret = 3;

// Never destroyed, as a program may use its clients while it exits.
std::weak_ptr<net::Network>& network_of_process() {
    static auto* const network = new std::weak_ptr<net::Network>;
    return *network;
}

class Bridge final : public Line {
public:
    explicit Bridge(net::ClientKeyFile key) : key_{std::move(key)}, secrets_{net::secrets_of(key_.key())} {
        const net::Guest guest;
        sources_ = Descriptor{epoll_create1(EPOLL_CLOEXEC)};
        bell_ = Descriptor{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
        add_source(bell_.get());
        network_ = network_of_process().lock();
        if (!network_) network_of_process() = network_ = std::make_shared<net::Network>(net::Secrets{});
    }

    ~Bridge() override {
        while (!connections_.empty()) close(connections_.begin()->first);
    }

    void post(Packet packet) override {
        std::string_view bytes = packet.bytes;
        if (packet.kind == Packet::Kind::look_up) return look_up(take_address(bytes));
        if (packet.kind == Packet::Kind::dial) return dial(packet.connection, take_address(bytes));
        const auto found = connections_.find(packet.connection);
        if (found == connections_.end()) return;
        if (packet.kind == Packet::Kind::close) return close(packet.connection);
        found->second.unsent.push_back(std::move(packet.bytes));
    }

    void flush() override {
        for (auto& [id, connection] : connections_) {
            if (connection.unsent.empty()) continue;
            if (connection.stalled) connection.stalled = !connection.socket->has_written_all();
            connection.send();
            // Sending may swallow the signal of what has arrived, for which another thread may be waiting.
            if (connection.socket->can_receive()) ring();
        }
    }

    [[nodiscard]] bool blocked() const override {
        return std::ranges::any_of(connections_, [](const auto& it) { return !it.second.unsent.empty(); });
    }

    // ZeroMQ's thread does the writing, and tells nobody when it has.
    void await_departure(Duration longest) override {
        const auto departed = [&] {
            return std::ranges::none_of(connections_, [](auto& it) { return it.second.is_departing(); });
        };
        if (departed() || spinner_.spin(departed)) return;
        for (const Instant until = host_instant() + longest; host_instant() < until;) {
            std::this_thread::sleep_for(between_looks_at_departure);
            flush();
            if (departed()) return;
            gather();  // the connection may have ended
            if (!reports_.empty()) ring();
        }
        for (auto& [id, connection] : connections_) connection.stalled = true;
    }

    std::optional<Packet> take() override {
        if (reports_.empty()) gather();
        if (reports_.empty()) {
            eventfd_t rings = 0;
            if (std::exchange(rung_, false)) eventfd_read(bell_.get(), &rings);
            return std::nullopt;
        }
        Packet first = std::move(reports_.front());
        reports_.pop_front();
        return first;
    }

    [[nodiscard]] int descriptor() const override { return sources_.get(); }
    [[nodiscard]] bool closed() const override { return false; }

    void disown() override {
        sources_ = {};
        bell_ = {};
        if (resolver_) ::close(resolver_->descriptor());
        if (!std::exchange(network_of_process(), {}).expired()) net::close_inherited_connections();
    }

private:
    struct Connection {
        net::Endpoint endpoint;
        std::optional<net::Socket> socket;  // none once it has ended
        net::ClientKey key;                 // that it has been dialled with
        std::size_t secret{};  // an index into secrets_, which has two while the group's is being changed
        std::size_t hang_ups{};
        bool probing{};  // to see whether it is a node that has hung up, or a load balancer that has none
        bool reached{};
        bool admitted{};
        bool stalled{};  // The node is not reading, so await_departure() does not wait for this one.
        std::deque<std::string> unsent;

        bool is_departing() { return !stalled && (!unsent.empty() || !socket->has_written_all()); }

        // It stops at the first message that does not fit, because the node must get them in order.
        void send() {
            while (!unsent.empty() && socket->send(unsent.front())) unsent.pop_front();
        }
    };

    void add_source(int source) {
        epoll_event readable{EPOLLIN, {}};
        if (epoll_ctl(sources_.get(), EPOLL_CTL_ADD, source, &readable) != 0) throw out_of_descriptors();
    }

    void ring() {
        if (!std::exchange(rung_, true)) eventfd_write(bell_.get(), 1);
    }

    void tell(Packet::Kind kind, ConnectionId id, std::string bytes = {}) {
        reports_.push_back({kind, id, std::move(bytes)});
        ring();
    }

    void look_up(const Address& address) try {
        if (const std::optional<net::Endpoint> numbers = net::as_numbers(address))
            return tell_of({address, {*numbers}});
        if (!resolver_) {
            const net::Guest guest;
            add_source(resolver_.emplace().descriptor());
        }
        resolver_->ask(address);
    } catch (const std::exception& error) {
        tell_of({address, {}, error.what()});
    }

    void tell_of(const net::Resolution& resolution) {
        std::string bytes = packed(resolution.address) + resolution.error;
        const std::size_t count = std::min(resolution.endpoints.size(), limits::members);
        for (const net::Endpoint& endpoint : std::span{resolution.endpoints}.first(count))
            bytes += packed({endpoint.ip, endpoint.port});
        tell(count == 0 ? Packet::Kind::not_found : Packet::Kind::found, {}, std::move(bytes));
    }

    void dial(ConnectionId id, const Address& numbers) {
        Connection connection{{numbers.host, numbers.port}};
        connection.secret = last_good_secret_;
        connect(id, connection);
        if (connection.socket) connections_.emplace(id, std::move(connection));
    }

    void connect(ConnectionId id, Connection& connection) try {
        drop_socket(connection);
        const net::Guest guest;
        connection.key = key_.key();
        const net::Secret& secret = secrets_[connection.secret % secrets_.size()];
        connection.socket = connection.probing ? network_->probe(connection.endpoint)
                                               : network_->dial_as(secret, connection.endpoint);
        add_source(connection.socket->descriptor());
        add_source(connection.socket->handshake_descriptor());
        ring();  // dialling has swallowed the signal of its first event
    } catch (const std::exception& error) {
        end(id, connection, Packet::Kind::ended, error.what());
    }

    // One message of each connection at a time. While the client does not read, the rest waits in ZeroMQ,
    // and then at the node.
    void gather() {
        for (auto& [id, connection] : connections_) {
            if (!receive(id, connection)) follow_handshake(id, connection);
        }
        std::erase_if(connections_, [](const auto& it) { return !it.second.socket; });
        if (!resolver_) return;
        for (const net::Resolution& resolution : resolver_->take()) tell_of(resolution);
    }

    bool receive(ConnectionId id, Connection& connection) {
        const std::optional<net::Message> message = connection.socket->receive();
        if (!message) return false;
        if (connection.probing) {
            // After a first success, the cause may as well be a load balancer with some dead nodes.
            end(id, connection, ever_admitted_ ? Packet::Kind::ended : Packet::Kind::denied,
                "it hangs up, as it does if it has no secret or another than the key was made with; check "
                "that, or get a key for this group");
            return true;
        }
        const std::string_view body = message->body;
        for (std::size_t at = 0; at < body.size(); at += Packet::most_bytes)
            reports_.push_back({Packet::Kind::data, id, std::string{body.substr(at, Packet::most_bytes)}});
        if (body.empty()) end(id, connection, Packet::Kind::ended, "it has closed the connection");
        return true;
    }

    void follow_handshake(ConnectionId id, Connection& connection) {
        while (connection.socket) {
            const std::optional<net::Handshake> outcome = connection.socket->next_handshake();
            if (connection.socket->has_connected() && !std::exchange(connection.reached, true))
                tell(Packet::Kind::reached, id);
            if (!outcome) return;
            on_handshake(id, connection, connection.probing ? net::Handshake::closed : *outcome);
        }
    }

    void on_handshake(ConnectionId id, Connection& connection, net::Handshake outcome) {
        if (outcome == net::Handshake::succeeded) {
            connection.admitted = ever_admitted_ = true;
            last_good_secret_ = connection.secret;
            return tell(Packet::Kind::admitted, id);
        }
        const bool hung_up =
            outcome == net::Handshake::wrong_secret || outcome == net::Handshake::secret_only_here;
        if (hung_up && ++connection.hang_ups < hang_ups_for_each_secret * secrets_.size()) {
            ++connection.secret;
            return connect(id, connection);
        }
        // The key file is read again only after a refusal, since a file system that hangs would delay
        // renewals.
        if (about_secret(outcome) && key_.read_again()) secrets_ = net::secrets_of(key_.key());
        if (about_secret(outcome) && connection.key != key_.key()) {
            connection.hang_ups = 0;
            return connect(id, connection);
        }
        connection.probing |= hung_up;
        if (hung_up) return connect(id, connection);
        while (connection.socket && receive(id, connection)) continue;  // the node's last words
        end(id, connection, about_secret(outcome) ? Packet::Kind::denied : Packet::Kind::ended,
            std::string{explain(outcome)});
    }

    void end(ConnectionId id, Connection& connection, Packet::Kind kind, std::string why) {
        tell(kind, id, std::move(why));
        drop_socket(connection);
    }

    void close(ConnectionId id) {
        Connection connection = std::move(connections_.extract(id).mapped());
        if (connection.admitted) {
            connection.unsent.emplace_back();
            connection.send();
            connection.socket->linger(last_words_linger);
        }
        drop_socket(connection);
    }

    // ZeroMQ closes its descriptors later, and a child of fork() may keep copies, so they would stay in the
    // set.
    void drop_socket(Connection& connection) {
        if (!connection.socket) return;
        for (const int source : {connection.socket->descriptor(), connection.socket->handshake_descriptor()})
            epoll_ctl(sources_.get(), EPOLL_CTL_DEL, source, nullptr);
        connection.socket.reset();
    }

    net::ClientKeyFile key_;
    net::Secrets secrets_;
    std::size_t last_good_secret_{};
    bool ever_admitted_{};

    std::shared_ptr<net::Network> network_;
    std::optional<net::Resolver> resolver_;
    std::map<ConnectionId, Connection> connections_;
    std::deque<Packet> reports_;
    Descriptor sources_;  // an epoll set
    Descriptor bell_;     // is in that set, and rings for news that no other source signals
    bool rung_{};

    Spinner spinner_;
};

}  // namespace

std::unique_ptr<Line> make_bridge(const net::ClientKeyFile& key) {
    return std::make_unique<Bridge>(key);
}

}  // namespace raa
