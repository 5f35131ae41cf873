#include "common/net/socket.hpp"

#include <fmt/format.h>
#include <netinet/in.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstring>
#include <set>
#include <utility>

#include "common/clock/host.hpp"
#include "common/limits.hpp"
#include "common/net/gatekeeper.hpp"

namespace raa::net {
namespace {

namespace option = zmq::sockopt;

constexpr int most_sockets = 4096;
constexpr int callers_at_once = 4096;  // when a node dies, all its clients dial the others
constexpr std::int64_t curve_overhead = 1024;
// Greetings, CURVE's four commands, and room for a retransmission.
constexpr int round_trips_in_a_handshake = 6;
// Release 1.0 gives a handshake two seconds. A hang-up that late says nothing of secrets.
constexpr Duration late_hang_up = std::chrono::milliseconds{1900};
// A dialler with the wrong key or none may be merely hung up on, as by a peer that happens to die just then.
constexpr int hang_ups_for_a_verdict = 3;
// With a secret at one end only, the end that notices first hangs up, and the other never learns why. Which
// is first is chance, so a dialler tries again until it is the one hung up on.
constexpr int most_mismatches = 24;
// The scheduler can make the dialler first every time. The listener then goes by the run of hang-ups.
constexpr int hang_ups_in_a_run = most_mismatches / 2;
constexpr Duration gap_in_a_run = std::chrono::milliseconds{500};
// While the secret is being changed, each caller may try the wrong one first.
constexpr int wrong_secrets_in_a_run = 12;

// In messages, for each connection.
constexpr int queued_for_peer = 1024;
constexpr int queued_queries = 64;
constexpr int queued_answers = 16;
constexpr int queued_publications = 256;
constexpr int queued_for_client = 64;

int in_ms(Duration span) {
    return static_cast<int>(span / std::chrono::milliseconds{1});
}

// The C calls, since cppzmq's throw when a signal interrupts them.
bool send_frame(zmq::socket_t& socket, std::string_view bytes, int flags = 0) {
    while (zmq_send(socket.handle(), bytes.data(), bytes.size(), ZMQ_DONTWAIT | flags) < 0) {
        if (errno != EINTR) return false;
    }
    return true;
}

bool receive_frame(zmq::socket_t& socket, zmq::message_t& frame) {
    while (zmq_msg_recv(frame.handle(), socket.handle(), ZMQ_DONTWAIT) < 0) {
        if (errno != EINTR) return false;
    }
    return true;
}

// libzmq may have closed the descriptor since it told of it, and the number may now be a client's.
void hang_up_on(int descriptor, std::uint16_t listening_port) {
    sockaddr_in6 address{};  // the port is in the same place in both families
    socklen_t size = sizeof address;
    auto* any = reinterpret_cast<sockaddr*>(&address);
    if (getpeername(descriptor, any, &size) == 0 && address.sin6_family != AF_UNIX &&
        getsockname(descriptor, any, &size) == 0 && ntohs(address.sin6_port) == listening_port) {
        shutdown(descriptor, SHUT_RDWR);
    }
}

// With no descriptor left, libzmq's accept spins. So connections that take one of the last few are ended.
void shed_if_scarce(int descriptor, std::uint16_t listening_port) {
    constexpr rlim_t kept_free = 8;
    rlimit files{};
    getrlimit(RLIMIT_NOFILE, &files);
    if (static_cast<rlim_t>(descriptor) + kept_free >= files.rlim_cur) hang_up_on(descriptor, listening_port);
}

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

}  // namespace

std::string_view explain(Handshake outcome) {
    switch (outcome) {
    case Handshake::succeeded:
        return "connected";
    case Handshake::wrong_secret:
        return "the handshake failed, as it does when the secrets differ; copy one --secret-file to both "
               "ends";
    case Handshake::secret_only_here:
        return "the other end seems to have no secret, and this one has; give both the same --secret-file";
    case Handshake::secret_only_there:
        return "the other end seems to want a secret, and this one has none; give both one --secret-file";
    case Handshake::too_slow:
        return "the handshake timed out: the other end is frozen, or the link is too slow; a slow link needs "
               "a "
               "longer --lease";
    case Handshake::unknown_key:
        return "the key is not listed; add its line from `raa keygen --client` to the node's --clients file";
    case Handshake::closed:
        return "nothing answers there, or the node has stopped; start it, or check the address";
    case Handshake::not_raa:
        break;
    }
    return "the other end does not speak raa's protocol; check the address and the port";
}

struct Socket::Parts {
    Parts(zmq::context_t& context, zmq::socket_type type, const Secrets& all, std::uint64_t serial)
        : socket{context, type},
          handshakes{context, zmq::socket_type::pair},
          secrets{&all},
          routed{type == zmq::socket_type::router},
          secured{!all.empty()} {
        socket.set(option::linger, 0);
        socket.set(option::maxmsgsize, static_cast<std::int64_t>(limits::message_bytes) + curve_overhead);
        const std::string name = fmt::format("inproc://handshakes-{}", serial);
        constexpr int outcomes = ZMQ_EVENT_ACCEPTED | ZMQ_EVENT_CONNECTED | ZMQ_EVENT_DISCONNECTED |
                                 ZMQ_EVENT_CLOSED | ZMQ_EVENT_HANDSHAKE_SUCCEEDED |
                                 ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL | ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL |
                                 ZMQ_EVENT_HANDSHAKE_FAILED_AUTH;
        if (zmq_socket_monitor(socket.handle(), name.c_str(), outcomes) != 0) throw zmq::error_t{};
        handshakes.set(option::linger, 0);
        handshakes.set(option::rcvhwm, 0);  // a full queue would freeze the I/O thread
        handshakes.connect(name);
        // The descriptor signals nothing until a read has found the queue empty.
        receive_frame(handshakes, spare);
    }
    Parts(const Parts&) = delete;
    Parts& operator=(const Parts&) = delete;
    // A reader that closes first would freeze it too.
    ~Parts() { zmq_socket_monitor(socket.handle(), nullptr, 0); }

