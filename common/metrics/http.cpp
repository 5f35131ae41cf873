#include "common/metrics/http.hpp"

#include <fmt/format.h>
#include <microhttpd.h>
#include <netdb.h>
#include <netinet/tcp.h>

#include <memory>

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

net::Endpoint endpoint_of(const Address& address, std::string_view option) {
    const net::Resolution resolution = net::resolve(address);
    if (!resolution.endpoints.empty()) return resolution.endpoints.front();
    throw Failure{ExitCode::unavailable,
                  fmt::format("cannot listen on {}: {}; give {} an address of this host", address.text(),
                              printable(resolution.error), option)};
}

Descriptor listen_for_http(const net::Endpoint& endpoint, std::string_view option) {
    const addrinfo wanted{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (getaddrinfo(endpoint.ip.c_str(), std::to_string(endpoint.port).c_str(), &wanted, &found) == 0) {
        const std::unique_ptr<addrinfo, void (*)(addrinfo*)> address{found, freeaddrinfo};
        Descriptor listener{socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)};
        const auto set = [&](int level, int name, int value) {
            setsockopt(listener.get(), level, name, &value, sizeof value);
        };
        set(SOL_SOCKET, SO_REUSEADDR, 1);
        set(IPPROTO_IPV6, IPV6_V6ONLY, 0);
        // Connections inherit these. They find a caller whose host has vanished while it waited.
        set(SOL_SOCKET, SO_KEEPALIVE, 1);
        set(IPPROTO_TCP, TCP_KEEPIDLE, 15);
        set(IPPROTO_TCP, TCP_KEEPINTVL, 5);
        set(IPPROTO_TCP, TCP_KEEPCNT, 3);
        if (bind(listener.get(), address->ai_addr, address->ai_addrlen) == 0 &&
            listen(listener.get(), SOMAXCONN) == 0)
            return listener;
    }
    throw Failure{
        ExitCode::unavailable,
        fmt::format("cannot listen on {}: the port is taken, or the address is not this host's; give "
                    "{} another",
                    endpoint.text(), option)};
}

HttpServer::HttpServer(const net::Endpoint& endpoint, unsigned most_connections, Pages pages)
    : pages_{std::move(pages)},
      // Without ITC, a server that has its limit of connections stops only when one of them times out.
      daemon_{MHD_start_daemon(MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_ITC, 0, nullptr, nullptr, respond,
                               &pages_, MHD_OPTION_LISTEN_SOCKET,
                               listen_for_http(endpoint, "--metrics").release(), MHD_OPTION_CONNECTION_LIMIT,
                               most_connections, MHD_OPTION_CONNECTION_TIMEOUT, idle_seconds,
                               MHD_OPTION_END)} {
    if (daemon_ == nullptr)
        throw Failure{ExitCode::io, "cannot start the server of --metrics; raise `ulimit -n`"};
}

HttpServer::~HttpServer() {
    MHD_stop_daemon(daemon_);
}

}  // namespace raa::metrics
