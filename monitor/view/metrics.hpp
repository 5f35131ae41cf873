// Serves Prometheus metrics.
#pragma once

#include <mutex>

#include "common/metrics/http.hpp"
#include "common/metrics/page.hpp"
#include "monitor/model/holds.hpp"
#include "monitor/model/picture.hpp"

namespace raa::monitor {

class Metrics : public Observer {
public:
    Metrics(const net::Endpoint& endpoint, std::optional<std::string> only_lock);  // throws Failure

    void on_event(const EventPtr& event) override;
    void on_gap(const Gap& gap) override { holds_.note(gap); }
    void on_close(Incarnation of, std::uint64_t /*last*/) override { holds_.forget(of); }
    // What scrapes get from now on.
    void publish(const Picture& picture, const Summary& summary);

private:
    std::optional<std::string> only_lock_;
    prometheus::Histogram wait_times_{metrics::buckets()};
    prometheus::Histogram hold_times_{metrics::buckets()};
    std::map<std::string, std::uint64_t> entries_;  // by lock; the rest under the empty name
    std::uint64_t lost_leases_{};
    std::uint64_t reclaims_{};
    Holds holds_;

    std::mutex mutex_;  // scrapes run on the server's thread, and see one moment whole
    metrics::Page latest_;
    std::optional<metrics::HttpServer> server_;
};

}  // namespace raa::monitor