    // When the other end is no ZeroMQ socket of the right kind, the connection ends with no outcome at all.
    // Outcomes do not name their connection, so they are counted against those that have opened.
    std::optional<Handshake> follow(std::uint16_t event, std::uint32_t detail) {
        if (once) return follow_the_one(event, detail);
        if (event == ZMQ_EVENT_CLOSED) return std::nullopt;
        std::optional<Handshake> outcome;
        if (event == ZMQ_EVENT_ACCEPTED || event == ZMQ_EVENT_CONNECTED) {
            if (!listens) {  // a connection that it has abandoned reports no end
                opened.clear();
                outcomes_among_opened = 0;
            }
            opened.insert(detail);
            last_opened = host_instant();
        } else if (event != ZMQ_EVENT_DISCONNECTED) {
            ++outcomes_among_opened;
            outcome = classify(event, detail);
        } else if (opened.erase(detail) > 0) {
            if (outcomes_among_opened == 0) return Handshake::not_raa;
            --outcomes_among_opened;
        }
        if (outcomes_among_opened >= opened.size()) {
            opened.clear();
            outcomes_among_opened = 0;
        }
        return outcome;
    }

    static std::optional<Handshake> follow_the_one(std::uint16_t event, std::uint32_t detail) {
        switch (event) {
        case ZMQ_EVENT_CONNECTED:
            return std::nullopt;
        case ZMQ_EVENT_HANDSHAKE_SUCCEEDED:
            return Handshake::succeeded;
        case ZMQ_EVENT_HANDSHAKE_FAILED_AUTH:
            return Handshake::unknown_key;
        case ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL:
            return detail == ZMQ_PROTOCOL_ERROR_ZMTP_MECHANISM_MISMATCH ? Handshake::secret_only_here
                                                                        : Handshake::not_raa;
        case ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL:
            return detail == EAGAIN ? Handshake::too_slow : Handshake::wrong_secret;
        default:
            return Handshake::closed;
        }
    }

    std::optional<Handshake> classify(std::uint16_t event, std::uint32_t detail) {
        switch (event) {
        case ZMQ_EVENT_HANDSHAKE_SUCCEEDED:
            hang_ups = mismatches = wrong_secrets = 0;
            // Takes up the new connection now; send() does so only every millisecond.
            if (only_sends) receive_frame(socket, spare);
            return Handshake::succeeded;
        case ZMQ_EVENT_HANDSHAKE_FAILED_AUTH:
            return Handshake::unknown_key;
        case ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL:
            if (detail == ZMQ_PROTOCOL_ERROR_ZMTP_CRYPTOGRAPHIC) return judge_wrong_secret();
            if (detail != ZMQ_PROTOCOL_ERROR_ZMTP_MECHANISM_MISMATCH) return Handshake::not_raa;
            if (listens || ++mismatches >= most_mismatches) return secret_at_one_end();
            zmq_disconnect(socket.handle(), dialled.c_str());
            zmq_connect(socket.handle(), dialled.c_str());
            return std::nullopt;
        default:
            // EAGAIN: the handshake timed out.
            if (listens) return detail == EAGAIN ? std::nullopt : judge_caller_hang_up();
            return detail == EAGAIN ? Handshake::too_slow : judge_listener_hang_up();
        }
    }

