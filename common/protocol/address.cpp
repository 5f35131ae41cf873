#include "common/protocol/address.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "common/error.hpp"
#include "common/text/text.hpp"

namespace raa {
namespace {

constexpr std::size_t longest_host = 253;

[[noreturn]] void refuse(std::string_view text, std::string_view why) {
    throw Failure{ExitCode::usage,
                  fmt::format("{} is not an address: {}; write HOST:PORT, [::1]:PORT or a bare PORT",
                              quote(text), why)};
}

std::string ipv6_host(const std::string& host, std::string_view whole) {
    in6_addr number{};
    if (host.find('\0') != std::string::npos || inet_pton(AF_INET6, host.c_str(), &number) != 1) {
        refuse(whole, "the brackets hold no IPv6 address");
    }
    std::array<char, INET6_ADDRSTRLEN> shortest{};
    return inet_ntop(AF_INET6, &number, shortest.data(), shortest.size());
}

std::string named_host(const std::string& host, std::string_view whole) {
    if (host.empty()) refuse(whole, "the host is missing");
    if (host == "*") return "0.0.0.0";
    if (std::ranges::count(host, ':') > 0) refuse(whole, "an IPv6 address needs brackets");
    if (host.size() > longest_host) refuse(whole, "the host is longer than 253 characters");
    if (host.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-_") != std::string::npos) {
        refuse(whole, "a host has only letters, digits, dots and hyphens");
    }
    in_addr number{};
    if (host.find_first_not_of("0123456789.") == std::string::npos &&
        inet_pton(AF_INET, host.c_str(), &number) != 1) {
        refuse(whole, "an IPv4 address is four numbers from 0 to 255");
    }
    return host == "127.0.0.1" ? "localhost" : host;
}

}  // namespace

std::string Address::text() const {
    return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port)
                                               : fmt::format("[{}]:{}", host, port);
}

std::uint16_t parse_port(std::string_view text) {
    text = trim(text);
    std::uint16_t port = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), port);
    if (error != std::errc{} || end != text.end() || port == 0) {
        throw Failure{ExitCode::usage,
                      fmt::format("{} is not a port; give a number from 1 to 65535", quote(text))};
    }
    return port;
}

Address parse_address(std::string_view text) {
    std::string rest = lower_case(trim(text));
    if (constexpr std::string_view scheme = "tcp://"; rest.starts_with(scheme)) rest.erase(0, scheme.size());
    if (rest.find("://") != std::string::npos) refuse(text, "only tcp:// may stand in front");

    const std::size_t colon = rest.rfind(':');
    const bool bare = colon == std::string::npos;
    if (rest.ends_with(']') || (bare && rest.find_first_not_of("0123456789") != std::string::npos)) {
        refuse(text, "the port is missing");
    }
    Address address{"localhost", 0};
    try {
        address.port = parse_port(bare ? rest : rest.substr(colon + 1));
    } catch (const Failure&) {
        refuse(text, "a port is a number from 1 to 65535");
    }
    if (bare) return address;

    const std::string host = rest.substr(0, colon);
    const bool bracketed = host.starts_with('[') && host.ends_with(']');
    address.host = bracketed ? ipv6_host(host.substr(1, host.size() - 2), text) : named_host(host, text);
    return address;
}

std::vector<Address> parse_addresses(const std::vector<std::string>& lists) {
    constexpr std::string_view separators = ",; \t\r\n";
    std::vector<Address> addresses;
    for (const std::string_view list : lists) {
        for (std::size_t start = list.find_first_not_of(separators); start != std::string_view::npos;) {
            const std::size_t end = list.find_first_of(separators, start);
            Address address = parse_address(list.substr(start, end - start));
            if (std::ranges::count(addresses, address) == 0) addresses.push_back(std::move(address));
            start = list.find_first_not_of(separators, end);
        }
    }
    return addresses;
}

}  // namespace raa
