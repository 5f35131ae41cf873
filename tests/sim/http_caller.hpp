// A caller of the HTTP API, with one request open at a time. The shipped Exchange serves it, and this class
// stands in for the gateway's thread.
#pragma once

#include "node/http/exchange.hpp"
#include "tests/sim/world.hpp"

namespace raa::sim {

class HttpCaller final : public Caller {
public:
    explicit HttpCaller(World& world) : world_{world} {}

    void send(std::size_t host, const http::Request& request);
    void give_up();  // it closes its connection, and reads no answer that is on its way

    // Of the latest request. If the node's process ends, its status is 0.
    std::optional<http::Response> response;
    std::string events;
    Action on_response;
    std::function<Duration()> delay = [] { return 50us; };  // between the threads, and of the answer

    void hear(ClientId id, call::Reply reply) override;
    void hang_up(ClientId id) override;

private:
    void pass_on_calls();
    void carry_on();
    void close();
    void deliver(http::Response answer);
    void to_node(std::function<void(Node&, Now)> give);
    void in_order(Action action);
    void keep_alive();

    World& world_;
    std::unique_ptr<http::Exchange> exchange_;  // while the node has the request
    std::size_t host_{};
    std::uint64_t process_{};
    ClientId id_{};
    std::uint64_t requests_{};
    bool responded_{};
    Duration last_up_{};
    Duration last_down_{};
};

// What a program sends for a call, if the API has that call.
std::optional<http::Request> request_for(const call::Durable& asked);
// The hold in an answer of 200 to an acquire or a renewal, which was sent `ago`.
call::Stored hold_in(const http::Response& response, Duration ago);

}  // namespace raa::sim
