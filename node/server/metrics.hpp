// --metrics: /metrics and /healthz. Each request is answered from a fresh look at the node, which the event
// loop takes when the HTTP thread rings for it. So a node that hangs is not called healthy, and one that
// nobody asks spends nothing.
#pragma once

#include <memory>

#include "common/net/resolver.hpp"
#include "node/core/node.hpp"
#include "node/server/history.hpp"
#include "node/server/poller.hpp"

namespace raa::server {

class NodeMetrics {
public:
    static constexpr unsigned most_connections = 32;

    NodeMetrics(const net::Endpoint& endpoint, Node& node, const History& history, Poller& poller);  // throws
    NodeMetrics(const NodeMetrics&) = delete;
    NodeMetrics& operator=(const NodeMetrics&) = delete;
    ~NodeMetrics();

    void note(const std::vector<EventPtr>& events);

private:
    struct Parts;
    std::unique_ptr<Parts> parts_;
};

}  // namespace raa::server
