// Serves --metrics over HTTP, from a thread of its own. The only part that knows libmicrohttpd.
//
// prometheus-cpp's own server gives each connection a thread, so idle ones block it, and Debian builds it
// without IPv6.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "common/net/resolver.hpp"

struct MHD_Daemon;

namespace raa::metrics {

// Where --metrics listens. It may block, and throws Failure.
net::Endpoint endpoint_of(const Address& address);

class HttpServer {
public:
    struct Response {
        std::string body;
        bool available = true;  // 200, or else 503
    };
    // By path. They run on the server's thread, one at a time.
    using Pages = std::map<std::string, std::function<Response()>, std::less<>>;

    HttpServer(const net::Endpoint& endpoint, unsigned most_connections, Pages pages);  // throws Failure
    HttpServer(const HttpServer&) = delete;
    HttpServer& operator=(const HttpServer&) = delete;
    ~HttpServer();

private:
    Pages pages_;
    MHD_Daemon* daemon_{};
};

}  // namespace raa::metrics
