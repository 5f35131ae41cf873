// The monitor's two connections to one node: questions to its ROUTER, and its publications.
#pragma once

#include <poll.h>

#include "common/net/socket.hpp"
#include "common/protocol/monitoring.hpp"

namespace raa::monitor {

class Contact {
public:
    struct Arrivals {
        std::vector<Publication> publications;
        std::vector<Answer> answers;
        std::optional<net::Handshake> refusal;
        std::optional<std::string> junk;  // what was wrong with a message
        bool more{};                      // publications are still queued
    };

    Contact(net::Network& network, Address address, bool trace, Instant now);

    [[nodiscard]] const Address& address() const { return address_; }
    [[nodiscard]] Duration silence(Instant now) const { return now - heard_; }
    // Whether its port has completed a handshake since it was last dialled.
    [[nodiscard]] bool connected() const { return connected_; }

    // True when its name is to be looked up, and the result given to `dial`.
    bool wants_dialling(Instant now);
    void dial(const net::Resolution& resolution, Instant now);
    void subscribe(std::uint16_t events_port);
    void unsubscribe() { publications_.reset(); }

    void ask(const Query& query);
    // False for a while after the last Describe, because each one makes the node go through its open
    // requests.
    [[nodiscard]] bool may_describe(Instant now) const { return queries_ && now >= describe_at_; }
    void describe(std::uint64_t after, Instant now);
    void describe_soon() { describe_at_ = {}; }
    // Call this after every other call, and before waiting on the descriptors.
    Arrivals receive(Instant now);
    void add_descriptors(std::vector<pollfd>& descriptors) const;

private:
    void open_queries();
    void read_handshakes(Arrivals& arrivals);

    net::Network* network_;
    Address address_;
    bool trace_;
    net::Endpoint endpoint_;
    std::optional<net::Socket> queries_;
    std::optional<net::Socket> publications_;
    std::uint16_t events_port_{};
    std::size_t attempts_{};
    std::size_t secret_{};  // which one a new socket tries first
    Instant heard_;
    Instant redial_at_;
    Instant describe_at_;
    Instant dialled_at_;  // by the host's clock, which also times a handshake
    int refusals_{};      // how many new sockets in a row have been refused
    bool connected_{};
};

}  // namespace raa::monitor
