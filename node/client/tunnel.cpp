#include "node/client/tunnel.hpp"

#include <cstdlib>

#include "common/codec/codec.hpp"
#include "common/error.hpp"

namespace raa {

Tunnel::Tunnel(RemoteNodes nodes) : nodes_{std::move(nodes)} {
    open();
}

Tunnel::~Tunnel() {
    line_.close();
    if (bridge_.joinable()) bridge_.join();
}

void Tunnel::open() {
    if (bridge_.joinable()) bridge_.join();
    std::array<int, 2> ends{-1, -1};
    socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data());
    Descriptor ours = above_standard_streams(Descriptor{ends[0]});
    Descriptor theirs = above_standard_streams(Descriptor{ends[1]});
    if (!ours || !theirs)
        throw Failure{ExitCode::unavailable,
                      "cannot set up a client: " + error_text() + "; raise `ulimit -n`"};
    bridge_ = nodes_.start_bridge(std::move(theirs), nodes_.key);
    line_ = PacketLine{std::move(ours)};
}

std::optional<call::Failed> Tunnel::read(std::string& received) {
    if (descriptor() < 0) return std::nullopt;
    while (received.size() <= 2 * limits::message_bytes) {
        const std::optional<Packet> packet = line_.take();
        if (!packet) break;
        if (packet->connection != connection_ && packet->connection != 0) continue;
        if (packet->kind != Packet::Kind::data) {
            const bool denied = packet->kind == Packet::Kind::denied;
            return call::Failed{0, denied ? call::Error::denied : call::Error::unavailable, packet->bytes};
        }
        received += packet->bytes;
    }
    if (!line_.closed()) return std::nullopt;
    close();
    return call::Failed{0, call::Error::unavailable,
                        "the process that held the connection was killed; try again"};
}

void Tunnel::write(Session::Output& output) {
    if (const std::optional<Session::Move> move = std::exchange(output.move, std::nullopt)) {
        send(move->farewell);
        // A job's supervisor starts none, as it would take that child for one of the job's.
        if (descriptor() < 0 && move->to && getpid() == owner_) {
            try {
                open();
            } catch (const std::exception&) {
                return output.requests.clear();  // the session takes that for a silent node
            }
        }
        // Random, since after fork() two processes count on from the same number.
        arc4random_buf(&connection_, sizeof connection_);
        connection_ |= 1U;
        if (descriptor() >= 0)
            line_.post({move->to ? Packet::Kind::dial : Packet::Kind::close, connection_,
                        move->to ? move->to->text() : ""});
    }
    for (const Address& address : std::exchange(output.look_up, {}))
        line_.post({Packet::Kind::look_up, 0, address.text()});
    send(output.requests);
    output.requests.clear();
    if (descriptor() >= 0) line_.flush();
}

void Tunnel::send(const std::vector<call::Request>& requests) {
    if (descriptor() < 0) return;
    Packet packet{Packet::Kind::data, connection_};
    for (const call::Request& request : requests) {
        codec::append(packet.bytes, request);
        // No request takes more than the other half.
        if (packet.bytes.size() < Packet::most_bytes / 2 && &request != &requests.back()) continue;
        line_.post(packet);
        packet.bytes.clear();
    }
}

}  // namespace raa
