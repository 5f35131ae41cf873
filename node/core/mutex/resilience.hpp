// What an algorithm can do beyond its paper, so that locks outlast a silent or restarted node: the rules
// of docs/design/staying-up.md. StayingUp implements it. The defaults describe every other algorithm, which
// notes no requests, passes nobody over and issues no tickets.
#pragma once

#include "common/invariant.hpp"
#include "node/core/base/outbox.hpp"

namespace raa::mutex {

class Resilience {
public:
    virtual ~Resilience() = default;

    virtual void step() {}  // after any input, and at next_step()
    [[nodiscard]] virtual Instant next_step() const { return never; }

    virtual void members_changed() {}
    // The peer has entered the view, and has been sent our HELLO.
    virtual void peer_added(Incarnation /*peer*/) {}
    // The peer's HELLO has brought the key of its tickets.
    virtual void learn_key(Incarnation /*peer*/, std::string_view /*key*/) {}

    // Rule 17. With the ticket, `bearer` can have any member reclaim the hold.
    virtual std::optional<Ticket> issue_ticket(const LockRequest& /*held*/, Token /*token*/,
                                               ClientId /*bearer*/) {
        return std::nullopt;
    }
    // Takes the place of MutexAlgorithm::request. The request is refused if no member honours the ticket.
    // `patience` is how long it waits for a silent peer.
    virtual void reclaim(const LockRequest& /*request*/, const Ticket& /*ticket*/, Duration /*patience*/) {
        RAA_INVARIANT(false, "a reclaim has reached an algorithm that issues no tickets");
    }
    // Whether a member has issued the ticket for this lock and mode.
    [[nodiscard]] virtual bool is_genuine(const Ticket& /*ticket*/, const LockRequest& /*request*/) const {
        return false;
    }
    // The requests whose owners a reclaim of this hold could not pass over.
    [[nodiscard]] virtual std::vector<Stamp> in_the_way_of_reclaim(const LockRequest& /*claim*/) const {
        return {};
    }
    // Rule 19: this node's waiters that must ask again if the claim ends while its client may still be
    // inside.
    [[nodiscard]] virtual std::vector<Stamp> rivals(const LockRequest& /*claim*/) const { return {}; }

    // Rule 40: a client will never use the requests with this seal, and has used no token above `token`.
    virtual void withdraw(const Seal& /*seal*/, Token /*token*/) {}
    [[nodiscard]] virtual bool is_withdrawn(std::uint64_t /*seal_id*/) const { return false; }

    // A retained permission stays in the other nodes' notes, and stalls its lock if this node dies. These end
    // one, all, or one for which another client than `client` has a ticket.
    virtual void give_up(const std::string& /*lock*/) {}
    virtual void give_up_all() {}
    virtual void give_up_unless_for(const std::string& /*lock*/, ClientId /*client*/) {}

    // For reports: the requests of suspected peers that keep an own one out, and the number of notes.
    [[nodiscard]] virtual std::vector<Stamp> silent_obstacles(const LockRequest& /*request*/) const {
        return {};
    }
    [[nodiscard]] virtual std::optional<std::uint64_t> noted() const { return std::nullopt; }
};

}  // namespace raa::mutex
