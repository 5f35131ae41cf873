// Rule 17: a ticket's code. A process tells its key to the members alone, so a client cannot make one up.
#pragma once

#include "common/protocol/message.hpp"

namespace raa::mutex {

class TicketKey {
public:
    explicit TicketKey(std::string_view hex);  // 32 digits, as in a HELLO

    // Of all the ticket's other fields, the lock and the mode.
    [[nodiscard]] std::uint64_t mac_of(const Ticket& ticket, const LockRequest& request) const;

private:
    std::array<unsigned char, 16> bytes_{};
};

}  // namespace raa::mutex
