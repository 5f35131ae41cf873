// What shows that a request is a client's own: the tickets of rule 17, and the seals of rule 39.
#pragma once

#include "common/protocol/message.hpp"

namespace raa::mutex {

Seal seal_of(std::string_view secret);

// Signs tickets. A process tells it only to its peers, so a client cannot forge one.
class TicketKey {
public:
    explicit TicketKey(std::string_view hex);  // 32 digits, as in a HELLO

    // The keyed hash of the ticket's other fields, the lock and the mode.
    [[nodiscard]] std::uint64_t mac_of(const Ticket& ticket, const LockRequest& request) const;

private:
    std::array<unsigned char, 16> bytes_{};
};

}  // namespace raa::mutex
