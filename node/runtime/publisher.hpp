// Bulletins for monitors. With no subscriber it does nothing, and a slow one only misses some.
#pragma once

#include <set>

#include "node/node.hpp"
#include "node/runtime/inlet.hpp"

namespace raa::runtime {

class Publisher {
public:
    Publisher(net::Socket socket, Poller& poller, Log& log);

    [[nodiscard]] std::uint16_t port() { return inlet_.socket().port(); }

    void read_subscriptions();
    [[nodiscard]] bool wants_trace() const { return tracing_; }

    void add(const std::vector<EventPtr>& events);
    void publish_due(Now now, Node& node);
    [[nodiscard]] Instant next_due() const;
    void finish();  // sends what is left, before the process ends

private:
    void flush();
    void send(const Bulletin& bulletin);

    Inlet inlet_;
    std::set<std::string, std::less<>> topics_;  // of those that we know, the ones that anybody subscribes to
    bool watched_{};
    bool tracing_{};
    std::vector<EventPtr> waiting_;
    Instant next_batch_;
    Instant next_pulse_;
};

}  // namespace raa::runtime
