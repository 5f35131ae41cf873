// A simulated client's sockets, and the network that it sees.
#include "tests/sim/client.hpp"

namespace raa::sim {
namespace {

constexpr Duration connect_timeout = 5s;

}  // namespace

void Client::connect() {
    latest_ = ConnectionId{raw(latest_) + 1};
    connections_[latest_] = {node_, world_.hosts[node_].process, world_.connect(node_, *this, remote)};
    session_.connected(now());
}

std::optional<std::size_t> Client::host_at(const Address& address) const {
    const auto host =
        std::ranges::find(world_.hosts, address, [](const Host& it) { return it.config.address; });
    if (host == world_.hosts.end()) return std::nullopt;
    return static_cast<std::size_t>(host - world_.hosts.begin());
}

void Client::carry_out(Order order) {
    switch (order.kind) {
    case Order::Kind::look_up:
        return later(look_up_time, [this, name = order.address] {
            session_.hear(now(), {{}, report::Found{name, name_server(name), "no such name"}});
        });
    case Order::Kind::dial:
        return dial(order.connection, order.address);
    case Order::Kind::send:
        for (call::Request& request : order.requests) send(order.connection, std::move(request));
        return;
    case Order::Kind::close:
        return close(order.connection);
    }
}

void Client::dial(ConnectionId id, const Address& numbers) {
    world_.log("{} DIALS {}", name_, numbers.text());
    dialled.push_back(numbers);
    const std::optional<std::size_t> node = route(numbers);
    if (!node || unreachable.contains(*node)) {
        return later(connect_timeout, [this, id] {
            session_.hear(now(), {id, call::Failed{0, call::Error::unavailable, "nothing answers"}});
        });
    }
    const std::uint64_t process = world_.hosts[*node].process;
    connections_[id] = {*node, process};
    if (!world_.hosts[*node].node) return end(id, "nothing answers");
    from_node(id, [this, id] { session_.hear(now(), {id, report::Reached{}}); });
    // A frozen node shakes hands once it runs again.
    later(handshake_time, [this, id, host = *node, process] {
        if (!world_.hosts[host].node || world_.hosts[host].process != process) return end(id, "it hangs up");
        world_.input(host, process, [this, id, life = life_](Node& /*node*/, Now /*now*/) {
            if (life == life_) later(0us, [this, id] { accept(id); });
        });
    });
}

void Client::accept(ConnectionId id) {
    const auto found = connections_.find(id);
    if (found == connections_.end() || !carries(found->second)) return;
    Connection& connection = found->second;
    const Host& host = world_.hosts[connection.node];
    if (!host.node || host.process != connection.process) return end(id, "it hangs up");
    connection.id = world_.connect(connection.node, *this, remote);
    from_node(id, [this, id] { session_.hear(now(), {id, report::Admitted{}}); });
}

bool Client::carries(Connection& connection) const {
    if (unreachable.contains(connection.node)) connection.broken = true;
    return !connection.broken;
}

void Client::send(ConnectionId id, call::Request request) {
    const auto found = connections_.find(id);
    if (found == connections_.end() || !carries(found->second)) return;
    to_node(found->second, [from = found->second.id, request = std::move(request)](Node& node, Now now) {
        node.receive(now, from, request);
    });
}

ConnectionId Client::known_as(ClientId id) const {
    return std::ranges::find(connections_, id, [](const auto& it) { return it.second.id; })->first;
}

void Client::hear(ClientId id, call::Reply reply) {
    const ConnectionId from = known_as(id);
    if (!carries(connections_.at(from))) return;
    if (const auto* granted = std::get_if<call::Granted>(&reply)) ticket = granted->ticket;
    from_node(from, [this, from, reply = std::move(reply)] {
        given_.empty() ? session_.receive(now(), reply) : session_.hear(now(), {from, reply});
    });
}

void Client::hang_up(ClientId id) {
    end(known_as(id), "nothing answers");
}

void Client::reset_connections() {
    for (auto& [id, connection] : connections_) {
        end(id, "it has closed the connection");
        connection.broken = true;
    }
}

void Client::end(ConnectionId id, const std::string& why) {
    if (!connections_.contains(id) || unreachable.contains(connections_.at(id).node)) return;
    from_node(id, [this, id, why] {
        if (holding()) world_.coverage.reach(Path::outlived_node);
        if (!given_.empty())
            return session_.hear(now(), {id, call::Failed{0, call::Error::unavailable, why}});
        connections_.erase(id);
        session_.disconnected(now());
    });
}

void Client::close(ConnectionId id) {
    auto closed = connections_.extract(id);
    if (!closed || closed.mapped().id == ClientId{}) return;
    Connection& connection = closed.mapped();
    world_.hosts[connection.node].clients.erase(connection.id);
    if (!carries(connection))
        connection.last_up = world_.now() + session_.lease();  // the node finds it silent
    to_node(connection, [from = connection.id](Node& node, Now now) { node.disconnected(now, from); });
}

void Client::close_all() {
    while (!connections_.empty()) close(connections_.begin()->first);
}

void Client::to_node(Connection& connection, std::function<void(Node&, Now)> give) {
    connection.last_up = std::max(connection.last_up, world_.now() + socket_delay());
    world_.after(connection.last_up - world_.now(),
                 [this, node = connection.node, process = connection.process, give = std::move(give)] {
                     world_.input(node, process, give);
                 });
}

void Client::from_node(ConnectionId id, Action action) {
    Duration& last_down = connections_.at(id).last_down;
    last_down = std::max(last_down, world_.now() + socket_delay());
    later(last_down - world_.now(), [this, id, action = std::move(action)] {
        if (!connections_.contains(id)) return;
        const bool was_present = !given_.empty() && id == session_.connection();
        action();
        if (given_.empty() || was_present || id != session_.connection()) return;
        node_ = connections_.at(id).node;
        world_.log("{} is now at n{}", name_, node_);
        if (holding()) world_.coverage.reach(Path::holder_failed_over);
    });
}

void Client::later(Duration delay, Action action) {
    world_.after(delay, [this, life = life_, action = std::move(action)] {
        if (life != life_ || silent_) return;
        action();
        pump();
    });
}

}  // namespace raa::sim
