// `raa acquire`, `raa renew` and `raa release`, by docs/design/durable-holds.md. Only a new hold needs the
// lock, so that call goes on to Locks. The rest change the lock's register, from any node.
#pragma once

#include "node/core/services/service.hpp"

namespace raa {

class DurableService final : public Service {
public:
    using Service::Service;

    void on_call(OpenCall call, const call::Durable& asked);

private:
    struct Call {
        OpenCall open;
        call::Durable asked;
        ClientSession by;
        Instant arrived;
        OperationId operation{};
        std::optional<call::Failed> refusal;  // as the latest round found
        std::optional<call::Stored> renewed;
    };

    [[nodiscard]] bool can_skip_look_up(const Call& call) const;
    void look_up(Call& call);
    void renew(Call& call, Token token);
    void release(Call& call);
    void end_without_hold(Call& call);
    OpenCall drop(const Call& call);

    std::map<Caller, Call> calls_;
};

}  // namespace raa
