// `raa break`: takes the order to every member, since only the holder's node knows whose hold it is.
//
// An order names a token, so one that is repeated or late harms no later holder.
#pragma once

#include "node/core/services/service.hpp"

namespace raa {

class BreakService final : public Service {
public:
    using Service::Service;

    void on_call(OpenCall call, const call::Break& asked);
    void on_question(Questioner from, const BreakOrder& order) {
        surveys_.answer(from, BreakReport{locks_.break_hold(order)});
    }
};

}  // namespace raa
