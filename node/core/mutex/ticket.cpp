#include "node/core/mutex/ticket.hpp"

#include <endian.h>
#include <sodium.h>

namespace raa::mutex {

std::uint64_t mac_of(const Ticket& ticket, const LockRequest& request, std::string_view key) {
    std::string text;
    text.reserve(8 * sizeof(std::uint64_t) + request.lock.size());
    const auto add = [&](std::uint64_t number) {
        const std::uint64_t big_endian = htobe64(number);
        text.append(reinterpret_cast<const char*>(&big_endian), sizeof big_endian);
    };
    for (const Stamp stamp : {ticket.hold, ticket.claim}) {
        add(raw(stamp.time));
        add(raw(stamp.by.member));
        add(stamp.by.number);
    }
    add(raw(ticket.token));
    add(raw(request.mode));
    text += request.lock;
    std::array<unsigned char, crypto_generichash_BYTES_MIN> hash{};
    crypto_generichash(hash.data(), hash.size(), reinterpret_cast<const unsigned char*>(text.data()),
                       text.size(), reinterpret_cast<const unsigned char*>(key.data()),
                       std::min<std::size_t>(key.size(), crypto_generichash_KEYBYTES_MAX));
    std::uint64_t mac = 0;
    for (std::size_t byte = 0; byte < sizeof mac; ++byte) mac = mac << 8U | hash.at(byte);
    return mac;
}

}  // namespace raa::mutex
