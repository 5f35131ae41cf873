#include "node/core/mutex/ticket.hpp"

#include <fmt/format.h>
#include <sodium.h>

namespace raa::mutex {

std::uint64_t mac_of(const Ticket& ticket, const LockRequest& request, std::string_view key) {
    const auto spelt = [](Stamp stamp) {
        return fmt::format("{} {} {}", raw(stamp.time), raw(stamp.by.member), stamp.by.number);
    };
    const std::string text = fmt::format("{} {} {} {} {}", spelt(ticket.hold), spelt(ticket.claim),
                                         raw(ticket.token), raw(request.mode), request.lock);
    std::array<unsigned char, crypto_generichash_BYTES_MIN> hash{};
    crypto_generichash(hash.data(), hash.size(), reinterpret_cast<const unsigned char*>(text.data()),
                       text.size(), reinterpret_cast<const unsigned char*>(key.data()),
                       std::min<std::size_t>(key.size(), crypto_generichash_KEYBYTES_MAX));
    std::uint64_t mac = 0;
    for (std::size_t byte = 0; byte < sizeof mac; ++byte) mac = mac << 8U | hash.at(byte);
    return mac;
}

}  // namespace raa::mutex
