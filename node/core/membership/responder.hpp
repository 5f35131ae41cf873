// Answers PINGs with what the witness has heard, and puts their ceilings on disk (rules 2 and 9).
#pragma once

#include <map>

#include "node/core/base/storage.hpp"
#include "node/core/membership/witness.hpp"

namespace raa {

class Responder {
public:
    Responder(const Io& io, Storage& storage, Witness witness, std::function<void(Pong)> send)
        : io_{io}, storage_{storage}, witness_{std::move(witness)}, send_{std::move(send)} {}

    // Sends a PONG at once. If the ceiling of the PING is not on disk yet, it sends another when it is.
    void answer(const Ping& ping);
    Witness& witness() { return witness_; }
    [[nodiscard]] const Witness& witness() const { return witness_; }

private:
    void confirm_ceilings();
    [[nodiscard]] Pong pong(const Ping& ping) const;

    const Io& io_;
    Storage& storage_;
    Witness witness_;
    std::function<void(Pong)> send_;
    std::map<Member, Ping> unconfirmed_;
};

}  // namespace raa
