#include "node/client/bridge.hpp"

#include <fmt/format.h>

#include "common/clock/host.hpp"
#include "common/net/socket.hpp"
#include "common/text/text.hpp"
#include "node/client/channel.hpp"

namespace raa {
namespace {

constexpr Duration last_words_linger = std::chrono::milliseconds{200};

class Bridge {
public:
    Bridge(PacketLine& line, const net::ClientKey& key)
        : line_{&line}, groups_{key.groups.size()}, network_{net::secrets_of(key)} {}

    void run() {
        for (Instant until = never; until == never || (socket_ && admitted_ && host_instant() < until);) {
            while (std::optional<Packet> packet = until == never ? line_->take() : std::nullopt)
                obey(std::move(*packet));
            if (line_->closed() && until == never) {
                until = host_instant() + Tunnel::goodbye_patience;
                unsent_.emplace_back();
            }
            if (resolver_) {
                for (const net::Resolution& resolution : resolver_->take()) on_resolved(resolution);
            }
            carry();
            if (until == never || (socket_ && admitted_)) wait(until);
        }
    }

private:
    // What has been tried at one address. A failure moves on to the next of its numbers and of the group's
    // keys.
    struct Attempts {
        std::vector<net::Endpoint> endpoints;
        std::size_t endpoint{};
        std::size_t group{};
        std::size_t groups_refused{};  // by this connection's node
    };

    void obey(Packet packet) {
        if (packet.kind == Packet::Kind::data) {
            if (packet.connection == connection_) unsent_.push_back(std::move(packet.bytes));
            return;
        }
        if (packet.kind == Packet::Kind::look_up) return look_up(parse_address(packet.bytes));
        hang_up();
        if (packet.kind != Packet::Kind::dial) return;
        connection_ = packet.connection;
        address_ = parse_address(packet.bytes);
        attempts_[address_].groups_refused = 0;
        look_up(address_);
        connect();  // to its last known numbers, if it has any
    }

    void look_up(const Address& address) {
        if (const std::optional<net::Endpoint> numbers = net::as_numbers(address)) {
            attempts_[address].endpoints = {*numbers};
            return;
        }
        if (!resolver_) resolver_.emplace();
        resolver_->ask(address);
    }

    void on_resolved(const net::Resolution& resolution) {
        if (!resolution.endpoints.empty()) attempts_[resolution.address].endpoints = resolution.endpoints;
        if (connection_ == 0 || socket_ || resolution.address != address_) return;
        connect();
        if (!socket_)
            end(Packet::Kind::ended,
                fmt::format("its name does not resolve ({}); check it", printable(resolution.error)));
    }

    void connect() {
        const Attempts& attempts = attempts_[address_];
        if (attempts.endpoints.empty()) return;
        socket_ = network_.dial(net::Dialler::client,
                                attempts.endpoints[attempts.endpoint % attempts.endpoints.size()],
                                attempts.group % groups_);
    }

    void carry() {
        while (socket_ && admitted_ && !unsent_.empty() && socket_->send(unsent_.front()))
            unsent_.pop_front();
        line_->flush();
        // While the client does not read, the rest waits in ZeroMQ, and then at the node.
        while (socket_ && !line_->blocked()) {
            const std::optional<net::Message> message = socket_->receive();
            if (!message) break;
            if (message->body.empty()) return end(Packet::Kind::ended, "it has closed the connection");
            for (std::size_t at = 0; at < message->body.size(); at += Packet::most_bytes)
                line_->post({Packet::Kind::data, connection_,
                             std::string{message->body.substr(at, Packet::most_bytes)}});
            line_->flush();
        }
        if (const std::optional<net::Handshake> outcome =
                socket_ ? socket_->next_handshake() : std::nullopt) {
            on_handshake(*outcome);
            carry();
        }
    }

    void on_handshake(net::Handshake outcome) {
        if (outcome == net::Handshake::succeeded) {
            admitted_ = ever_admitted_ = true;
            return;
        }
        if (outcome != net::Handshake::wrong_secret && outcome != net::Handshake::secret_only_here)
            return end(about_secret(outcome) ? Packet::Kind::denied : Packet::Kind::ended,
                       std::string{explain(outcome)});
        Attempts& attempts = attempts_[address_];
        ++attempts.group;
        if (++attempts.groups_refused < groups_) return connect();
        // A proxy hangs up likewise while its node is down.
        end(ever_admitted_ ? Packet::Kind::ended : Packet::Kind::denied,
            "it hangs up, as it does if it has no secret or another than the key was made with, or is down "
            "behind a "
            "proxy; check that, or get a key for this group");
    }

    void end(Packet::Kind kind, std::string why) {
        line_->post({kind, connection_, std::move(why)});
        line_->flush();
        unsent_.clear();
        hang_up();
    }

    void hang_up() {
        if (socket_ && admitted_) {
            unsent_.emplace_back();
            for (const std::string& frame : unsent_) {
                if (!socket_->send(frame)) break;  // nothing may follow a gap
            }
            socket_->linger(last_words_linger);
        }
        if (socket_ && !admitted_) ++attempts_[address_].endpoint;
        socket_.reset();
        unsent_.clear();
        admitted_ = false;
        connection_ = 0;
    }

    void wait(Instant until) {
        std::array<pollfd, 4> watched{{
            {until == never ? line_->descriptor() : -1,
             static_cast<short>(line_->blocked() ? POLLIN | POLLOUT : POLLIN)},
            {socket_ && !line_->blocked() ? socket_->descriptor() : -1, POLLIN},
            {socket_ ? socket_->handshake_descriptor() : -1, POLLIN},
            {resolver_ ? resolver_->descriptor() : -1, POLLIN},
        }};
        // A receive may swallow the signal that there is room to send again.
        const bool congested = admitted_ && !unsent_.empty();
        poll_until(watched, congested ? host_instant() + std::chrono::milliseconds{2} : until);
    }

    PacketLine* line_;
    std::size_t groups_;
    net::Network network_;
    std::optional<net::Resolver> resolver_;
    std::map<Address, Attempts> attempts_;

    std::uint64_t connection_{};  // 0 for none
    Address address_;
    std::optional<net::Socket> socket_;
    bool admitted_{};
    bool ever_admitted_{};
    std::deque<std::string> unsent_;
};

}  // namespace

void run_bridge(Descriptor line, const net::ClientKey& key) noexcept {
    PacketLine packets{std::move(line)};
    try {
        Bridge{packets, key}.run();
    } catch (const std::exception& error) {  // out of threads or descriptors
        packets.post({Packet::Kind::ended, 0,
                      fmt::format("{}; check the limits on open files and processes", error.what())});
        packets.flush();
    }
    shutdown(packets.descriptor(), SHUT_RDWR);  // a child of fork() may have a copy
}

}  // namespace raa