    std::optional<Handshake> judge_wrong_secret() {
        if (listens && secrets->size() > 1 && ++wrong_secrets < wrong_secrets_in_a_run) return std::nullopt;
        wrong_secrets = 0;
        return Handshake::wrong_secret;
    }

    std::optional<Handshake> judge_listener_hang_up() {
        const bool late = host_instant() - last_opened > late_hang_up;
        const bool two = secrets->size() > 1;
        if (late && !two) return Handshake::too_slow;  // on a slow link, a wrong secret is refused late too
        if (!late && mismatches > 0) return secret_at_one_end();
        const bool sure = ++hang_ups >= hang_ups_for_a_verdict * (two ? 2 : 1);
        // Once both have failed, ZeroMQ's pause between its own attempts keeps this from spinning.
        if (two && (!sure || hang_ups % hang_ups_for_a_verdict == 0)) try_other_secret();
        if (!sure) return std::nullopt;
        if (late) return Handshake::too_slow;
        return secured ? Handshake::wrong_secret : Handshake::secret_only_there;
    }

    void try_other_secret() {
        zmq_disconnect(socket.handle(), dialled.c_str());
        // ZeroMQ may have tried the same one again meanwhile, which must not count against the other.
        while (receive_frame(handshakes, spare)) continue;
        dial_with(1 - secret);
        zmq_connect(socket.handle(), dialled.c_str());
    }

    // For connections from the next connect() on.
    void dial_with(std::size_t index) {
        secret = index;
        const Secret& keys = secrets->at(index);
        socket.set(option::curve_secretkey, keys.secret_key);
        socket.set(option::curve_publickey, keys.public_key);
        socket.set(option::curve_serverkey, keys.listener_key);
    }

    // One alone says nothing: a dialler also gives up on a frozen process.
    std::optional<Handshake> judge_caller_hang_up() {
        const Instant now = host_instant();
        if (now - std::exchange(last_hang_up, now) > gap_in_a_run) hang_ups = 0;
        if (++hang_ups < hang_ups_in_a_run) return std::nullopt;
        hang_ups = 0;
        return secret_at_one_end();
    }

    [[nodiscard]] Handshake secret_at_one_end() const {
        return secured ? Handshake::secret_only_here : Handshake::secret_only_there;
    }

