// Rule 9: fencing tokens. One counter per process rises by 1 per grant, and never passes a ceiling that a
// majority has seen, so whoever succeeds a silent holder can start above all that it may have handed out.
#pragma once

#include <algorithm>

#include "common/invariant.hpp"
#include "common/types.hpp"

namespace raa {

class Tokens {
public:
    static constexpr std::int64_t stride = 65'536;

    [[nodiscard]] Token counter() const { return counter_; }
    void observe(Token theirs) { counter_ = std::max(counter_, theirs); }

    // For a PING.
    Token propose_ceiling() { return proposed_ = Token{raw(counter_) + stride}; }
    [[nodiscard]] bool needs_round() const { return counter_ >= proposed_; }
    // A majority answered the PING of ours that proposed it.
    void confirm(Token ceiling) { confirmed_ = std::max(confirmed_, ceiling); }

    [[nodiscard]] bool available() const { return counter_ < confirmed_; }
    Token take() {
        // A token above the ceiling could be issued again after this node is dropped.
        RAA_INVARIANT(available(), "token {} would pass the ceiling {}", raw(counter_) + 1, raw(confirmed_));
        return counter_ = Token{raw(counter_) + 1};
    }

private:
    Token counter_{};
    Token proposed_{};
    Token confirmed_{};
};

}  // namespace raa
