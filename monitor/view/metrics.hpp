// Serves Prometheus metrics.
#pragma once

#include "common/net/resolver.hpp"
#include "monitor/model/picture.hpp"

namespace raa::monitor {

class Metrics : public Observer {
public:
    // The first locks to be entered get series of their own, and the rest share one.
    static constexpr std::size_t labelled_locks = 32;

    Metrics(const net::Endpoint& endpoint, std::optional<std::string> only_lock);  // throws Failure
    ~Metrics() override;

    void on_event(const EventPtr& event) override;
    void on_gap(const Gap& gap) override;
    void on_close(Incarnation of, std::uint64_t last) override;
    // What scrapes get from now on.
    void publish(const Picture& picture, const Summary& summary);

private:
    struct Parts;
    std::unique_ptr<Parts> parts_;
};

}  // namespace raa::monitor
