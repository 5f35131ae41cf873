// Rule 39: tells every member that a client has withdrawn the requests of a connection that it has left.
#pragma once

#include "node/core/services/service.hpp"

namespace raa {

class WithdrawalService final : public Service {
public:
    using Service::Service;

    void on_call(OpenCall call, const call::Withdraw& asked);
    void on_question(Questioner from, const Withdrawal& withdrawal);

private:
    [[nodiscard]] bool has_read_release(const call::Released& hold, const Seal& seal) const;
    void record(const call::Released& hold, const Requester& client);

    std::size_t surveys_open_{};
};

}  // namespace raa
