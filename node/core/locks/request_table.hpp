// This node's clients' requests for locks, from their arrival to their end.
#pragma once

#include <set>

#include "common/protocol/lock_names.hpp"
#include "node/core/locks/session_table.hpp"

namespace raa {

struct ClientRequest {
    enum class Phase : std::uint8_t {
        parked,  // the node cannot ask the group
        asking,  // the algorithm has it
        // The algorithm allows it, but it may still lack a slot, a look at the register, a token or a
        // majority.
        permitted,
        holding,
    };

    RequestNumber number{};
    Caller caller;
    RequesterPtr who;
    LockRequest asked;
    std::optional<Ticket> ticket;  // of a reclaim
    Duration held_before{};        // by a reclaim's client
    Duration lease{};              // of its client
    bool yields{};
    Instant arrived;

    // A caller of a semaphore. The request for its slot in each of `slots_of` is a part of this one.
    std::vector<std::string> slots_of;
    std::uint8_t limit{};
    std::uint8_t slot{};  // that it has or tries; 0 until then
    std::vector<Ticket> slot_tickets;
    std::vector<RequestNumber> parts;
    std::optional<RequestNumber> whole;  // of a part

    // A request that adds a hold to the register has one of the first two.
    std::shared_ptr<const call::Durable> durable;
    Duration at_least{};  // for a reclaim, what was left of it
    std::optional<std::uint64_t> at_least_caller;
    std::set<std::pair<Token, Ballot>> added;  // each hold that it has put in a round, by token and renewal
    bool must_read{};                          // rule 34
    bool cleared{};                            // no durable hold is in its way, and its own is stored
    bool kept_out{};                           // it is permitted, and waits for a slot or for a durable hold
    bool out_of_time{};  // its wait is over, and it goes on only until the register has answered

    Phase phase = Phase::parked;
    std::vector<Incarnation> passed_over;
    bool retained{};  // it is permitted by rule 8
    Instant granted;
    Token token{};
    std::optional<bool> unused;
    std::optional<JobOutcome> outcome;
    std::optional<Breaker> broken;
    Instant recall_at = never;      // the end of the break's grace
    Instant last_deadline = never;  // that its client was told before then
    bool client_left{};             // the client has said so, or its socket has closed (rule 19)
    EventPtr opened;                // Park or Request
    EventPtr entered;               // for a reclaim, only once its client has taken the grant

    [[nodiscard]] bool inside() const { return phase == Phase::holding; }
    [[nodiscard]] bool takes_slot_of(const std::string& name) const {
        return std::ranges::count(slots_of, name) > 0;
    }
    // The locks whose registers matter to it.
    [[nodiscard]] std::vector<std::string> registers() const {
        std::vector<std::string> names = slots_of;
        if (!takes_slot_of(asked.lock)) names.emplace_back(LockName{asked.lock}.own);
        return names;
    }
    [[nodiscard]] StoredGrant stored_grant() const {
        return asked.durable || at_least > Duration::zero() ? StoredGrant{token, registers(), added}
                                                            : StoredGrant{};
    }
    [[nodiscard]] std::optional<std::uint64_t> seal_id() const {
        return asked.seal ? std::optional{asked.seal->id()} : std::nullopt;
    }
    [[nodiscard]] std::string all_slots_taken() const;  // in words
    [[nodiscard]] event::Subject subject() const { return {raw(number), asked.lock, asked.mode}; }
    [[nodiscard]] event::Request request_event(bool resumed) const;
};

class RequestTable {
public:
    explicit RequestTable(SessionTable& sessions) : sessions_{sessions} {}

    ClientRequest& add(ClientRequest request, const Remarks& remarks);  // gives it its number
    ClientRequest& add_part(ClientRequest& whole, LockRequest asked);
    void erase(const ClientRequest& request);
    // Puts a caller's slot in the remarks of all its requests for that semaphore, where status finds it.
    void show_slot(const ClientRequest& request);

    ClientRequest& at(RequestNumber number) { return requests_.at(number); }
    ClientRequest* find(Caller caller);
    [[nodiscard]] std::vector<RequestNumber> of(ClientId client) const;
    [[nodiscard]] std::vector<RequestNumber> of_owner(const std::string& lock,
                                                      const std::string& owner) const;
    [[nodiscard]] std::vector<RequestNumber> with_seal(const Seal& seal) const;
    // What a break of this hold ends: itself, and the job's other locks that `--at-least` would keep.
    [[nodiscard]] std::set<RequestNumber> broken_with(const ClientRequest& hold) const;
    [[nodiscard]] std::size_t count() const { return count_; }  // with the parts that they may yet have
    [[nodiscard]] std::size_t count_remote() const { return remote_; }
    [[nodiscard]] std::size_t count_of_key(const std::string& name) const;
    [[nodiscard]] const std::map<RequestNumber, ClientRequest>& all() const { return requests_; }

    // It leaves out parts. `use` may end the request that it is given.
    void for_each(auto use) {
        for (auto entry = requests_.begin(); entry != requests_.end();) {
            const RequestNumber number = entry->first;
            if (!entry->second.whole) use(entry->second);
            entry = requests_.upper_bound(number);
        }
    }

    [[nodiscard]] std::vector<EventPtr> open_events() const;

private:
    SessionTable& sessions_;
    std::map<RequestNumber, ClientRequest> requests_;  // in order of arrival
    std::uint64_t arrivals_ = 0;
    std::multimap<std::pair<std::string, std::string>, RequestNumber> by_owner_;  // and lock
    std::set<std::pair<Seal, RequestNumber>> by_seal_;
    std::size_t count_ = 0;
    std::size_t remote_ = 0;
    std::map<std::string, std::size_t> by_key_;
};

}  // namespace raa
