// Answers PINGs with what the witness has heard, and puts their ceilings on disk (rules 2 and 9).
#pragma once

#include <map>

#include "node/core/base/storage.hpp"
#include "node/core/membership/witness.hpp"

namespace raa {

class Responder {
public:
    Responder(const Io& io, Storage& storage, Witness witness)
        : io_{io}, storage_{storage}, witness_{std::move(witness)} {}

    [[nodiscard]] std::optional<Pong> answer(const Ping& ping);
    [[nodiscard]] std::vector<Pong> saved();  // for those whose ceilings have just reached the disk
    Witness& witness() { return witness_; }

private:
    [[nodiscard]] Pong pong(const Ping& ping) const;

    const Io& io_;
    Storage& storage_;
    Witness witness_;
    std::map<Member, Ping> unconfirmed_;
};

}  // namespace raa
