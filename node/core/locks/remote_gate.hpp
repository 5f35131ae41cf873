// What only a remote client meets: its key's role, its key's share of the node's limits, and news of where
// else to go.
#pragma once

#include "node/core/locks/locks.hpp"

namespace raa {

class RemoteGate {
public:
    RemoteGate(Io& io, const NodeConfig& config, const Group& group, SessionTable& sessions,
               const Locks& locks)
        : io_{io}, config_{config}, group_{group}, sessions_{sessions}, locks_{locks} {}

    // Before any answer to `request`, so that a client that is to leave does not act on a refusal.
    void direct(ClientId client, const call::Request& request);
    // False if it has refused the call.
    bool admit(ClientId client, const call::Request& request);
    void client_gone(ClientId client);
    void step();  // last, as it reads the step's replies

private:
    // Calls that take a place in one of the node's tables until they are answered.
    enum class Kind : std::uint8_t { count, record, watch, history, breaking };
    using Share = std::pair<std::string, Kind>;  // of a key
    using OpenCalls = std::multimap<Caller, Share>;

    [[nodiscard]] bool reclaim_would_fail(const ClientSession& session) const;
    [[nodiscard]] std::optional<call::Failed> beyond_role(const ClientSession& session,
                                                          const call::Request& request) const;
    std::optional<call::Failed> take_place(ClientId client, const call::Request& request);
    [[nodiscard]] std::optional<call::Failed> too_many_locks(const std::string& key) const;
    OpenCalls::iterator close(OpenCalls::iterator call);
    void cancel(Caller first, Caller last);

    Io& io_;
    const NodeConfig& config_;
    const Group& group_;
    SessionTable& sessions_;
    const Locks& locks_;

    OpenCalls open_;
    std::map<Share, std::size_t> taken_;
};

}  // namespace raa
