// Opens sockets, with the options that each kind needs.
#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include "common/net/gatekeeper.hpp"
#include "common/net/guest.hpp"
#include "common/net/socket_parts.hpp"

namespace raa::net {
namespace {

constexpr int most_sockets = 16'384;   // a connection that we dial takes three
constexpr int callers_at_once = 4096;  // when a node dies, all its clients dial the others
// Greetings, CURVE's four commands, and room for a retransmission.
constexpr int round_trips_in_a_handshake = 6;
constexpr Duration time_to_open_a_socket = std::chrono::milliseconds{100};  // for ZeroMQ's thread

// In messages, for each connection.
constexpr int queued_for_peer = 1024;
constexpr int queued_queries = 64;
constexpr int queued_answers = 16;
constexpr int queued_publications = 256;
constexpr int queued_for_client = 64;
constexpr int queued_from_caller = 256;  // much fewer would wake ZeroMQ's thread too often

// For a socket that receives nothing larger than the commands of a handshake.
constexpr std::int64_t small_frame_bytes = 512;
// A publisher acts on all subscriptions that have arrived before it gives us the first, at a hundred bytes
// of memory for each byte. So they may arrive only slowly, which gives Connections the time to stop a flood.
constexpr int queued_subscriptions = 2;  // under CURVE, the caller's credential takes one place for good
constexpr int subscriber_window_bytes = 1024;

Failure cannot_listen(const Endpoint& endpoint, const zmq::error_t& error) {
    const auto failure = [&](ExitCode code, std::string_view advice) {
        return Failure{code, fmt::format("cannot listen on {}: {}", endpoint.text(), advice)};
    };
    switch (error.num()) {
    case EADDRINUSE:
        return failure(ExitCode::unavailable, "the port is taken; stop what is using it, or choose another");
    case EACCES:
        return failure(ExitCode::denied, "no permission; choose a port above 1023");
    case EADDRNOTAVAIL:
    case ENODEV:
        return failure(ExitCode::unavailable,
                       "this host has no such address; use one of its own, or 0.0.0.0");
    default:
        return failure(ExitCode::unavailable, error.what());
    }
}

Failure cannot_dial(const Endpoint& endpoint, const zmq::error_t& error) {
    return {ExitCode::unavailable, fmt::format("cannot dial {}: {}", endpoint.text(), error.what())};
}

}  // namespace

struct Network::Parts {
    Socket open(zmq::socket_type type, const Endpoint& endpoint) {
        Socket opened{std::make_unique<Socket::Parts>(context, type, secrets, ++sockets_made)};
        zmq::socket_t& socket = opened.parts_->socket;
        socket.set(option::ipv6, endpoint.ipv6());
        socket.set(option::connect_timeout, in_ms(round_trip));
        socket.set(option::handshake_ivl, in_ms(round_trips_in_a_handshake * round_trip));
        // Without these, a connection that a partition cut takes half a minute to be replaced, or for ever.
        // ZeroMQ's own heartbeats can abort the process.
        socket.set(option::tcp_maxrt, in_ms(round_trip));
        socket.set(option::tcp_keepalive, 1);
        socket.set(option::tcp_keepalive_idle, 10);
        socket.set(option::tcp_keepalive_intvl, 2);
        socket.set(option::tcp_keepalive_cnt, 3);
        return opened;
    }

    static void connect_once(Socket::Parts& client, const Endpoint& endpoint) {
        client.once = true;
        client.socket.set(option::reconnect_ivl, -1);
        client.socket.set(option::rcvhwm, queued_for_client);
        client.socket.set(option::sndbuf, client_send_buffer_bytes);
        client.socket.connect("tcp://" + endpoint.text());
        // No event comes if the TCP socket cannot be opened.
        zmq_pollitem_t first_event{client.handshakes.handle(), 0, ZMQ_POLLIN, 0};
        zmq_poll(&first_event, 1, in_ms(time_to_open_a_socket));
    }

    // Only a listener needs its thread.
    Gatekeeper& gate() { return gatekeeper ? *gatekeeper : gatekeeper.emplace(context, secrets); }

