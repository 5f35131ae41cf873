#include "node/server/http/daemon.hpp"

#include <fmt/format.h>
#include <microhttpd.h>
#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cstring>
#include <span>

#include "common/clock/host.hpp"
#include "common/metrics/http.hpp"

namespace raa::server {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_connections = 8'192;
constexpr std::size_t connections_being_cut = 64;
constexpr Duration patience_with_strangers = 10s;
constexpr unsigned idle_seconds = 75;  // longer than most load balancers keep a connection
constexpr std::size_t memory_of_a_connection = 16 * limits::kib;  // which bounds the headers
// A body that is too long is read to its end, since closing earlier could destroy the answer. Not past this.
constexpr std::size_t most_discarded = limits::mib;

// libmicrohttpd would cut a path short at %00, and so name another lock.
std::size_t leave_escaped(void* /*unused*/, MHD_Connection* /*unused*/, char* text) {
    return std::strlen(text);
}

std::string unescaped(const char* text) {
    std::string plain = text == nullptr ? "" : text;
    plain.resize(MHD_http_unescape(plain.data()));
    return plain;
}

MHD_Result add_argument(void* query, MHD_ValueKind /*kind*/, const char* key, const char* value) {
    (*static_cast<std::map<std::string, std::string>*>(query))[unescaped(key)] = unescaped(value);
    return MHD_YES;
}

std::string_view header(MHD_Connection* handle, const char* name) {
    const char* value = MHD_lookup_connection_value(handle, MHD_HEADER_KIND, name);
    return value == nullptr ? "" : value;
}

// It may come straight from a file that an editor has saved.
std::string bare(std::string_view token) {
    return std::string{trim(without_byte_order_mark(token))};
}

std::string token_of(MHD_Connection* handle) {
    constexpr std::string_view bearer = "bearer ";
    const std::string_view given = trim(header(handle, "Authorization"));
    if (lower_case(given.substr(0, bearer.size())) == bearer) return bare(given.substr(bearer.size()));
    char* password = nullptr;
    MHD_free(MHD_basic_auth_get_username_password(handle, &password));
    std::string token = bare(password == nullptr ? "" : password);
    MHD_free(password);
    return token;
}

std::string host_of(MHD_Connection* handle) {
    const sockaddr* address =
        MHD_get_connection_info(handle, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
    std::array<char, NI_MAXHOST> host{};
    getnameinfo(address, address->sa_family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6),
                host.data(), host.size(), nullptr, 0, NI_NUMERICHOST);
    return host.data();
}

http::Response too_large() {
    return http::response_of({http::Code::too_large,
                              fmt::format("a body has at most {} bytes; send less", limits::request_bytes)});
}

}  // namespace

struct HttpDaemon::Connection {
    HttpDaemon* daemon{};
    MHD_Connection* handle{};
    int socket{};
    std::string host;
    Instant accepted;
    std::shared_ptr<const Certificate> certificate;
    Line* line{};  // none while its call is open
    Line::iterator place;
    bool admitted{};
    bool cut{};
    std::optional<Call> call;
};

