// Serves /metrics over HTTP, from a thread of its own. The only part that knows libmicrohttpd.
//
// prometheus-cpp's own server gives each connection a thread, so idle ones block it, and Debian builds it
// without IPv6.
#pragma once

#include <functional>
#include <string>

#include "common/net/resolver.hpp"

struct MHD_Daemon;

namespace raa::monitor {

class MetricsServer {
public:
    using Render = std::function<std::string()>;  // runs on the server's thread

    MetricsServer(const net::Endpoint& endpoint, Render render);  // throws Failure
    MetricsServer(const MetricsServer&) = delete;
    MetricsServer& operator=(const MetricsServer&) = delete;
    ~MetricsServer();

private:
    Render render_;
    MHD_Daemon* daemon_{};
};

}  // namespace raa::monitor