    zmq::socket_t socket;
    zmq::socket_t handshakes;
    const Secrets* secrets;
    std::size_t secret{};
    std::string dialled;
    zmq::message_t route;
    zmq::message_t body;
    zmq::message_t spare;
    bool routed;
    bool secured;
    bool listens{};
    bool only_sends{};
    bool once{};  // it makes one connection
    int highest_accepted{};
    int hang_ups{};
    Instant last_hang_up;
    Instant last_opened;
    int mismatches{};
    int wrong_secrets{};             // since the last success
    std::set<std::uint32_t> opened;  // descriptors of connections that may still be shaking hands
    std::size_t outcomes_among_opened{};
};

Socket::Socket(std::unique_ptr<Parts> parts) : parts_{std::move(parts)} {}
Socket::Socket(Socket&& other) noexcept = default;
Socket& Socket::operator=(Socket&& other) noexcept = default;
Socket::~Socket() = default;

int Socket::descriptor() const {
    return parts_->socket.get(option::fd);
}

std::optional<Message> Socket::receive() {
    Parts& it = *parts_;
    if (it.routed && !receive_frame(it.socket, it.route)) return std::nullopt;
    if (!receive_frame(it.socket, it.body)) return std::nullopt;
    for (bool more = it.body.more(); more;) more = receive_frame(it.socket, it.spare) && it.spare.more();
    return Message{it.route.to_string_view(), it.body.to_string_view(), it.body.more()};
}

std::string Socket::sender() const {
    const char* address = zmq_msg_gets(parts_->body.handle(), "Peer-Address");
    return address != nullptr ? address : "an unknown address";
}

// What a caller says of itself in the handshake cannot replace this property.
std::optional<std::string_view> Socket::client_key() const {
    if (!parts_->secured) return std::nullopt;
    const char* user = zmq_msg_gets(parts_->body.handle(), "User-Id");
    const std::string_view key = user != nullptr ? user : "";
    return key == Gatekeeper::member ? std::nullopt : std::optional{key};
}

bool Socket::send(std::string_view body) {
    return body.size() <= limits::message_bytes && send_frame(parts_->socket, body);
}

bool Socket::can_send() const {
    zmq_pollitem_t room{parts_->socket.handle(), 0, ZMQ_POLLOUT, 0};
    return zmq_poll(&room, 1, 0) == 1;
}

Delivery Socket::reply(std::string_view route, std::string_view body) {
    if (body.size() > limits::message_bytes) return Delivery::impossible;
    if (send_frame(parts_->socket, route, ZMQ_SNDMORE) && send_frame(parts_->socket, body))
        return Delivery::queued;
    return errno == EAGAIN ? Delivery::full : Delivery::impossible;
}

void Socket::hang_up_on_all() {
    const std::uint16_t own = port();
    for (int descriptor = 0; descriptor <= parts_->highest_accepted; ++descriptor)
        hang_up_on(descriptor, own);
}

void Socket::subscribe(std::string_view topic) {
    parts_->socket.set(option::subscribe, topic);
}

int Socket::handshake_descriptor() const {
    return parts_->handshakes.get(option::fd);
}

std::optional<Handshake> Socket::next_handshake() {
    zmq::message_t frame;
    while (receive_frame(parts_->handshakes, frame)) {
        std::uint16_t event = 0;
        std::uint32_t detail = 0;
        std::memcpy(&event, frame.data(), sizeof event);
        std::memcpy(&detail, frame.data<char>() + sizeof event, sizeof detail);
        receive_frame(parts_->handshakes, frame);  // our own endpoint
        if (event == ZMQ_EVENT_ACCEPTED) {
            parts_->highest_accepted = std::max(parts_->highest_accepted, static_cast<int>(detail));
            shed_if_scarce(static_cast<int>(detail), port());
        }
        if (const auto outcome = parts_->follow(event, detail)) return outcome;
    }
    return std::nullopt;
}

bool Socket::shaking_hands() const {
    return !parts_->opened.empty();
}

std::size_t Socket::secret() const {
    return parts_->secret;
}

std::uint16_t Socket::port() const {
    const std::string endpoint = parts_->socket.get(option::last_endpoint);
    return parse_port(endpoint.substr(endpoint.rfind(':') + 1));
}

void Socket::linger(Duration longest) {
    parts_->socket.set(option::linger, in_ms(longest));
}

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

    // Only a listener needs its thread.
    Gatekeeper& gate() { return gatekeeper ? *gatekeeper : gatekeeper.emplace(context, secrets); }

    Secrets secrets;
    Duration round_trip{};
    zmq::context_t context{1, most_sockets};
    std::optional<Gatekeeper> gatekeeper;
    std::uint64_t sockets_made{};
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
    parts_->gate().admit(clients);
}

Socket Network::listen(ListenerKind kind, const Endpoint& endpoint) try {
    if (!parts_->secrets.empty()) parts_->gate();
    const bool router = kind == ListenerKind::router;
    Socket listener = parts_->open(router ? zmq::socket_type::router : zmq::socket_type::xpub, endpoint);
    listener.parts_->listens = true;
    zmq::socket_t& socket = listener.parts_->socket;
    socket.set(option::zap_domain, "raa");  // also refuses ZMTP 1.0, as which any junk would be read
    socket.set(option::sndhwm, router ? queued_answers : queued_publications);
    socket.set(option::backlog, callers_at_once);
    router ? socket.set(option::router_mandatory, true) : socket.set(option::xpub_verbose, true);
    if (!parts_->secrets.empty()) {
        socket.set(option::curve_secretkey, parts_->secrets.front().secret_key);
        socket.set(option::curve_server, true);
    }
    socket.bind("tcp://" + endpoint.text());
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
    if (kind == Dialler::client) {
        dialler.parts_->once = true;
        socket.set(option::reconnect_ivl, -1);
        socket.set(option::rcvhwm, queued_for_client);
    }
    if (kind == Dialler::peer) {
        socket.set(option::immediate, true);
        socket.set(option::sndhwm, queued_for_peer);
        socket.set(option::rcvhwm, 1);
    }
    if (!parts_->secrets.empty()) dialler.parts_->dial_with(secret);
    dialler.parts_->dialled = "tcp://" + endpoint.text();
    socket.connect(dialler.parts_->dialled);
    return dialler;
} catch (const zmq::error_t& error) {
    throw Failure{ExitCode::unavailable, fmt::format("cannot dial {}: {}", endpoint.text(), error.what())};
}

}  // namespace raa::net
