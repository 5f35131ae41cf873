// Works out, from ZeroMQ's events, why a handshake failed.
#include <utility>

#include "common/clock/host.hpp"
#include "common/net/gatekeeper.hpp"
#include "common/net/socket_parts.hpp"

namespace raa::net {
namespace {

// A hang-up this late is put down to a slow link, and says nothing about secrets.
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

}  // namespace

std::string_view explain(Handshake outcome) {
    switch (outcome) {
    case Handshake::succeeded:
        return "connected";
    case Handshake::wrong_secret:
        return "the handshake failed, as it does when the secrets differ; check the port, and give both ends "
               "one --secret-file, or both --insecure, or on loopback run both as one user; a client needs a "
               "key that was made with that secret";
    case Handshake::secret_only_here:
        return "the other end seems to have no secret, and this one has; give both the same --secret-file, "
               "or both --insecure";
    case Handshake::secret_only_there:
        return "the other end seems to want a secret, and this one has none; give both one --secret-file, or "
               "both --insecure";
    case Handshake::too_slow:
        return "the handshake timed out: the other end is frozen, or the link is too slow; a slow link needs "
               "a longer --lease";
    case Handshake::unknown_key:
        return "the key is not listed; add its line from `raa keygen --client` to the node's --clients file";
    case Handshake::closed:
        return "nothing answers there, or the node has stopped; start it, or check the address";
    case Handshake::not_raa:
        break;
    }
    return "the other end does not speak raa's protocol; check the address and the port";
}

// When the other end is no ZeroMQ socket of the right kind, the connection ends with no outcome at all.
// Outcomes do not name their connection, so they are counted against those that have opened.
std::optional<Handshake> Socket::Parts::follow(std::uint16_t event, std::uint32_t detail) {
    if (event == ZMQ_EVENT_CONNECT_DELAYED) return std::nullopt;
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

std::optional<Handshake> Socket::Parts::follow_the_one(std::uint16_t event, std::uint32_t detail) {
    switch (event) {
    case ZMQ_EVENT_CONNECTED:
        tcp_socket = static_cast<int>(detail);
        return std::nullopt;
    case ZMQ_EVENT_HANDSHAKE_SUCCEEDED:
        bytes_given = bytes_written = bytes_in_kernel().value_or(0);  // the handshake's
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

std::optional<Handshake> Socket::Parts::classify(std::uint16_t event, std::uint32_t detail) {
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

std::optional<Handshake> Socket::Parts::judge_wrong_secret() {
    if (listens && secrets->size() > 1 && ++wrong_secrets < wrong_secrets_in_a_run) return std::nullopt;
    wrong_secrets = 0;
    return Handshake::wrong_secret;
}

std::optional<Handshake> Socket::Parts::judge_listener_hang_up() {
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

void Socket::Parts::try_other_secret() {
    zmq_disconnect(socket.handle(), dialled.c_str());
    // ZeroMQ may have tried the same one again meanwhile, which must not count against the other.
    while (receive_frame(handshakes, spare)) continue;
    dial_with(1 - secret);
    zmq_connect(socket.handle(), dialled.c_str());
}

// For connections from the next connect() on.
void Socket::Parts::dial_with(std::size_t index) {
    secret = index % secrets->size();
    dial_with(secrets->at(secret));
}

void Socket::Parts::dial_with(const Secret& keys) {
    socket.set(option::curve_secretkey, keys.secret_key);
    socket.set(option::curve_publickey, keys.public_key);
    socket.set(option::curve_serverkey, keys.listener_key);
}

// One alone says nothing: a dialler also gives up on a frozen process. Nor does a run of them where there are
// remote clients, which drop their other attempts when one succeeds, or a load balancer that checks the port.
std::optional<Handshake> Socket::Parts::judge_caller_hang_up() {
    if (gatekeeper != nullptr && gatekeeper->admits_any_client()) return std::nullopt;
    const Instant now = host_instant();
    if (now - std::exchange(last_hang_up, now) > gap_in_a_run) hang_ups = 0;
    if (++hang_ups < hang_ups_in_a_run) return std::nullopt;
    hang_ups = 0;
    return secret_at_one_end();
}

Handshake Socket::Parts::secret_at_one_end() const {
    return secured ? Handshake::secret_only_here : Handshake::secret_only_there;
}

}  // namespace raa::net
