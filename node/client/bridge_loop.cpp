// The loop of a process that has a bridge for a command.
#include <set>

#include "common/clock/host.hpp"
#include "node/client/bridge.hpp"
#include "node/client/channel.hpp"

namespace raa {
namespace {

class BridgeLoop {
public:
    BridgeLoop(SocketLine& client, Line& bridge) : client_{&client}, bridge_{&bridge} {}

    void run() {
        for (; take_orders(); wait(never)) pass_reports();
        // An empty frame asks a node to close the connection, which it does once it has seen the rest.
        for (const ConnectionId id : admitted_) bridge_->post({Packet::Kind::data, id, ""});
        for (const Instant until = host_instant() + Tunnel::longest_goodbye; host_instant() < until;
             wait(until)) {
            pass_reports();
            if (admitted_.empty()) return;
        }
    }

private:
    // False once the client has gone.
    bool take_orders() {
        while (std::optional<Packet> packet = client_->take()) {
            if (packet->kind == Packet::Kind::close) admitted_.erase(packet->connection);
            bridge_->post(std::move(*packet));
        }
        return !client_->closed();
    }

    void pass_reports() {
        bridge_->flush();
        for (client_->flush(); !client_->blocked(); client_->flush()) {
            std::optional<Packet> packet = bridge_->take();
            if (!packet) return;
            if (packet->kind == Packet::Kind::admitted) admitted_.insert(packet->connection);
            if (packet->kind == Packet::Kind::ended) admitted_.erase(packet->connection);
            client_->post(std::move(*packet));
        }
    }

    void wait(Instant until) {
        std::array<pollfd, 2> polled{{{client_->closed() ? -1 : client_->descriptor(),
                                       static_cast<short>(client_->blocked() ? POLLIN | POLLOUT : POLLIN)},
                                      {client_->blocked() ? -1 : bridge_->descriptor(), POLLIN}}};
        poll_until(polled, bridge_->blocked() ? host_instant() + std::chrono::milliseconds{2} : until);
    }

    SocketLine* client_;
    Line* bridge_;
    std::set<ConnectionId> admitted_;
};

}  // namespace

void run_bridge(Descriptor socket, const net::ClientKeyFile& key) noexcept {
    SocketLine client{std::move(socket)};
    try {
        BridgeLoop{client, *make_bridge(key)}.run();
    } catch (const std::exception& error) {
        client.post({Packet::Kind::ended, {}, error.what()});
        client.flush();
    }
    shutdown(client.descriptor(), SHUT_RDWR);  // a child of fork() may have a copy
}

}  // namespace raa
