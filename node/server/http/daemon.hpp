// The HTTP server of --http: libmicrohttpd, and the limits on its connections. It has no thread of its own.
#pragma once

#include <list>
#include <memory>

#include "common/net/resolver.hpp"
#include "node/http/exchange.hpp"
#include "node/server/http/certificate.hpp"
#include "node/server/poller.hpp"

struct MHD_Connection;
struct MHD_Daemon;

namespace raa::server {

class HttpDaemon {
public:
    struct Connection;

    // One request, from its first line to the end of its response.
    struct Call {
        Connection* connection{};
        http::Request request;
        std::size_t body_bytes{};  // also those that were not kept
        std::string host;
        std::string token;
        std::unique_ptr<http::Exchange> exchange;  // none if it was refused
        std::optional<http::Response> refusal;
        ClientId client{};
        bool suspended{};
        bool responded{};
        bool hung_up{};
        std::string unsent;  // of an event
    };

    class Listener {
    public:
        virtual ~Listener() = default;
        virtual bool admits(Call& call) = 0;  // whether its token is good
        virtual void begin(Call& call) = 0;   // it has been read; this sets `exchange` or `refusal`
        virtual void end(Call& call) = 0;
    };

    static std::size_t room();  // for connections, by `ulimit -n`
    static std::size_t most_descriptors();

    // Throws Failure.
    HttpDaemon(const net::Endpoint& endpoint, std::shared_ptr<const Certificate> certificate, Poller& poller,
               Listener& listener);
    HttpDaemon(const HttpDaemon&) = delete;
    HttpDaemon& operator=(const HttpDaemon&) = delete;
    ~HttpDaemon();  // every call must have been woken

    // For new connections.
    void set_certificate(std::shared_ptr<const Certificate> certificate) {
        certificate_ = std::move(certificate);
    }
    void wake(Call& call);  // its exchange has something to send
    void run();
    [[nodiscard]] Instant next_due() const;

private:
    struct Callbacks;
    using Line = std::list<Connection*>;  // oldest first

    Connection* accept(MHD_Connection* handle);
    void move(Connection& connection, Line* to);
    void cut(Connection& connection);
    bool serve(Call& call);
    bool respond(Call& call, const http::Response& response);
    void end(Call& call);
    void suspend(Call& call);
    void notice_hang_ups();

    Listener& listener_;
    std::shared_ptr<const Certificate> certificate_;
    std::size_t room_ = room();
    std::size_t connections_{};  // but for those that have been cut
    Line strangers_;             // they have not yet shown a good token
    Line idle_;                  // they have, and their next request is not yet whole
    Descriptor hang_ups_;        // libmicrohttpd does not watch a connection while its call waits
    bool woken_{};
    MHD_Daemon* daemon_{};
};

}  // namespace raa::server
