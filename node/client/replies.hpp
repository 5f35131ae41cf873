#pragma once

#include <string>

#include "common/codec/codec.hpp"

namespace raa {

// Takes each whole reply off the front of `received`, and gives it to `use`. Junk becomes a Failed that ends
// the connection.
void take_replies(std::string& received, const auto& use) {
    std::string_view rest = received;
    try {
        while (std::optional<call::Reply> reply = codec::take_reply(rest)) use(std::move(*reply));
    } catch (const codec::Malformed& fault) {
        use(call::Failed{0, call::Error::unavailable,
                         std::string{"the answer on the socket is not a raa node's: "} + fault.what() +
                             "; check --node or RAA_NODE"});
    }
    received.erase(0, received.size() - rest.size());
}

}  // namespace raa
