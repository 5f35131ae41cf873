// The monitor's two connections to one node: questions to its ROUTER, and its publications.
#pragma once

#include <poll.h>

#include "common/net/socket.hpp"
#include "common/protocol/watch.hpp"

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

    // True when its name is to be looked up, and the result given to `dial`.
    bool wants_dialling(Instant now);
    void dial(const net::Resolution& resolution, Instant now);
    void subscribe(std::uint16_t events_port);
    void unsubscribe() { publications_.reset(); }

    void ask(const Query& query);
    // Call this after every other call, and before waiting on the descriptors.
    Arrivals receive(Instant now);
    void add_descriptors(std::vector<pollfd>& descriptors) const;

private:
    net::Network* network_;
    Address address_;
    bool trace_;
    net::Endpoint endpoint_;
    std::optional<net::Socket> queries_;
    std::optional<net::Socket> publications_;
    std::uint16_t events_port_{};
    std::size_t attempts_{};
    Instant heard_;
    Instant redial_at_;
};

}  // namespace raa::monitor
