// Requests that are not granted yet: it stamps them, hands them to the algorithm, and ends those that wait
// too long.
#pragma once

#include <set>

#include "node/core/locks/algorithm_host.hpp"
#include "node/core/locks/request_table.hpp"

namespace raa {

class Waiters {
public:
    // `why_not_ready` says why the node is not ready, for a client that cannot wait.
    Waiters(Io& io, const NodeConfig& config, const Group& group, Journal& journal, AlgorithmHost& host,
            RequestTable& table, std::function<std::string()> why_not_ready)
        : io_{io},
          config_{config},
          group_{group},
          journal_{journal},
          host_{host},
          table_{table},
          why_not_ready_{std::move(why_not_ready)} {}

    void add(ClientRequest& request, std::optional<Duration> wait, bool ready);
    void withdraw(ClientRequest& request, event::Reason reason);
    void fail(ClientRequest& request, event::Reason reason, std::string text);  // and tells its client
    bool react();  // asks for what can be asked, and acts on verdicts; false if there was nothing to do
    // Hands over a request that the algorithm has permitted; without tokens, only a reclaim.
    ClientRequest* take_permitted(bool has_tokens);
    // Ends a request, or a hold, for the algorithm.
    void retract(const ClientRequest& request, bool client_left);

    void step(bool ready);
    [[nodiscard]] Instant next_step() const { return timeouts_.next(); }

    void refuse_tries();
    void park_all(event::Reason reason);  // they keep their time-outs, and will queue again with new stamps
    void announce_parked();
    void stop();
    void drain(bool on);
    [[nodiscard]] bool stopping() const { return stopping_; }
    [[nodiscard]] bool draining() const { return draining_; }
    [[nodiscard]] bool can_ask() const { return group_.joined() || host_.can_pass_over(); }

private:
    // Reclaims come first, as their clients' deadlines are running.
    using Place = std::pair<bool, RequestNumber>;
    static Place place(const ClientRequest& request) { return {!request.ticket, request.number}; }

    [[nodiscard]] bool may_ask(bool reclaim) const;
    void ask(ClientRequest& request);
    void park(ClientRequest& request);
    void on_verdict(ClientRequest& request, AlgorithmHost::Verdict verdict);
    void time_out(ClientRequest& request, bool ready);
    void fail_for_silence(ClientRequest& request);
    void report_obstacles();

    Io& io_;
    const NodeConfig& config_;
    const Group& group_;
    Journal& journal_;
    AlgorithmHost& host_;
    RequestTable& table_;
    std::function<std::string()> why_not_ready_;

    std::set<Place> parked_;
    std::unordered_map<LamportTime, RequestNumber> asking_;
    std::set<Place> permitted_;
    TimerQueue<RequestNumber> timeouts_;
    bool stopping_ = false;
    bool draining_ = false;
    Instant report_at_{};
    std::set<Stamp> reported_;  // silent peers' requests that are in the way
};

}  // namespace raa
