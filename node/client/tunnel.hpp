// A remote client's connection, whichever node it leads to, as one descriptor. A bridge is at its other end.
#pragma once

#include <functional>
#include <thread>

#include "common/net/client_keys.hpp"
#include "node/client/session.hpp"
#include "node/client/tunnel_packets.hpp"

namespace raa {

// Has run_bridge run on `line`, and returns its thread if it has one. Throws Failure.
using StartBridge = std::thread (*)(Descriptor line, const net::ClientKey& key);

struct RemoteNodes {
    std::vector<Address> addresses;
    net::ClientKey key;
    StartBridge start_bridge{};
};

class Tunnel {
public:
    static constexpr Duration goodbye_patience = std::chrono::milliseconds{500};

    explicit Tunnel(RemoteNodes nodes);  // throws Failure
    Tunnel(const Tunnel&) = delete;
    Tunnel& operator=(const Tunnel&) = delete;
    ~Tunnel();

    // Adds what has come from the node to `received`. If the connection has ended, it says why.
    std::optional<call::Failed> read(std::string& received);
    // Carries out the move and sends the requests, and clears both.
    void write(Session::Output& output);

    [[nodiscard]] int descriptor() const { return line_.descriptor(); }
    [[nodiscard]] bool blocked() const { return line_.blocked(); }
    void close() { line_.close(); }  // this process's copy; the next move starts another bridge

private:
    void open();
    void send(const std::vector<call::Request>& requests);

    RemoteNodes nodes_;
    pid_t owner_ = getpid();
    PacketLine line_;
    std::thread bridge_;
    std::uint64_t connection_{};
};

}  // namespace raa
