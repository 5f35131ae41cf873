// Clients' connections, and their sessions. A connection opens a session, which outlives it for as long as it
// has holds.
#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "node/core/base/config.hpp"
#include "node/core/base/io.hpp"

namespace raa {

enum class RequestNumber : std::uint64_t {};

// What a request has put in the registers of these locks.
struct StoredGrant {
    Token token{};
    std::vector<std::string> locks;
    std::set<std::pair<Token, Ballot>> added;  // as in ClientRequest; a reclaim does not know that
};

struct ClientSession {
    RequesterPtr who;
    Origin origin;
    Duration lease{};  // the group's, or a shorter one that its client has asked for
    bool reclaims{};   // its client can reclaim holds
    bool deadlocks{};  // its client wants to hear of deadlocks
    bool leftovers{};  // its command has ended, and what that left running keeps its holds
    bool congested{};  // replies are waiting for its client to read them
    std::map<std::uint64_t, RequestNumber> requests;  // by the client's id
    Instant deadline = Instant::min();                // the latest that it has been told
    // By the client's id, its latest requests that have ended here. It may yet release one as unused, because
    // it was frozen, or gave the call up while the answer was on its way.
    std::map<std::uint64_t, StoredGrant> ended;

    // Of a remote client.
    struct Renewal {
        std::uint64_t id{};
        Instant arrived;
    };
    std::optional<Renewal> renewal;            // the latest
    std::optional<call::Directory> directory;  // as last told
};

class SessionTable {
public:
    enum class Admission : std::uint8_t { serve, ignore, evict };

    SessionTable(Io& io, const NodeConfig& config) : io_{io}, config_{config} {}

    void connected(ClientId client, Requester who, Origin origin);
    void evict(ClientId client) { connections_.erase(client); }  // it may make no more calls
    void prune(ClientId client);                                 // forgets the session if nothing needs it

    // Answers a hello itself. A client that breaks the protocol has been told so when this says `evict`.
    Admission admit(ClientId client, const call::Request& request);

    // Tells every client that this node will not be back, so that their calls fail and do not wait for it.
    void turn_all_away(const std::string& why);

    // A session goes by the id of the connection that opened it.
    ClientSession* find(ClientId client);
    ClientSession& at(ClientId client) { return sessions_.at(client); }

private:
    Admission greet(ClientId client, const call::Hello& hello);
    Admission refuse(ClientId client, std::string text);

    Io& io_;
    const NodeConfig& config_;
    std::unordered_map<ClientId, bool> connections_;  // whether each has said hello
    std::unordered_map<ClientId, ClientSession> sessions_;
};

}  // namespace raa
