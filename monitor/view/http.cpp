#include "monitor/view/http.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <microhttpd.h>

#include "common/error.hpp"

namespace raa::monitor {
namespace {

constexpr unsigned most_connections = 256;
constexpr unsigned idle_seconds = 5;

MHD_Result respond(void* render, MHD_Connection* connection, const char* path, const char* /*method*/,
                   const char* /*version*/, const char* /*upload*/, std::size_t* /*size*/, void** /*state*/) {
    const bool found = std::string_view{path} == "/metrics" || std::string_view{path} == "/metrics/";
    std::string body = found ? (*static_cast<MetricsServer::Render*>(render))() : "see /metrics\n";
    MHD_Response* response = MHD_create_response_from_buffer(body.size(), body.data(), MHD_RESPMEM_MUST_COPY);
    if (response == nullptr) return MHD_NO;
    MHD_add_response_header(response, "Content-Type", "text/plain; version=0.0.4; charset=utf-8");
    const MHD_Result result =
        MHD_queue_response(connection, found ? MHD_HTTP_OK : MHD_HTTP_NOT_FOUND, response);
    MHD_destroy_response(response);
    return result;
}

}  // namespace

MetricsServer::MetricsServer(const net::Endpoint& endpoint, Render render) : render_{std::move(render)} {
    sockaddr_in ipv4{.sin_family = AF_INET, .sin_port = htons(endpoint.port)};
    sockaddr_in6 ipv6{.sin6_family = AF_INET6, .sin6_port = ipv4.sin_port};
    unsigned flags = MHD_USE_AUTO_INTERNAL_THREAD;
    void* address = &ipv4;
    if (inet_pton(AF_INET, endpoint.ip.c_str(), &ipv4.sin_addr) != 1) {
        flags |= MHD_USE_DUAL_STACK;
        address = inet_pton(AF_INET6, endpoint.ip.c_str(), &ipv6.sin6_addr) == 1 ? &ipv6 : nullptr;
    }
    if (address != nullptr) {
        daemon_ =
            MHD_start_daemon(flags, endpoint.port, nullptr, nullptr, respond, &render_, MHD_OPTION_SOCK_ADDR,
                             address, MHD_OPTION_CONNECTION_LIMIT, most_connections,
                             MHD_OPTION_CONNECTION_TIMEOUT, idle_seconds, MHD_OPTION_END);
    }
    if (daemon_ != nullptr) return;
    throw Failure{ExitCode::unavailable,
                  fmt::format("cannot serve metrics on {}: the port is taken, or the address is not this "
                              "host's; give --metrics another",
                              endpoint.text())};
}

MetricsServer::~MetricsServer() {
    MHD_stop_daemon(daemon_);
}

}  // namespace raa::monitor
