#include "node/client/tunnel.hpp"

#include <utility>

#include "node/client/replies.hpp"

namespace raa {
namespace {

constexpr std::size_t packets_at_a_time = 512;  // so that a flood of replies delays no renewal

report::Found found_in(const Packet& packet) {
    std::string_view rest = packet.bytes;
    report::Found found{take_address(rest)};
    if (packet.kind == Packet::Kind::not_found) found.error = std::exchange(rest, {});
    while (!rest.empty()) found.numbers.push_back(take_address(rest));
    return found;
}

}  // namespace

Tunnel::Tunnel(RemoteNodes nodes) : nodes_{std::move(nodes)}, line_{nodes_.start_bridge(nodes_.key)} {}

bool Tunnel::read(const std::function<void(Report)>& hear) {
    if (!line_) return true;
    for (std::size_t count = 0; const std::optional<Packet> packet = line_->take();) {
        report(*packet, hear);
        if (++count == packets_at_a_time) return false;
    }
    if (!line_->closed()) return true;
    close();
    report({Packet::Kind::ended, {}, "the process that held the connection was killed; try again"}, hear);
    return true;
}

void Tunnel::report(const Packet& packet, const std::function<void(Report)>& hear) {
    const ConnectionId from = packet.connection;
    switch (packet.kind) {
    case Packet::Kind::data:
        if (const auto received = received_.find(from); received != received_.end()) {
            take_replies(received->second += packet.bytes, [&](call::Reply reply) {
                hear({from, std::move(reply)});
            });
        }
        return;
    case Packet::Kind::found:
    case Packet::Kind::not_found:
        return hear({{}, found_in(packet)});
    case Packet::Kind::reached:
        return hear({from, report::Reached{}});
    case Packet::Kind::admitted:
        return hear({from, report::Admitted{}});
    default:
        const bool denied = packet.kind == Packet::Kind::denied;
        hear({from, call::Failed{0, denied ? call::Error::denied : call::Error::unavailable, packet.bytes}});
    }
}

void Tunnel::write(const std::vector<Order>& orders, ConnectionId present,
                   const std::vector<call::Request>& requests) {
    for (const Order& order : orders) {
        const bool searches = order.kind == Order::Kind::look_up || order.kind == Order::Kind::dial;
        if (!line_ && !(searches && reopen())) continue;  // the session takes that for a silent node
        switch (order.kind) {
        case Order::Kind::look_up:
            line_->post({Packet::Kind::look_up, {}, packed(order.address)});
            break;
        case Order::Kind::dial:
            received_.try_emplace(order.connection);
            line_->post({Packet::Kind::dial, order.connection, packed(order.address)});
            break;
        case Order::Kind::send:
            send(order.connection, order.requests);
            break;
        case Order::Kind::close:
            received_.erase(order.connection);
            line_->post({Packet::Kind::close, order.connection});
        }
    }
    if (!line_) return;
    send(present, requests);
    line_->flush();
}

void Tunnel::await_departure(Duration longest) {
    if (line_) line_->await_departure(longest);
}

void Tunnel::close() {
    if (line_ && getpid() != owner_) line_.release()->disown();
    line_.reset();
    received_.clear();
}

bool Tunnel::reopen() try {
    // A job's supervisor starts no bridge, as it would take that child for one of the job's.
    if (getpid() == owner_) line_ = nodes_.start_bridge(nodes_.key);
    return line_ != nullptr;
} catch (const std::exception&) {
    return false;
}

void Tunnel::send(ConnectionId connection, const std::vector<call::Request>& requests) {
    std::string bytes;
    for (const call::Request& request : requests) {
        codec::append(bytes, request);
        // A packet is sent once it is half full, because any one request fits in the other half.
        if (bytes.size() < Packet::most_bytes / 2 && &request != &requests.back()) continue;
        line_->post({Packet::Kind::data, connection, std::exchange(bytes, {})});
    }
}

}  // namespace raa
