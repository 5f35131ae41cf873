// Who may connect: the handler of ZAP (ZeroMQ RFC 27). With none, a CURVE server admits any client that knows
// its public key.
#pragma once

#include <mutex>
#include <set>
#include <thread>
#include <zmq.hpp>

#include "common/net/secret.hpp"

namespace raa::net {

class Gatekeeper {
public:
    // The User-Id of a connection that has the group's secret. A client's is its public key, in hex.
    static constexpr const char* member = "member";
    // The ZAP domain of a publisher. It sends every subscriber the same events, so no key with prefixes is
    // admitted.
    static constexpr const char* events_domain = "raa-events";

    Gatekeeper(zmq::context_t& context, const Secrets& secrets);
    Gatekeeper(const Gatekeeper&) = delete;
    Gatekeeper& operator=(const Gatekeeper&) = delete;
    ~Gatekeeper();  // shuts the context down

    void admit(const ClientList& clients);  // in place of those before
    [[nodiscard]] bool admits(std::string_view client_key, bool to_events);
    [[nodiscard]] bool admits_any_client();
    [[nodiscard]] std::uint64_t revocations() const { return revocations_; }  // calls that shut a key out

private:
    void serve(zmq::socket_t handler);
    [[nodiscard]] std::string user_of(const std::string& public_key, bool to_events);  // empty for a stranger

    zmq::context_t* context_;
    std::set<std::string> members_;
    std::mutex mutex_;
    ClientList clients_;
    std::uint64_t revocations_{};
    std::thread thread_;
};

}  // namespace raa::net
