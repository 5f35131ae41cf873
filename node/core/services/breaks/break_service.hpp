// `raa break`: takes the order to every member, since only the holder's node knows whose hold it is. If no
// member has the hold, it may be a durable one.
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

private:
    void break_durable(OpenCall call, const BreakOrder& order, bool force);
};

}  // namespace raa
