// Serves clients' calls about locks. It turns an algorithm's permission into a grant with a token, and keeps
// each hold until it ends.
#pragma once

#include "node/core/locks/break_orders.hpp"
#include "node/core/locks/clearance.hpp"
#include "node/core/locks/semaphores.hpp"

namespace raa {

class Locks final : private Group::Listener, private Waiters::Listener {
public:
    class Listener {
    public:
        virtual ~Listener() = default;
        virtual void requested(const ClientRequest& request) = 0;  // it has just arrived
        // Its hold has just begun or ended, which is the latest event of this node.
        virtual void holders_changed(const ClientRequest& request) = 0;
        // The call's owner seems to have the hold already, so the call must begin again.
        virtual void serve_again(ClientId client, const call::Durable& call) = 0;
    };

    Locks(Io& io, const NodeConfig& config, Group& group, Journal& journal, Tokens& tokens,
          Registers& registers, SessionTable& sessions, Listener& listener,
          std::function<std::string()> why_not_ready);

    // From clients.
    void on_call(ClientId client, const call::Acquire& call);
    void on_call(ClientId client, const call::Reclaim& call);
    void on_call(ClientId client, const call::Renew& call);
    void on_call(ClientId client, const call::Drain& call);
    void queue(ClientId client, const call::Durable& call);  // an acquire whose owner has no hold yet
    void release(ClientId client, const call::Release& call);
    void withdraw(const Seal& seal, Token token);  // rules 40 and 42
    BreakOutcome break_hold(const BreakOrder& order);
    void client_stopped(ClientId client);
    void client_evicted(ClientId client);  // it may still be inside

    void receive(Incarnation from, const SlotMessage& message) {
        semaphores_.dealer().receive(from, message);
    }
    void register_changed(const std::string& lock);

    AlgorithmHost& host() { return host_; }
    [[nodiscard]] const AlgorithmHost& host() const { return host_; }

    bool react();  // false if there was nothing to do
    void step();
    [[nodiscard]] Instant next_step() const;
    void refuse_tries() { waiters_.refuse_tries(); }  // the node is no longer ready

    void set_role(Role role);  // a member that joins or leaves is drained, whatever its operator says
    [[nodiscard]] Role role() const { return role_; }

    // The node is stopping. `revoke` asks its holders to leave. `hand_over` leaves their holds for them to
    // reclaim from the next process, and gives up everything else.
    void revoke();
    [[nodiscard]] bool can_hand_over() const;
    void hand_over();

    [[nodiscard]] bool can_ask() const { return waiters_.can_ask(); }
    // The tokens have run out, and too few members can store a higher ceiling.
    [[nodiscard]] bool lacks_tokens() const;
    [[nodiscard]] bool ready() const { return can_ask() && group_.has_useful_lease() && !lacks_tokens(); }
    [[nodiscard]] bool draining() const { return waiters_.draining(); }
    [[nodiscard]] bool stopping() const { return waiters_.stopping(); }
    [[nodiscard]] bool has_holders() const { return holders_ > 0; }
    [[nodiscard]] std::uint64_t entries() const { return entries_; }
    [[nodiscard]] std::vector<Claim> claims(const std::optional<std::string>& only = {}) const;
    [[nodiscard]] const RequestTable& requests() const { return table_; }
    [[nodiscard]] std::vector<EventPtr> open_events() const { return table_.open_events(); }

private:
    void started(bool first) override;
    void expired() override;

    void losing_permission(ClientRequest& request) override;
    void part_failed(ClientRequest& part, event::Reason reason, std::string text) override {
        semaphores_.part_failed(part, reason, std::move(text));
    }

    void admit(ClientRequest request, std::optional<Duration> wait, Remarks remarks,
               const std::optional<std::vector<std::string>>& slots_of = {},
               const std::optional<std::string>& secret = {});
    void advance(ClientRequest& request);
    void on_finding(ClientRequest& request, Clearance::Finding finding);
    [[nodiscard]] bool seems_gone(const ClientRequest& request) const;
    [[nodiscard]] bool can_move(const ClientRequest& request) const;
    void extend(ClientSession& session) const;
    void enter(ClientRequest& request);
    void grant(ClientRequest& request);
    void count_holder(const ClientRequest& request, int change);
    void resume(ClientRequest& request);
    void let_go(ClientRequest& request, event::Reason reason);
    BreakOutcome obey(const BreakOrders::Heard& heard);
    void take_back(ClientRequest& request, const Breaker& by, Instant due);
    void recall(ClientRequest& request);
    void end_hold(ClientRequest& request, event::Reason reason);
    void lose(ClientRequest& request, event::Reason reason, std::string text);
    void expire_silent_clients();

    Io& io_;
    const NodeConfig& config_;
    Group& group_;
    Journal& journal_;
    Tokens& tokens_;
    SessionTable& sessions_;
    Listener& listener_;
    Marks marks_;
    AlgorithmHost host_;
    RequestTable table_;
    Waiters waiters_;
    Semaphores semaphores_;
    Clearance clearance_;
    BreakOrders break_orders_{config_.settings.lease};

    Instant next_expiry_ = never;  // no holder's deadline, or end of grace, is earlier
    std::uint64_t entries_ = 0;
    std::size_t holders_ = 0;
    bool drained_ = false;
    Role role_ = Role::voter;
    std::unordered_map<std::string, int> inside_;  // for the invariant alone
};

}  // namespace raa
