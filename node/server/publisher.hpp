// Publications for monitors. With no subscriber it does nothing, and a slow one only misses some.
#pragma once

#include <set>

#include "node/core/node.hpp"
#include "node/server/listener.hpp"

namespace raa::server {

class Publisher {
public:
    Publisher(net::Socket socket, Poller& poller, Log& log);

    [[nodiscard]] std::uint16_t port() { return listener_.socket().port(); }

    void read_subscriptions();
    void check() { listener_.check(); }
    [[nodiscard]] bool wants_trace() const { return tracing_; }

    void add(const std::vector<EventPtr>& events);
    void publish_due(Now now, Node& node);
    [[nodiscard]] Instant next_due() const;
    void finish();  // sends what is left, before the process ends

private:
    void flush();
    void send(const Publication& publication);

    Listener listener_;
    std::set<std::string, std::less<>> topics_;  // of those that we know, the ones that anybody subscribes to
    bool watched_{};
    bool tracing_{};
    std::vector<EventPtr> waiting_;
    Instant next_batch_;
    Instant next_heartbeat_;
};

}  // namespace raa::server
