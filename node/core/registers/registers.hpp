// Named values on the disks of a majority, which any node can change atomically: docs/design/registers.md.
#pragma once

#include "node/core/registers/rounds.hpp"
#include "node/core/registers/sweeps.hpp"

namespace raa {

struct Registers {
    Registers(Io& io, const NodeConfig& config, Group& group, Storage& storage, Tokens& tokens,
              Surveys& surveys, std::vector<Register> stored)
        : replica{io, config, storage, std::move(stored)},
          rounds{io, config, group, storage, tokens, surveys, replica},
          sweeps{io, config, group, storage, surveys, replica} {}

    void step() {
        rounds.step();
        sweeps.step();
        replica.erase_some();
    }
    [[nodiscard]] Instant next_step() const { return std::min(rounds.next_step(), sweeps.next_step()); }

    Replica replica;  // this member's copy, which may be a little behind
    Rounds rounds;
    Sweeps sweeps;
};

}  // namespace raa
