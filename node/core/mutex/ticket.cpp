#include "node/core/mutex/ticket.hpp"

#include <endian.h>
#include <sodium.h>

#include <charconv>

namespace raa::mutex {

Seal seal_of(std::string_view secret) {
    std::array<std::uint64_t, 2> hash{};
    crypto_generichash(reinterpret_cast<unsigned char*>(hash.data()), sizeof hash,
                       reinterpret_cast<const unsigned char*>(secret.data()), secret.size(), nullptr, 0);
    return {be64toh(hash[0]), be64toh(hash[1])};
}

TicketKey::TicketKey(std::string_view hex) {
    static_assert(sizeof bytes_ == crypto_shorthash_KEYBYTES);
    for (unsigned char& byte : bytes_) {
        const std::string_view digits = hex.substr(0, 2);
        std::from_chars(digits.begin(), digits.end(), byte, 16);
        hex.remove_prefix(digits.size());
    }
}

std::uint64_t TicketKey::mac_of(const Ticket& ticket, const LockRequest& request) const {
    const Stamp& hold = ticket.hold;
    const Stamp& claim = ticket.claim;
    std::array<std::uint64_t, 8> numbers{raw(hold.time),
                                         raw(hold.by.member),
                                         hold.by.number,
                                         raw(claim.time),
                                         raw(claim.by.member),
                                         claim.by.number,
                                         static_cast<std::uint64_t>(ticket.token),
                                         raw(request.mode)};
    for (std::uint64_t& number : numbers) number = htobe64(number);
    std::string text;
    text.reserve(sizeof numbers + request.lock.size());
    text.append(reinterpret_cast<const char*>(numbers.data()), sizeof numbers).append(request.lock);

    std::uint64_t mac = 0;
    static_assert(sizeof mac == crypto_shorthash_BYTES);
    crypto_shorthash(reinterpret_cast<unsigned char*>(&mac),
                     reinterpret_cast<const unsigned char*>(text.data()), text.size(), bytes_.data());
    return be64toh(mac);
}

}  // namespace raa::mutex
