// The way out to other nodes: a DEALER for each address that the node writes to.
#pragma once

#include <deque>
#include <map>

#include "common/net/socket.hpp"
#include "common/protocol/peer.hpp"
#include "node/server/log.hpp"
#include "node/server/poller.hpp"

namespace raa::server {

class Peers {
public:
    Peers(net::Network& network, Poller& poller, Log& log);
    Peers(const Peers&) = delete;
    Peers& operator=(const Peers&) = delete;
    ~Peers();  // gives the last messages, such as BYE, a moment to leave

    // The messages for one peer leave together, at the next flush. They may be dropped, since the node
    // repeats what matters.
    void add(Instant now, const Address& to, const PeerMessage& message);
    void flush(Instant now);
    // Dials as a message would, so that the next message finds a connection.
    void keep_open(Instant now, const Address& to);

private:
    struct Peer {
        std::optional<net::Socket> socket;
        net::Endpoint endpoint;
        std::size_t dials{};            // picks among the endpoints of a name
        std::size_t secret{};           // where its last socket left off
        std::deque<std::string> early;  // the latest messages that found no connection
        Instant used;
        Instant checked;      // whether the socket takes messages
        Instant changed;      // by its monitor's latest event
        Instant look_up_at;   // and dial anew, if the socket is still refusing or the name has moved
        bool refusing{};      // the socket has no connection, or a full queue
        std::string trouble;  // as last reported
    };

    bool make_room_for(Instant now, const Address& address);
    void send(Instant now, const Address& to, std::string frame);
    void tend(Instant now, const Address& address, Peer& peer, bool open);
    void on_resolved(const net::Resolution& resolution);
    void on_handshakes(const Address& address, Peer& peer);
    void report(const Address& address, Peer& peer, std::string_view trouble);
    void hang_up(Peer& peer);
    void forget_unused_since(Instant time);

    net::Network* network_;
    Poller* poller_;
    Log* log_;
    net::Resolver resolver_;
    std::map<Address, Peer> peers_;
    std::map<Address, std::string> unsent_;
    Instant next_sweep_;
};

}  // namespace raa::server
