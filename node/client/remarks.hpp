// Checks of what a program says about its request. They throw std::invalid_argument.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>

#include "common/limits.hpp"
#include "common/text/text.hpp"

namespace raa {

inline std::uint8_t checked_limit(int limit) {
    if (limit < 1 || limit > int{limits::slots})
        throw std::invalid_argument{"a semaphore's limit is from 1 to " + std::to_string(limits::slots)};
    return static_cast<std::uint8_t>(limit);
}

// An empty label is none.
inline std::optional<std::string> checked_label(std::string label) {
    if (label.size() > limits::label_bytes || !is_utf8(label))
        throw std::invalid_argument{"a label is UTF-8 text of at most " +
                                    std::to_string(limits::label_bytes) + " bytes"};
    return label.empty() ? std::nullopt : std::optional{std::move(label)};
}

}  // namespace raa
