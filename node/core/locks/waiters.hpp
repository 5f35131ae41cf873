// Requests that are not granted yet: it stamps them, hands them to the algorithm, and ends those that wait
// too long.
#pragma once

#include <set>

#include "node/core/locks/algorithm_host.hpp"
#include "node/core/locks/request_table.hpp"

namespace raa {

class Waiters {
public:
    class Listener {
    public:
        virtual ~Listener() = default;
        // The request was permitted, and is about to lose that without a grant.
        virtual void losing_permission(ClientRequest& request) = 0;
        // A part has no client to tell. It must be withdrawn in this call.
        virtual void part_failed(ClientRequest& part, event::Reason reason, std::string text) = 0;
    };

    // `why_not_ready` says why the node is not ready, for a client that cannot wait.
    Waiters(Io& io, const NodeConfig& config, const Group& group, Journal& journal, AlgorithmHost& host,
            Marks& marks, RequestTable& table, Listener& listener, std::function<std::string()> why_not_ready)
        : io_{io},
          config_{config},
          group_{group},
          journal_{journal},
          host_{host},
          marks_{marks},
          table_{table},
          listener_{listener},
          why_not_ready_{std::move(why_not_ready)} {}

    void add(ClientRequest& request, std::optional<Duration> wait, bool ready);
    void ask(ClientRequest& request);  // in place of `add`, for a part
    void withdraw(ClientRequest& request, event::Reason reason);
    void fail(ClientRequest& request, event::Reason reason, std::string text);  // and tells its client
    bool react();  // asks for what can be asked, and acts on verdicts; false if there was nothing to do
    // Hands over a request that the algorithm has permitted; without tokens, only a reclaim.
    ClientRequest* take_permitted(bool has_tokens);
    void hand_over_again(const ClientRequest& request) { permitted_.insert(place(request)); }
    void time_out_at(const ClientRequest& request, Instant time) { timeouts_.set(request.number, time); }
    void stop_waiting(const ClientRequest& request);  // it has been granted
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
    void park(ClientRequest& request);
    void on_verdict(ClientRequest& request, AlgorithmHost::Verdict verdict);
    void time_out(ClientRequest& request, bool ready);
    [[nodiscard]] std::string silence_about(const ClientRequest& request) const;
    void report_obstacles();

    Io& io_;
    const NodeConfig& config_;
    const Group& group_;
    Journal& journal_;
    AlgorithmHost& host_;
    Marks& marks_;
    RequestTable& table_;
    Listener& listener_;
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
