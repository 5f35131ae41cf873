// What a named algorithm promises beyond mutual exclusion, as far as that shows from outside.
#pragma once

#include <optional>
#include <string>

#include "common/types.hpp"

namespace raa::lab {

enum class Assignment : std::uint8_t { ricart_agrawala, lamport, maekawa };
constexpr auto names(Assignment /*unused*/) {
    return name_list("ricart-agrawala", "lamport", "maekawa");
}

constexpr bool promises_order(Assignment assignment) {
    return assignment != Assignment::maekawa;
}

struct Traffic {
    std::size_t nodes{};
    std::size_t entries{};
    std::size_t messages{};
    bool contended{};
    bool endless{};  // messages go on when nobody wants the lock
};

// A sentence, if the algorithm would not send that many.
std::optional<std::string> wrong_cost(Assignment assignment, const Traffic& traffic);

}  // namespace raa::lab
