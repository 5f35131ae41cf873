// Serves --metrics over HTTP, from a thread of its own.
//
// prometheus-cpp's own server gives each connection a thread, so idle ones block it, and Debian builds it
// without IPv6.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "common/net/descriptor.hpp"
#include "common/net/resolver.hpp"

struct MHD_Daemon;

namespace raa::metrics {

// These two also serve --http, and `option` is for their errors. They may block, and throw Failure.
net::Endpoint endpoint_of(const Address& address, std::string_view option);
Descriptor listen_for_http(const net::Endpoint& endpoint, std::string_view option);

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
