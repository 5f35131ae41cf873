// Finding this host's node, and connecting to it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "common/net/descriptor.hpp"

namespace raa {

class LocalNode {
public:
    explicit LocalNode(std::uint16_t port) : port_{port} {}
    explicit LocalNode(std::string path);  // of its socket; throws Failure{usage}

    // The socket does not block. Throws Failure{unavailable} or Failure{denied}.
    [[nodiscard]] Descriptor dial() const;

private:
    std::optional<std::uint16_t> port_;
    std::string path_;  // if there is no port
};

}  // namespace raa
