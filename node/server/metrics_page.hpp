// What a node's /metrics says. Alert rules depend on these names: add to them, and rename none.
#pragma once

#include "common/metrics/page.hpp"
#include "common/protocol/client.hpp"

namespace raa::server {

// A node at one moment.
struct Sample {
    struct Counts {
        std::uint64_t lost_leases{};
        std::uint64_t reclaims{};
    };

    call::Status status;  // from Node::own_status
    bool history_fault{};
    prometheus::ClientMetric waits;
    prometheus::ClientMetric holds;
    Counts counts;
    std::vector<JobHistory> jobs;
};

metrics::Page page_of(const Sample& sample);

}  // namespace raa::server
