#include "common/metrics/http.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <microhttpd.h>

#include "common/error.hpp"
#include "common/text/text.hpp"

namespace raa::metrics {
namespace {

constexpr unsigned idle_seconds = 5;

MHD_Result respond(void* served, MHD_Connection* connection, const char* path, const char* /*method*/,
                   const char* /*version*/, const char* /*upload*/, std::size_t* /*size*/, void** /*state*/) {
    const auto& pages = *static_cast<const HttpServer::Pages*>(served);
    std::string_view name = path;
    if (name.ends_with('/')) name.remove_suffix(1);
    std::string body = "see /metrics\n";
    unsigned status = MHD_HTTP_NOT_FOUND;
    if (const auto page = pages.find(name); page != pages.end()) {
        HttpServer::Response made = page->second();
        body = std::move(made.body);
        status = made.available ? MHD_HTTP_OK : MHD_HTTP_SERVICE_UNAVAILABLE;
    }
    MHD_Response* response = MHD_create_response_from_buffer(body.size(), body.data(), MHD_RESPMEM_MUST_COPY);
    if (response == nullptr) return MHD_NO;
    MHD_add_response_header(response, "Content-Type", "text/plain; version=0.0.4; charset=utf-8");
    const MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

}  // namespace

net::Endpoint endpoint_of(const Address& address) {
    const net::Resolution resolution = net::resolve(address);
    if (!resolution.endpoints.empty()) return resolution.endpoints.front();
    throw Failure{ExitCode::unavailable,
                  fmt::format("cannot serve metrics on {}: {}; give --metrics an address of this host",
                              address.text(), printable(resolution.error))};
}

HttpServer::HttpServer(const net::Endpoint& endpoint, unsigned most_connections, Pages pages)
    : pages_{std::move(pages)} {
    sockaddr_in ipv4{.sin_family = AF_INET, .sin_port = htons(endpoint.port)};
    sockaddr_in6 ipv6{.sin6_family = AF_INET6, .sin6_port = ipv4.sin_port};
    // Without ITC, a server that has its limit of connections stops only when one of them times out.
    unsigned flags = MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_ITC;
    void* address = &ipv4;
    if (inet_pton(AF_INET, endpoint.ip.c_str(), &ipv4.sin_addr) != 1) {
        flags |= MHD_USE_DUAL_STACK;
        address = inet_pton(AF_INET6, endpoint.ip.c_str(), &ipv6.sin6_addr) == 1 ? &ipv6 : nullptr;
    }
    if (address != nullptr) {
        daemon_ =
            MHD_start_daemon(flags, endpoint.port, nullptr, nullptr, respond, &pages_, MHD_OPTION_SOCK_ADDR,
                             address, MHD_OPTION_CONNECTION_LIMIT, most_connections,
                             MHD_OPTION_CONNECTION_TIMEOUT, idle_seconds, MHD_OPTION_END);
    }
    if (daemon_ != nullptr) return;
    throw Failure{ExitCode::unavailable,
                  fmt::format("cannot serve metrics on {}: the port is taken, or the address is not this "
                              "host's; give --metrics another",
                              endpoint.text())};
}

HttpServer::~HttpServer() {
    MHD_stop_daemon(daemon_);
}

}  // namespace raa::metrics
