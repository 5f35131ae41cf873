#include "common/net/resolver.hpp"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <netdb.h>

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

namespace raa::net {
namespace {

// Empty for anything but an IP address.
std::string ip_of(const sockaddr* address) {
    if (address == nullptr || (address->sa_family != AF_INET && address->sa_family != AF_INET6)) return "";
    const socklen_t size = address->sa_family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6);
    std::array<char, NI_MAXHOST> text{};
    getnameinfo(address, size, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST);
    return text.data();
}

}  // namespace

std::optional<Endpoint> as_numbers(const Address& address) {
    if (address.host == "localhost") return Endpoint{"127.0.0.1", address.port};
    Endpoint endpoint{address.host, address.port};
    in6_addr number{};
    if (inet_pton(endpoint.ipv6() ? AF_INET6 : AF_INET, endpoint.ip.c_str(), &number) != 1) return {};
    return endpoint;
}

Resolution resolve(const Address& address) {
    if (const auto numbers = as_numbers(address)) return {address, {*numbers}};

    const addrinfo hints{.ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (const int error = getaddrinfo(address.host.c_str(), nullptr, &hints, &found); error != 0) {
        return {address, {}, gai_strerror(error)};
    }
    const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner{found, freeaddrinfo};
    std::vector<Endpoint> endpoints;
    for (; found != nullptr; found = found->ai_next) {
        Endpoint endpoint{ip_of(found->ai_addr), address.port};
        if (std::ranges::count(endpoints, endpoint) == 0) endpoints.push_back(std::move(endpoint));
    }
    std::ranges::stable_partition(endpoints, [](const Endpoint& it) { return !it.ipv6(); });
    return {address, endpoints};
}

bool is_this_host(const Endpoint& endpoint) {
    if (endpoint.loopback()) return true;
    ifaddrs* found = nullptr;
    if (getifaddrs(&found) != 0) return false;
    const std::unique_ptr<ifaddrs, decltype(&freeifaddrs)> owner{found, freeifaddrs};
    for (; found != nullptr; found = found->ifa_next) {
        if (ip_of(found->ifa_addr) == endpoint.ip) return true;
    }
    return false;
}

void Resolver::ask(const Address& address) {
    if (!asked_.insert(address).second) return;
    const auto look_up = [this, address]() -> Worker::Completion {
        return [this, answer = resolve(address)] {
            asked_.erase(answer.address);
            answers_.push_back(answer);
        };
    };
    if (as_numbers(address)) return worker_.post(look_up());
    worker_.submit(look_up);
}

std::vector<Resolution> Resolver::take() {
    worker_.run_completions();
    return std::exchange(answers_, {});
}

}  // namespace raa::net
