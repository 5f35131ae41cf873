// This node's clients' requests for locks, from their arrival to their end.
#pragma once

#include <set>

#include "node/core/locks/session_table.hpp"

namespace raa {

struct ClientRequest {
    enum class Phase : std::uint8_t {
        parked,     // the node cannot ask the group
        asking,     // the algorithm has it
        permitted,  // the algorithm allows it, but the node may still lack a token or a majority
        holding,
        lingering,  // its client is done, and `at_least` keeps the lock
    };

    RequestNumber number{};
    Caller caller;
    RequesterPtr who;
    LockRequest asked;
    std::optional<Ticket> ticket;  // of a reclaim
    Duration at_least{};           // for a reclaim, what was left of it
    Duration held_before{};        // by a reclaim's client
    bool yields{};
    Instant arrived;

    Phase phase = Phase::parked;
    std::vector<Incarnation> passed_over;
    bool retained{};  // it is permitted by rule 8
    Instant granted;
    Token token{};
    std::optional<bool> unused;
    std::optional<Breaker> broken;
    Instant last_deadline = never;  // that its client was told before the break
    bool client_left{};             // the client has said so, or its socket has closed (rule 19)
    EventPtr opened;                // Park or Request
    EventPtr entered;               // for a reclaim, only once its client has taken the grant

    [[nodiscard]] bool inside() const { return phase >= Phase::holding; }
    [[nodiscard]] Instant kept_until() const { return granted + held_before + at_least; }
    [[nodiscard]] event::Subject subject() const { return {raw(number), asked.lock, asked.mode}; }
    [[nodiscard]] event::Request request_event(bool resumed) const;
};

class RequestTable {
public:
    explicit RequestTable(SessionTable& sessions) : sessions_{sessions} {}

    ClientRequest& add(ClientRequest request, const Remarks& remarks);  // gives it its number
    void erase(const ClientRequest& request);

    ClientRequest& at(RequestNumber number) { return requests_.at(number); }
    ClientRequest* find(Caller caller);
    [[nodiscard]] std::vector<RequestNumber> of(ClientId client) const;
    // What a break of this hold ends: itself, the job's other locks that `--at-least` would keep, and their
    // slots of a semaphore.
    [[nodiscard]] std::set<RequestNumber> broken_with(const ClientRequest& hold) const;
    [[nodiscard]] std::size_t count_remote() const { return remote_; }
    [[nodiscard]] std::size_t count_of_key(const std::string& name) const;
    [[nodiscard]] const std::map<RequestNumber, ClientRequest>& all() const { return requests_; }

    // `use` may end the request that it is given.
    void for_each(auto use) {
        for (auto entry = requests_.begin(); entry != requests_.end();) use((entry++)->second);
    }

    [[nodiscard]] std::vector<EventPtr> open_events() const;

private:
    SessionTable& sessions_;
    std::map<RequestNumber, ClientRequest> requests_;  // in order of arrival
    std::uint64_t arrivals_ = 0;
    std::size_t remote_ = 0;
    std::map<std::string, std::size_t> by_key_;
};

}  // namespace raa
