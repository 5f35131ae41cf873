// --metrics: /metrics, /healthz, /livez and /readyz. Each request is answered from a fresh look at the node,
// which the event loop takes when the HTTP thread rings for it. So a node that hangs is not called healthy,
// and one that nobody asks spends nothing.
#pragma once

#include <condition_variable>
#include <mutex>

#include "common/metrics/http.hpp"
#include "node/core/node.hpp"
#include "node/server/history.hpp"
#include "node/server/metrics_page.hpp"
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
    void hear(const std::vector<Outbox::Reply>& replies);

private:
    using Response = metrics::HttpServer::Response;

    enum class Scope : std::uint8_t { node, group };  // for the group, the status has restart_obstacles

    // On the HTTP thread.
    Response answer(Scope scope, const std::function<Response(const Sample&)>& render);
    Response readiness(const Sample& sample);
    bool ready_{};  // the latest answer of /readyz

    // In the event loop.
    void take_sample(Node& node, const History& history);
    std::optional<Sample> awaiting_group_;
    std::uint64_t latest_call_{};

    prometheus::Histogram waits_{metrics::buckets()};
    prometheus::Histogram holds_{metrics::buckets()};
    Sample::Counts counts_;

    Descriptor bell_;
    std::mutex mutex_;
    std::condition_variable changed_;
    Scope wanted_{};
    std::optional<Sample> latest_;
    Instant rest_until_;
    bool closed_{};
    std::optional<metrics::HttpServer> server_;  // last, so that its thread ends before the rest goes
};

}  // namespace raa::server
