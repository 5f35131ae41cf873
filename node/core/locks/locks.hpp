// Clients' requests and holds, and the gate that turns an algorithm's permission into a grant with a token.
#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "node/core/locks/algorithm_host.hpp"
#include "node/core/membership/group.hpp"

namespace raa {

class Locks {
public:
    // `why_not_ready` says why the node is not ready, for a client that cannot wait.
    Locks(Io& io, const NodeConfig& config, Group& group, Journal& journal,
          std::function<std::string()> why_not_ready);

    // From clients.
    void acquire(ClientId client, const RequesterPtr& who, const call::Acquire& call);
    void release(Caller caller, bool unused);
    void renew(Caller caller);
    void client_stopped(ClientId client);
    void client_evicted(ClientId client);  // it may still be inside

    // From the group. The algorithm's own share of the news goes through `host`.
    void started();
    void joined();
    void expired();
    AlgorithmHost& host() { return host_; }
    [[nodiscard]] const AlgorithmHost& host() const { return host_; }

    bool settle();  // acts on the algorithm's verdicts; false if there was nothing to do
    void step();
    [[nodiscard]] Instant next_step() const;
    void refuse_tries();  // the node is no longer ready
    void revoke();        // the node is stopping

    [[nodiscard]] bool has_holders() const { return holders_ > 0; }
    [[nodiscard]] std::uint64_t entries() const { return entries_; }
    [[nodiscard]] std::vector<Claim> claims(const std::optional<std::string>& only = {}) const;
    [[nodiscard]] std::vector<EventPtr> open_events() const;

private:
    enum class Number : std::uint64_t {};
    enum class Phase : std::uint8_t {
        parked,     // the node cannot ask the group
        asking,     // the algorithm has it
        permitted,  // by the algorithm; the gate is shut for want of a token or a majority
        holding,
        lingering,  // its client is done, and `at_least` keeps the lock
    };
    struct Request {
        Number number{};
        Caller caller;
        RequesterPtr who;
        LockRequest asked;
        Duration at_least{};
        Instant arrived;
        Phase phase = Phase::parked;
        Instant due = never;  // its time-out, or the end of its lingering
        Instant granted;
        Token token{};
        EventPtr opened;  // Park or Request
        EventPtr entered;

        [[nodiscard]] bool inside() const { return phase >= Phase::holding; }
        [[nodiscard]] event::Subject subject() const { return {raw(number), asked.lock, asked.mode}; }
    };
    struct Client {
        std::map<std::uint64_t, Number> requests;  // by the client's id
        Instant deadline = Instant::min();         // the latest that it has been told
    };

    [[nodiscard]] std::optional<call::Failed> obstacle(const Client& client, const call::Acquire& call) const;
    void ask_or_park(Request& request);
    void unqueue(Request& request, event::Reason reason);
    void retract(Request& request);
    void grant(Request& request);
    void let_go(Request& request, event::Reason reason);
    void finish(Request& request, event::Reason reason);
    void fail(Request& request, event::Reason reason, std::string text);
    void time_out(Request& request);
    void expire_silent_clients();
    void set_due(Request& request, Instant due);
    void detach(Request& request);
    [[nodiscard]] bool gate_open() const;
    [[nodiscard]] std::vector<Number> numbers_of(ClientId client) const;
    void for_each_request(const std::function<void(Request&)>& use);

    Io& io_;
    const NodeConfig& config_;
    Group& group_;
    Journal& journal_;
    std::function<std::string()> why_not_ready_;
    AlgorithmHost host_;

    std::map<Number, Request> requests_;  // in order of arrival
    std::unordered_map<ClientId, Client> clients_;
    std::unordered_map<LamportTime, Number> by_stamp_;
    std::set<Number> at_gate_;
    std::set<std::pair<Instant, Number>> timers_;
    Instant next_expiry_ = never;  // no holder's deadline is earlier
    std::uint64_t arrivals_ = 0;
    std::uint64_t entries_ = 0;
    std::size_t holders_ = 0;
    bool stopping_ = false;
};

}  // namespace raa