    Secrets secrets;
    Duration round_trip{};
    zmq::context_t context{1, most_sockets};
    std::optional<Gatekeeper> gatekeeper;
    std::atomic<std::uint64_t> sockets_made;
};

Network::Network(Secrets secrets, Duration lease) : parts_{std::make_unique<Parts>()} {
    parts_->secrets = std::move(secrets);
    // Above the floor, a link that is too slow for a short lease still connects, and can be measured and
    // named. Past the cap, TCP's back-off would make a partition outlast its healing.
    parts_->round_trip = std::clamp<Duration>(lease / 2, std::chrono::seconds{2}, std::chrono::seconds{15});
}

Duration Network::longest_round_trip() const {
    return parts_->round_trip;
}

Network::~Network() = default;

void Network::admit(const ClientList& clients) {
    if (!parts_->secrets.empty()) parts_->gate().admit(clients);
}

Socket Network::listen(ListenerKind kind, const Endpoint& endpoint) try {
    Gatekeeper* gatekeeper = parts_->secrets.empty() ? nullptr : &parts_->gate();
    const bool router = kind == ListenerKind::router;
    Socket listener = parts_->open(router ? zmq::socket_type::router : zmq::socket_type::xpub, endpoint);
    listener.parts_->listens = true;
    listener.parts_->gatekeeper = gatekeeper;
    zmq::socket_t& socket = listener.parts_->socket;
    // A domain also refuses ZMTP 1.0, as which any junk would be read.
    socket.set(option::zap_domain, router ? "raa" : Gatekeeper::events_domain);
    socket.set(option::sndhwm, router ? queued_answers : queued_publications);
    socket.set(option::backlog, callers_at_once);
    socket.set(option::rcvhwm, router ? queued_from_caller : queued_subscriptions);
    if (router) {
        socket.set(option::router_mandatory, true);
    } else {
        socket.set(option::xpub_verbose, true);
        socket.set(option::maxmsgsize, small_frame_bytes);
        socket.set(option::rcvbuf, subscriber_window_bytes);
    }
    if (!parts_->secrets.empty()) {
        socket.set(option::curve_secretkey, parts_->secrets.front().secret_key);
        socket.set(option::curve_server, true);
    }
    socket.bind("tcp://" + endpoint.text());
    listener.parts_->connections.emplace(
        Connections::Setup{listener.port(), !router, gatekeeper, parts_->round_trip});
    return listener;
} catch (const zmq::error_t& error) {
    throw cannot_listen(endpoint, error);
}

Socket Network::dial(Dialler kind, const Endpoint& endpoint, std::size_t secret) try {
    Socket dialler = parts_->open(
        kind == Dialler::subscriber ? zmq::socket_type::sub : zmq::socket_type::dealer, endpoint);
    dialler.parts_->only_sends = kind == Dialler::peer;
    zmq::socket_t& socket = dialler.parts_->socket;
    socket.set(option::reconnect_ivl, 50);
    socket.set(option::reconnect_ivl_max, 400);
    if (kind == Dialler::query) socket.set(option::sndhwm, queued_queries);
    if (kind == Dialler::peer) {
        socket.set(option::immediate, true);
        socket.set(option::sndhwm, queued_for_peer);
        socket.set(option::rcvhwm, 1);
        socket.set(option::maxmsgsize, small_frame_bytes);
    }
    if (!parts_->secrets.empty()) dialler.parts_->dial_with(secret);
    dialler.parts_->dialled = "tcp://" + endpoint.text();
    socket.connect(dialler.parts_->dialled);
    return dialler;
} catch (const zmq::error_t& error) {
    throw cannot_dial(endpoint, error);
}

Socket Network::dial_as(const Secret& client, const Endpoint& endpoint) try {
    Socket dialler = parts_->open(zmq::socket_type::dealer, endpoint);
    dialler.parts_->dial_with(client);
    Parts::connect_once(*dialler.parts_, endpoint);
    return dialler;
} catch (const zmq::error_t& error) {
    throw cannot_dial(endpoint, error);
}

Socket Network::probe(const Endpoint& endpoint) try {
    Socket dialler = parts_->open(zmq::socket_type::stream, endpoint);
    dialler.parts_->socket.set(option::stream_notify, false);
    Parts::connect_once(*dialler.parts_, endpoint);
    return dialler;
} catch (const zmq::error_t& error) {
    throw cannot_dial(endpoint, error);
}

void Network::dial_with(Secrets secrets) {
    parts_->secrets = std::move(secrets);
}

}  // namespace raa::net
