// What a remote client's Session asks of the network, and what it is told in return.
#pragma once

#include "common/protocol/client.hpp"

namespace raa {

// One connection, from the dialling on. Never 0, and never used again.
enum class ConnectionId : std::uint64_t {};

struct Order {
    enum class Kind : std::uint8_t {
        look_up,  // `address`, which may be in numbers already
        dial,     // `address`, which is in numbers
        send,     // `requests`
        close,    // after what was sent
    };

    Kind kind{};
    ConnectionId connection{};
    Address address;
    std::vector<call::Request> requests;
};

namespace report {

// The answer to a look-up, which belongs to no connection.
struct Found {
    Address address;
    std::vector<Address> numbers;
    std::string error;  // why there are none
};

struct Reached {};   // TCP has connected. The kernel of a frozen node does that too.
struct Admitted {};  // The handshake is over, so requests may be sent.

}  // namespace report

// A connection that cannot be made, or has ended, is reported as a Failed with the id 0, just like one that a
// node refuses. If every connection has ended at once, `connection` is 0.
struct Report {
    ConnectionId connection{};
    std::variant<report::Found, report::Reached, report::Admitted, call::Reply> what;
};

}  // namespace raa
