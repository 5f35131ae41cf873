// Rule 1 in a large group, where a round of PINGs to everybody costs N² messages and their PONGs N³ bytes.
//
// While a node has nobody to add or drop, its round asks only a majority, and asks for no sightings. To the
// other rules that looks as if some PINGs were lost and the witnesses had just started, so it is safe.
#pragma once

#include "node/core/membership/failure_detector.hpp"
#include "node/core/membership/view.hpp"

namespace raa {

class LightRounds {
public:
    LightRounds(Timing timing, const Mailer& mailer, const Lease& lease, const View& view,
                const FailureDetector& detector)
        : timing_{timing}, mailer_{mailer}, lease_{lease}, view_{view}, detector_{detector} {}

    // Whom the next round is to ask, if it can be light.
    [[nodiscard]] std::optional<std::vector<Member>> witnesses(Instant now) const;

    // From one round to the next. `time` is the physical clock's.
    [[nodiscard]] Duration interval(WallTime time) const;

private:
    [[nodiscard]] bool nothing_to_prove() const;

    Timing timing_;
    const Mailer& mailer_;
    const Lease& lease_;
    const View& view_;
    const FailureDetector& detector_;
};

}  // namespace raa
