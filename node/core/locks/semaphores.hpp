// Gets a slot for each permitted caller of a semaphore. The request for a slot is a part of the caller's own,
// and is granted, reclaimed and released with it.
#pragma once

#include "node/core/locks/slot_dealer.hpp"
#include "node/core/locks/waiters.hpp"

namespace raa {

class Semaphores {
public:
    Semaphores(const Io& io, const NodeConfig& config, Group& group, const Replica& replica,
               RequestTable& table, Waiters& waiters)
        : table_{table}, waiters_{waiters}, dealer_{io, config, group, replica} {}

    [[nodiscard]] bool has_slot(const ClientRequest& request) const;  // or needs none
    void want_slot(ClientRequest& request);  // Waiters hands the request over again when it has one
    void part_permitted(const ClientRequest& part);
    void part_failed(ClientRequest& part, event::Reason reason, std::string text);
    void miss(ClientRequest& request, bool silent);  // somebody else has its slot
    void leave(ClientRequest& request);              // and withdraws the parts that it still has

    bool react();  // false if there was nothing to do
    SlotDealer& dealer() { return dealer_; }
    [[nodiscard]] const SlotDealer& dealer() const { return dealer_; }

private:
    void ask_for_slot(ClientRequest& request);
    void withdraw_parts(ClientRequest& request);

    RequestTable& table_;
    Waiters& waiters_;
    SlotDealer dealer_;
    std::map<Stamp, RequestNumber> callers_;
};

}  // namespace raa