struct HttpDaemon::Callbacks {
    static Connection& connection_of(MHD_Connection* handle) {
        return *static_cast<Connection*>(
            MHD_get_connection_info(handle, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context);
    }

    static void on_connection(void* self, MHD_Connection* handle, void** context,
                              MHD_ConnectionNotificationCode code) {
        auto& daemon = *static_cast<HttpDaemon*>(self);
        if (code == MHD_CONNECTION_NOTIFY_STARTED) {
            *context = daemon.accept(handle);
        } else if (const std::unique_ptr<Connection> closed{static_cast<Connection*>(*context)};
                   !closed->cut) {
            daemon.move(*closed, nullptr);
            --daemon.connections_;
        }
    }

    // It is called for the headers, for each piece of the body, and then until there is a response.
    static MHD_Result on_request(void* self, MHD_Connection* handle, const char* path, const char* method,
                                 const char* /*version*/, const char* piece, std::size_t* size,
                                 void** context) {
        auto& daemon = *static_cast<HttpDaemon*>(self);
        Connection& connection = connection_of(handle);
        if (*context == nullptr) {
            Call& call = connection.call.emplace(Call{.connection = &connection,
                                                      .request = {method, unescaped(path)},
                                                      .host = connection.host,
                                                      .token = token_of(handle)});
            *context = &call;
            MHD_get_connection_values(handle, MHD_GET_ARGUMENT_KIND, add_argument, &call.request.query);
            const bool huge = std::strtoull(std::string{header(handle, "Content-Length")}.c_str(), nullptr,
                                            10) > most_discarded;
            return !huge || daemon.respond(call, too_large()) ? MHD_YES : MHD_NO;
        }
        Call& call = connection.call.value();
        if (*size == 0) return daemon.serve(call) ? MHD_YES : MHD_NO;
        call.body_bytes += *size;
        if (call.body_bytes <= limits::request_bytes) call.request.body.append(piece, *size);
        *size = 0;
        return call.body_bytes <= most_discarded ? MHD_YES : MHD_NO;
    }

    static ssize_t on_room(void* streaming, std::uint64_t /*position*/, char* buffer, std::size_t room) {
        Call& call = *static_cast<Call*>(streaming);
        if (call.hung_up) return MHD_CONTENT_READER_END_WITH_ERROR;
        if (call.unsent.empty()) call.unsent = call.exchange->take_event();
        if (call.unsent.empty() && call.exchange->ended()) return MHD_CONTENT_READER_END_OF_STREAM;
        if (call.unsent.empty()) call.connection->daemon->suspend(call);
        const std::size_t copied = call.unsent.copy(buffer, room);
        call.unsent.erase(0, copied);
        return static_cast<ssize_t>(copied);
    }

    static void on_end(void* self, MHD_Connection* handle, void** context,
                       MHD_RequestTerminationCode /*how*/) {
        if (std::exchange(*context, nullptr) == nullptr) return;
        Connection& connection = connection_of(handle);
        static_cast<HttpDaemon*>(self)->end(connection.call.value());
        connection.call.reset();
    }
};

std::size_t HttpDaemon::room() {
    return std::min(descriptor_limit() / 4, most_connections);
}

std::size_t HttpDaemon::most_descriptors() {
    return room() + connections_being_cut;
}

HttpDaemon::HttpDaemon(const net::Endpoint& endpoint, std::shared_ptr<const Certificate> certificate,
                       Poller& poller, Listener& listener)
    : listener_{listener}, certificate_{std::move(certificate)}, hang_ups_{epoll_create1(EPOLL_CLOEXEC)} {
    const auto text = [](MHD_OPTION option, const char* value) {
        return MHD_OptionItem{option, 0, const_cast<char*>(value)};
    };
    std::vector<MHD_OptionItem> tls;
    if (certificate_) {
        tls = {text(MHD_OPTION_HTTPS_MEM_CERT, certificate_->chain().c_str()),
               text(MHD_OPTION_HTTPS_MEM_KEY, certificate_->key().c_str()),
               text(MHD_OPTION_HTTPS_PRIORITIES, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1")};
    }
    tls.push_back({MHD_OPTION_END});
    const unsigned flags =
        MHD_USE_EPOLL | MHD_USE_TURBO | MHD_ALLOW_SUSPEND_RESUME | (certificate_ ? MHD_USE_TLS : 0);
    daemon_ =
        MHD_start_daemon(flags, 0, nullptr, nullptr, Callbacks::on_request, this,                           //
                         MHD_OPTION_LISTEN_SOCKET, metrics::listen_for_http(endpoint, "--http").release(),  //
                         MHD_OPTION_NOTIFY_CONNECTION, Callbacks::on_connection, this,                      //
                         MHD_OPTION_NOTIFY_COMPLETED, Callbacks::on_end, this,                              //
                         MHD_OPTION_UNESCAPE_CALLBACK, leave_escaped, nullptr,                              //
                         MHD_OPTION_CONNECTION_LIMIT, static_cast<unsigned>(most_descriptors()),            //
                         MHD_OPTION_CONNECTION_MEMORY_LIMIT, memory_of_a_connection,                        //
                         MHD_OPTION_CONNECTION_TIMEOUT, idle_seconds,                                       //
                         MHD_OPTION_ARRAY, tls.data(), MHD_OPTION_END);
    if (daemon_ == nullptr)
        throw Failure{ExitCode::io, "cannot start the server of --http; raise `ulimit -n`"};
    poller.watch(MHD_get_daemon_info(daemon_, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd, [] {});
    poller.watch(hang_ups_.get(), [this] { notice_hang_ups(); });
}

HttpDaemon::~HttpDaemon() {
    MHD_stop_daemon(daemon_);
}

// A new connection is never refused. Room is made for it, so that no number of silent ones keeps a renewal
// out.
HttpDaemon::Connection* HttpDaemon::accept(MHD_Connection* handle) {
    if (strangers_.size() >= room_ / 4) cut(*strangers_.front());
    if (connections_ >= room_ && !idle_.empty()) cut(*idle_.front());
    auto connection = std::make_unique<Connection>(Connection{
        this, handle, MHD_get_connection_info(handle, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
        host_of(handle), host_instant(), certificate_});
    if (certificate_)
        certificate_->use_for(
            MHD_get_connection_info(handle, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session);
    epoll_event interest{EPOLLRDHUP | EPOLLONESHOT, {.ptr = connection.get()}};
    epoll_ctl(hang_ups_.get(), EPOLL_CTL_ADD, connection->socket, &interest);
    ++connections_;
    move(*connection, &strangers_);
    return connection.release();
}

void HttpDaemon::move(Connection& connection, Line* to) {
    if (connection.line != nullptr) connection.line->erase(connection.place);
    connection.line = connection.cut ? nullptr : to;
    if (connection.line != nullptr) connection.place = to->insert(to->end(), &connection);
}

// libmicrohttpd then finds it closed.
void HttpDaemon::cut(Connection& connection) {
    shutdown(connection.socket, SHUT_RDWR);
    connection.cut = true;
    move(connection, nullptr);
    --connections_;
}

// Returns false to close the connection.
bool HttpDaemon::serve(Call& call) {
    Connection& connection = *call.connection;
    if (!call.exchange) {
        connection.admitted |= listener_.admits(call);
        if (!call.refusal && call.body_bytes > limits::request_bytes) call.refusal = too_large();
        if (!call.refusal) listener_.begin(call);
        if (call.refusal) return respond(call, *call.refusal);
        move(connection, nullptr);
    }
    // A hold is given back only if its answer was never sent, so this is the last moment to look.
    pollfd peer{connection.socket, POLLRDHUP};
    if (call.hung_up || (call.exchange->kind() == http::Exchange::Kind::wait && poll(&peer, 1, 0) > 0))
        return false;
    const std::optional<http::Response>& response = call.exchange->response();
    if (!response) {
        suspend(call);
        return true;
    }
    const bool queued = respond(call, *response);
    if (!response->streams) end(call);  // so a caller that reads no answers takes nobody's room
    return queued;
}

void HttpDaemon::end(Call& call) {
    if (call.exchange) listener_.end(call);
    call.exchange.reset();
    if (call.connection->admitted) move(*call.connection, &idle_);
}

bool HttpDaemon::respond(Call& call, const http::Response& response) {
    MHD_Response* made =
        response.streams
            ? MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, 4 * limits::kib, Callbacks::on_room, &call,
                                                nullptr)
            : MHD_create_response_from_buffer(response.body.size(), const_cast<char*>(response.body.data()),
                                              MHD_RESPMEM_MUST_COPY);
    if (made == nullptr) return false;
    MHD_add_response_header(made, "Content-Type", std::string{response.type}.c_str());
    MHD_add_response_header(made, "Cache-Control", "no-store");
    MHD_add_response_header(made, "X-Content-Type-Options", "nosniff");
    if (response.streams)
        MHD_add_response_header(made, "X-Accel-Buffering", "no");  // or nginx holds events back
    for (const auto& [name, value] : response.headers)
        MHD_add_response_header(made, name.c_str(), value.c_str());
    call.responded = MHD_queue_response(call.connection->handle, response.status, made) == MHD_YES;
    MHD_destroy_response(made);
    return call.responded;
}

void HttpDaemon::suspend(Call& call) {
    if (!std::exchange(call.suspended, true)) MHD_suspend_connection(call.connection->handle);
}

void HttpDaemon::wake(Call& call) {
    if (!std::exchange(call.suspended, false)) return;
    MHD_resume_connection(call.connection->handle);
    woken_ = true;
}

void HttpDaemon::notice_hang_ups() {
    std::array<epoll_event, 256> events{};
    const int count = epoll_wait(hang_ups_.get(), events.data(), events.size(), 0);
    for (const epoll_event& event : std::span{events.data(), static_cast<std::size_t>(std::max(count, 0))}) {
        std::optional<Call>& call = static_cast<Connection*>(event.data.ptr)->call;
        if (!call || !call->exchange || call->exchange->kind() != http::Exchange::Kind::wait) continue;
        call->hung_up = true;
        wake(*call);
    }
}

void HttpDaemon::run() {
    while (!strangers_.empty() && strangers_.front()->accepted + patience_with_strangers <= host_instant())
        cut(*strangers_.front());
    woken_ = false;
    MHD_run(daemon_);
}

Instant HttpDaemon::next_due() const {
    if (woken_) return at_once;
    MHD_UNSIGNED_LONG_LONG milliseconds = 0;
    const Instant own = MHD_get_timeout(daemon_, &milliseconds) == MHD_YES
                            ? host_instant() + std::chrono::milliseconds{milliseconds}
                            : never;
    return strangers_.empty() ? own : std::min(own, strangers_.front()->accepted + patience_with_strangers);
}

}  // namespace raa::server
