// Where a node listens and what its peers call it, with the mistakes that would keep a group from forming.
#pragma once

#include "common/net/resolver.hpp"
#include "node/cli/node_arguments.hpp"

namespace raa::cli {

struct NodeAddresses {
    net::Endpoint listen;
    Address own;
    std::vector<Address> peers;
};

// Looks names up. A peer's name that does not resolve yet is no error. Throws Failure.
NodeAddresses resolve_addresses(const NodeArguments& typed, std::size_t group_size);

}  // namespace raa::cli
