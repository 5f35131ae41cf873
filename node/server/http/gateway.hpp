// The thread of --http. It checks each request's token and limits, and makes the request a client of the
// event loop. TLS, slow callers and large answers take only this thread's time, never the lease's.
#pragma once

#include <thread>
#include <unordered_map>

#include "common/fair_queue.hpp"
#include "common/net/client_keys.hpp"
#include "node/core/base/outbox.hpp"
#include "node/server/http/daemon.hpp"
#include "node/server/http/mailbox.hpp"

namespace raa::server {

class Gateway final : private HttpDaemon::Listener {
public:
    struct Connected {
        std::string host;
        net::Admitted key;
    };
    struct Disconnected {
        ClientId client{};
    };
    struct ToLoop {
        ClientId client{};
        std::string key;  // its name
        std::variant<Connected, call::Request, Disconnected> what;
    };
    struct Stop {};
    // The loop sends each Disconnected back, and until then the request counts against the limits.
    using FromLoop =
        std::variant<Outbox::Reply, Disconnected, net::ClientList, std::shared_ptr<const Certificate>, Stop>;

    static bool has(ClientId client) { return raw(client) >> 61U == 1; }

    // Throws Failure.
    Gateway(const net::Endpoint& endpoint, std::shared_ptr<const Certificate> certificate, Duration lease,
            net::ClientList clients);
    Gateway(const Gateway&) = delete;
    Gateway& operator=(const Gateway&) = delete;
    ~Gateway() override;  // answers the open requests first

    // These two are all that the event loop may touch.
    Mailbox<ToLoop> to_loop;
    Mailbox<FromLoop> from_loop;

private:
    using Call = HttpDaemon::Call;
    using Kind = http::Exchange::Kind;

    struct Session {
        Call* call{};  // none once it has ended
        std::string listed_as;
        net::Admitted key;
        Kind kind{};
    };

    bool admits(Call& call) override;
    void begin(Call& call) override;
    void end(Call& call) override;

    void run();
    void take(FromLoop&& mail);
    void carry_on(Call& call);
    void keep_alive();
    void fail_all(const http::Problem& problem, const std::function<bool(const Session&)>& applies);
    [[nodiscard]] std::optional<http::Problem> excess(const Session& session);
    void count(const Session& session, int change);

    Duration renewal_interval_;
    std::size_t room_ = HttpDaemon::room();
    net::ClientList clients_;
    std::uint64_t last_owner_;  // that it has made up
    std::unordered_map<ClientId, Session> sessions_;
    std::map<std::pair<Kind, std::string>, std::size_t> open_;  // by the key's name, and under "" of all keys
    FairQueue<std::string, Outbox::Reply> unheard_;             // by the key's name
    std::uint64_t accepted_ = std::uint64_t{1} << 61U;          // below those of ZeroMQ's clients
    Instant keep_alive_at_;
    Instant comment_at_;
    std::optional<Instant> stop_at_;
    Poller poller_;
    HttpDaemon daemon_;  // after all that its calls use
    std::thread thread_;
};

}  // namespace raa::server
