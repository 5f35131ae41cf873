// Finding this host's node, and connecting to it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "common/net/descriptor.hpp"

namespace raa {

// What `--node` or RAA_NODE names.
class LocalNode {
public:
    // A port or a socket's path; with none, RAA_NODE and then port 1234. Throws Failure{usage}.
    explicit LocalNode(std::optional<std::string> named);

    // The socket does not block. Throws Failure{unavailable} or Failure{denied}.
    [[nodiscard]] Descriptor dial() const;

private:
    std::optional<std::uint16_t> port_;
    std::string path_;  // if there is no port
};

}  // namespace raa
