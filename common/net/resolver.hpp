// Names to numbers. libzmq looks names up on its I/O thread, where one slow answer stalls every socket.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/error.hpp"
#include "common/limits.hpp"
#include "common/net/descriptor.hpp"
#include "common/net/worker.hpp"
#include "common/protocol/address.hpp"

namespace raa::net {

// An address in numbers.
struct Endpoint {
    std::string ip;
    std::uint16_t port{};

    [[nodiscard]] bool ipv6() const { return ip.find(':') != std::string::npos; }
    [[nodiscard]] bool loopback() const { return ip.starts_with("127.") || ip == "::1"; }
    [[nodiscard]] bool wildcard() const { return ip == "0.0.0.0" || ip == "::"; }
    [[nodiscard]] std::string text() const { return Address{ip, port}.text(); }
    bool operator==(const Endpoint&) const = default;
};

struct Resolution {
    Address address;
    std::vector<Endpoint> endpoints;  // IPv4 first
    std::string error;                // why there are none
};

std::optional<Endpoint> as_numbers(const Address& address);  // if it needs no look-up
Resolution resolve(const Address& address);                  // may block for many seconds
bool is_this_host(const Endpoint& endpoint);

// Looks names up off the event loop. Ask again for a silent peer, whose name may resolve late or move, and
// try its endpoints in turn.
class Resolver {
public:
    // Does nothing while that address is being looked up already. Every other call gets one Resolution.
    void ask(const Address& address);
    [[nodiscard]] int descriptor() const { return worker_.descriptor(); }  // readable: call take()
    std::vector<Resolution> take();

private:
    Worker worker_{limits::members};  // so that one slow name does not hold up the others
    std::vector<Resolution> answers_;
    std::set<Address> asked_;
};

}  // namespace raa::net
