// The connected clients: who each is, and whether it may still make calls.
#pragma once

#include <unordered_map>

#include "node/core/base/config.hpp"
#include "node/core/base/io.hpp"

namespace raa {

class SessionTable {
public:
    enum class Admission : std::uint8_t { serve, ignore, evict };

    SessionTable(Io& io, const NodeConfig& config) : io_{io}, config_{config} {}

    void connected(ClientId client, Requester who);
    void forget(ClientId client) { clients_.erase(client); }

    // Answers a hello itself. A client that breaks the protocol has been told so when this says `evict`.
    Admission admit(ClientId client, const call::Request& request);
    [[nodiscard]] const RequesterPtr& who(ClientId client) const { return clients_.at(client).who; }

private:
    struct Client {
        RequesterPtr who;
        bool greeted{};
    };

    Admission greet(ClientId id, Client& client, const call::Hello& hello);
    Admission refuse(ClientId client, std::string text);

    Io& io_;
    const NodeConfig& config_;
    std::unordered_map<ClientId, Client> clients_;
};

}  // namespace raa
