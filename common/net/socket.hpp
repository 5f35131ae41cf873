// ZeroMQ sockets, set up the one way that nodes, monitors and remote clients use them. No call blocks.
#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "common/clock/time.hpp"
#include "common/net/connections.hpp"
#include "common/net/resolver.hpp"
#include "common/net/secret.hpp"

namespace raa::net {

// How a connection's handshake ended. After a failure, a dialling socket may never try again: replace it.
enum class Handshake : std::uint8_t {
    succeeded,
    wrong_secret,
    secret_only_here,
    secret_only_there,
    not_raa,   // something else is at the other end
    too_slow,  // of a dialler: one end ran out of patience
    unknown_key,
    closed,  // of a client's dialler: there is no connection, or none any more
};

constexpr bool about_secret(Handshake outcome) {
    return outcome == Handshake::wrong_secret || outcome == Handshake::secret_only_here ||
           outcome == Handshake::secret_only_there || outcome == Handshake::unknown_key;
}

// The fact and the fix, to follow "cannot talk to PEER: " or "refused a connection: ".
std::string_view explain(Handshake outcome);

// Valid until the socket's next receive().
struct Message {
    std::string_view route;  // on a ROUTER: the connection, for reply()
    std::string_view body;
    bool extra_frames{};  // junk: no raa program sends any
};

enum class Delivery : std::uint8_t {
    queued,
    full,        // try again later
    impossible,  // the connection has gone, or the message is too large
};

class Socket {
public:
    Socket(Socket&& other) noexcept;
    Socket& operator=(Socket&& other) noexcept;
    ~Socket();

    // ZeroMQ's descriptors signal a change, not a state. Before waiting on one, call receive() until it gives
    // nothing, and do that again after any other call on the socket, which may swallow the signal.
    [[nodiscard]] int descriptor() const;
    std::optional<Message> receive();
    [[nodiscard]] bool can_receive() const;    // may be true in vain
    [[nodiscard]] std::string sender() const;  // the IP address that the last message came from
    // Its sender's public key, in hex; nothing if the sender is a member. Valid like the message.
    [[nodiscard]] std::optional<std::string_view> client_key() const;

    // False if the message was dropped: too large, too much queued, or nobody there.
    bool send(std::string_view body);
    [[nodiscard]] bool can_send() const;
    // Of a client's: whether the kernel has all that was sent, and so delivers it though this process ends.
    [[nodiscard]] bool has_written_all();
    Delivery reply(std::string_view route, std::string_view body);
    void subscribe(std::string_view topic);

    // Wait on this too, and take every outcome each time: they queue without bound.
    [[nodiscard]] int handshake_descriptor() const;
    std::optional<Handshake> next_handshake();
    [[nodiscard]] bool shaking_hands() const;  // of a dialler: it is connected, and an outcome will come
    [[nodiscard]] bool has_connected() const;  // of a client's: by TCP, whatever has happened since

    // Of a dialler: which of the secrets it uses now. With two, it turns to the other when a handshake fails,
    // and drops what it had queued. It reports a failure only once both have failed.
    [[nodiscard]] std::size_t secret() const;

    [[nodiscard]] std::uint16_t port() const;  // of a listener
    Connections& connections();                // of a listener
    void linger(Duration longest);             // lets what is queued leave after the socket is destroyed

private:
    friend class Network;
    struct Parts;
    explicit Socket(std::unique_ptr<Parts> parts);
    std::unique_ptr<Parts> parts_;
};

enum class ListenerKind : std::uint8_t {
    router,
    publisher,  // XPUB: receive() gives 1 + topic for every subscription, and 0 + topic once nobody has it
};

enum class Dialler : std::uint8_t {
    peer,        // DEALER that only sends, and queues nothing while it has no connection
    query,       // DEALER that queues a few questions until it has one
    subscriber,  // SUB
};

// With secrets, every socket uses CURVE and admits those keys alone, and the clients that it is told of. It
// starts threads, and must outlive its sockets.
class Network {
public:
    // Its time-outs allow for any link that is fast enough for `lease`.
    explicit Network(Secrets secrets, Duration lease = std::chrono::seconds{10});
    Network(const Network&) = delete;
    Network& operator=(const Network&) = delete;
    ~Network();

    // These throw Failure. Port 0 listens on any free port. Dialling succeeds though nothing listens.
    Socket listen(ListenerKind kind, const Endpoint& endpoint);
    Socket dial(Dialler kind, const Endpoint& endpoint, std::size_t secret);  // the one to try first
    // A client's DEALER. It makes one connection, so what arrives has no gap and is in order. ZeroMQ has
    // opened its TCP socket when this returns. Several threads may call it at once.
    Socket dial_as(const Secret& client, const Endpoint& endpoint);
    // Likewise, but it says nothing, and receives whatever bytes come. A node sends some at once.
    Socket probe(const Endpoint& endpoint);

    void dial_with(Secrets secrets);  // from now on, in a network that listens to nobody

    void admit(const ClientList& clients);  // in place of those before; with no secrets, nobody is checked

    [[nodiscard]] Duration longest_round_trip() const;  // that it waits for

private:
    struct Parts;
    std::unique_ptr<Parts> parts_;
};

}  // namespace raa::net
