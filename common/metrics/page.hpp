// A page of Prometheus metrics.
#pragma once

#include <prometheus/histogram.h>
#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <concepts>

#include "common/clock/time.hpp"

namespace raa::metrics {

using prometheus::MetricType;
using Labels = std::vector<prometheus::ClientMetric::Label>;

// Each series goes into the family before it.
class Page {
public:
    Page& family(const char* name, MetricType type, const char* help) {
        families_.push_back({name, help, type, {}});
        return *this;
    }
    void series(double value, Labels labels = {}) {
        prometheus::ClientMetric& metric = families_.back().metric.emplace_back();
        metric.label = std::move(labels);
        metric.counter.value = metric.gauge.value = value;
    }
    void series(std::integral auto value, Labels labels = {}) {
        series(static_cast<double>(value), std::move(labels));
    }
    void series(prometheus::ClientMetric histogram) {
        families_.back().metric.push_back(std::move(histogram));
    }
    [[nodiscard]] std::string text() const { return prometheus::TextSerializer{}.Serialize(families_); }

private:
    std::vector<prometheus::MetricFamily> families_;
};

inline double seconds(Duration duration) {
    return std::chrono::duration<double>{duration}.count();
}

// For waits and holds.
inline prometheus::Histogram::BucketBoundaries buckets() {
    return {0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000, 3600};
}

}  // namespace raa::metrics
