#include "node/cli/node_addresses.hpp"

#include <fmt/format.h>
#include <netdb.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>

#include "common/clock/host.hpp"
#include "common/limits.hpp"
#include "common/text/text.hpp"

namespace raa::cli {
namespace {

using namespace std::chrono_literals;
using net::Endpoint;
using net::Resolution;

// Looks them all up at once. One that takes longer than `patience` has no endpoints.
std::vector<Resolution> resolve_all(const std::vector<Address>& addresses, Duration patience) {
    net::Resolver resolver;
    std::vector<Resolution> all;
    for (const Address& address : addresses) {
        resolver.ask(address);
        all.push_back({address});
    }
    const Instant deadline = host_instant() + patience;
    for (std::size_t answered = 0; answered < all.size();) {
        pollfd answers{resolver.descriptor(), POLLIN, 0};
        const auto left = static_cast<int>((deadline - host_instant()) / 1ms);
        if (left <= 0 || poll(&answers, 1, left) == 0) break;
        for (const Resolution& answer : resolver.take()) {
            *std::ranges::find(all, answer.address, &Resolution::address) = answer;
            ++answered;
        }
    }
    return all;
}

bool is_here(const Resolution& peer) {
    return std::ranges::any_of(peer.endpoints, net::is_this_host);
}

// Whether the name is this host's full name, or the first labels of that. A pod's /etc/hosts has its full
// name from the start, while DNS lacks the shorter ones for a while, or has them at the address of the
// previous pod. The first label alone would not do, since alpha.east and alpha.west are two hosts.
bool names_this_host(const Address& peer) {
    std::array<char, HOST_NAME_MAX + 1> own{};
    gethostname(own.data(), own.size());
    const std::string name = lower_case(peer.host) + '.';
    if (!name.starts_with(lower_case(own.data()) + '.')) return false;

    const addrinfo hints{.ai_flags = AI_CANONNAME};
    addrinfo* found = nullptr;
    if (getaddrinfo(own.data(), nullptr, &hints, &found) != 0) return false;
    const std::string full_name = lower_case(found->ai_canonname) + '.';
    freeaddrinfo(found);
    // A copy of a virtual machine may still have the original's name, which then leads to the original.
    return full_name.starts_with(name) && is_here(net::resolve({own.data(), peer.port}));
}

bool is_remote(const Resolution& peer) {
    return !peer.endpoints.empty() && !is_here(peer);
}

// To every host, such an address means that host itself.
bool is_loopback_literal(const Address& address) {
    const std::optional<Endpoint> numbers = net::as_numbers(address);
    return numbers && numbers->loopback();
}

void refuse_wildcard(const Address& address) {
    if (const auto numbers = net::as_numbers(address); numbers && numbers->wildcard()) {
        throw Failure{ExitCode::usage,
                      fmt::format("nobody can dial {}, which is only for -l; give the host's "
                                  "name or one of its addresses",
                                  address.text())};
    }
}

Endpoint endpoint_to_listen_on(const Address& address) {
    const Resolution found = net::resolve(address);
    if (found.endpoints.empty()) {
        throw Failure{
            ExitCode::unavailable,
            fmt::format("cannot listen on {}: its name does not resolve ({}); give one of this host's "
                        "addresses, or 0.0.0.0",
                        address.text(), found.error)};
    }
    const auto own = std::ranges::find_if(found.endpoints, net::is_this_host);
    return own != found.endpoints.end() ? *own : found.endpoints.front();
}

// For a node that listens on every address.
Address listed_as_this_host(const NodeArguments& typed, const Endpoint& listen,
                            const std::vector<Resolution>& peers) {
    std::vector<Address> here;
    for (const Resolution& peer : peers) {
        if (peer.address.port == listen.port && (is_here(peer) || names_this_host(peer.address)))
            here.push_back(peer.address);
    }
    if (!std::ranges::all_of(here, is_loopback_literal)) std::erase_if(here, is_loopback_literal);
    if (here.size() == 1) return here.front();

    // Unlike a wrong line, this may pass by itself, as at boot: a service manager must try again.
    for (const Resolution& peer : peers) {
        if (!here.empty() || peer.address.port != listen.port || !peer.endpoints.empty()) continue;
        throw Failure{ExitCode::unavailable,
                      fmt::format("a node on {} must know the address that its peers dial, and {}, which may "
                                  "be this host, does not resolve; try again once it does, or run: {}",
                                  listen.text(), peer.address.text(),
                                  typed.line_with("--advertise", fmt::format("THIS-HOST:{}", listen.port)))};
    }

    const std::string fact =
        here.empty() ? fmt::format("no listed peer is this host with port {}", listen.port)
                     : fmt::format("both {} and {} are this host", here[0].text(), here[1].text());
    const std::string guess = here.empty() ? fmt::format("THIS-HOST:{}", listen.port) : here.front().text();
    throw Failure{ExitCode::usage,
                  fmt::format("a node on {} must know the address that its peers dial, and {}; run: {}",
                              listen.text(), fact, typed.line_with("--advertise", guess))};
}

void check_remote_peers_can_answer(const NodeArguments& typed, const NodeAddresses& node,
                                   const std::vector<Resolution>& peers) {
    const auto remote = std::ranges::find_if(peers, is_remote);
    if (remote == peers.end()) return;
    if (node.listen.loopback()) {
        const Endpoint everywhere{remote->endpoints.front().ipv6() ? "::" : "0.0.0.0", node.listen.port};
        std::string line = typed.line_with("--listen", everywhere.text(), "-l");
        const bool listed = std::ranges::any_of(peers, [&](const Resolution& peer) {
            return peer.address.port == everywhere.port && is_here(peer) &&
                   !is_loopback_literal(peer.address);
        });
        if (!listed && !typed.advertise) {
            line += " --advertise " + (is_loopback_literal(node.own)
                                           ? fmt::format("THIS-HOST:{}", everywhere.port)
                                           : node.own.text());
        }
        if (!typed.secret_file && !typed.insecure) line += " --secret-file FILE";
        throw Failure{
            ExitCode::usage,
            fmt::format("{} is on another host, and cannot reach this node on {}, which is loopback; run: {}",
                        remote->address.text(), node.listen.text(), line)};
    }
    if (is_loopback_literal(node.own)) {
        throw Failure{
            ExitCode::usage,
            fmt::format("{} is on another host, and cannot reach this node as {}; run: {}",
                        remote->address.text(), node.own.text(),
                        typed.line_with("--advertise", fmt::format("THIS-HOST:{}", node.own.port)))};
    }
}

// This node and its peers, counting once those that are listed under two names.
std::size_t count_members(const NodeAddresses& node, const std::vector<Resolution>& peers) {
    std::size_t count = 1;
    std::vector<Endpoint> seen{node.listen};
    for (const Resolution& peer : peers) {
        const bool is_self =
            peer.address == node.own ||
            (node.listen.wildcard() && peer.address.port == node.listen.port && is_here(peer));
        if (!is_self && std::ranges::find_first_of(seen, peer.endpoints) == seen.end()) ++count;
        seen.insert(seen.end(), peer.endpoints.begin(), peer.endpoints.end());
    }
    return count;
}

Failure too_many_for_any_group(std::size_t count) {
    return {ExitCode::usage, fmt::format("this line names {} members, and a group has at most {}; list fewer",
                                         count, limits::members)};
}

}  // namespace

NodeAddresses resolve_addresses(const NodeArguments& typed, std::size_t group_size) {
    std::vector<std::string> listed = typed.peers;
    if (typed.join) listed.push_back(*typed.join);
    NodeAddresses node{.own = *typed.listen, .peers = parse_addresses(listed)};
    if (node.peers.size() > limits::members) throw too_many_for_any_group(node.peers.size());
    std::ranges::for_each(node.peers, refuse_wildcard);
    node.listen = endpoint_to_listen_on(node.own);

    const bool must_find_itself = node.listen.wildcard() && !typed.advertise;
    const std::vector<Resolution> peers = resolve_all(node.peers, must_find_itself ? 10s : 1s);
    if (must_find_itself) node.own = listed_as_this_host(typed, node.listen, peers);
    if (typed.advertise) node.own = *typed.advertise;
    refuse_wildcard(node.own);
    check_remote_peers_can_answer(typed, node, peers);

    const std::size_t count = count_members(node, peers);
    if (count > limits::members) throw too_many_for_any_group(count);
    if (typed.join && count == 1)
        throw Failure{ExitCode::usage, "--join names no other node; give it a member's HOST:PORT"};
    if (count > group_size && !typed.join) {
        throw Failure{
            ExitCode::usage,
            fmt::format("this line names {} members, this node included, but -n is {}; to be added to a "
                        "running group, use --join; to found one, give every member "
                        "the same -n, and --new-group if they have run with another, and run: {}",
                        count, group_size, typed.line_with("--nodes", std::to_string(count), "-n"))};
    }
    return node;
}

}  // namespace raa::cli
