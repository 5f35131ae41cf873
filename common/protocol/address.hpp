#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace raa {

// In one spelling, so that equal addresses compare equal: lower case, IPv6 in its shortest form and without
// brackets, and `localhost` for 127.0.0.1.
struct Address {
    std::string host;
    std::uint16_t port{};

    [[nodiscard]] std::string text() const;
    auto operator<=>(const Address&) const = default;
};

// These throw Failure{usage}. They look no name up.
std::uint16_t parse_port(std::string_view text);
Address parse_address(std::string_view text);  // HOST:PORT, [::1]:PORT or PORT; `*` is 0.0.0.0
std::vector<Address> parse_addresses(const std::vector<std::string>& lists);  // without repeats

}  // namespace raa
