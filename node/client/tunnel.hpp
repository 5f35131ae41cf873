// A remote client's connections, whichever nodes they lead to, as one descriptor. It turns a Session's orders
// into packets for a bridge, and the bridge's packets into reports.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include "common/net/client_keys.hpp"
#include "node/client/tunnel_packets.hpp"

namespace raa {

using StartBridge = std::unique_ptr<Line> (*)(const net::ClientKeyFile& key);  // throws Failure

struct RemoteNodes {
    std::vector<Address> addresses;
    net::ClientKeyFile key;
    StartBridge start_bridge{};
};

class Tunnel {
public:
    static constexpr Duration longest_goodbye = std::chrono::milliseconds{500};

    explicit Tunnel(RemoteNodes nodes);  // throws Failure

    // Gives `hear` the reports that have arrived. False if it has left some for the next call.
    bool read(const std::function<void(Report)>& hear);
    // Carries out the orders, and then sends the requests on the connection `present`.
    void write(const std::vector<Order>& orders, ConnectionId present,
               const std::vector<call::Request>& requests);
    void await_departure(Duration longest);

    [[nodiscard]] int descriptor() const { return line_ ? line_->descriptor() : -1; }
    [[nodiscard]] bool blocked() const { return line_ && line_->blocked(); }
    void close();  // Closes this process's end. The next search starts another bridge.

private:
    void report(const Packet& packet, const std::function<void(Report)>& hear);
    bool reopen();
    void send(ConnectionId connection, const std::vector<call::Request>& requests);

    RemoteNodes nodes_;
    pid_t owner_ = getpid();
    std::unique_ptr<Line> line_;
    std::map<ConnectionId, std::string> received_;  // the start of a reply, for each open connection
};

}  // namespace raa
