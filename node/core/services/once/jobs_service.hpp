// `raa jobs`: lists the latest runs of jobs, and forgets their records.
#pragma once

#include "node/core/services/service.hpp"

namespace raa {

class JobsService final : public Service {
public:
    using Service::Service;

    void on_call(OpenCall call, const call::Jobs& asked);
    void on_call(OpenCall call, const call::Forget& asked);

    // For metrics, from this member's copy. If there are too many, the periodic ones come first.
    [[nodiscard]] std::vector<JobHistory> some_jobs() const;

    void started(bool first) override;
    void register_changed(RegisterKind kind, const std::string& name) override;
    bool react() override;
    void add_to_status(call::Status& status) const override;

private:
    // Only a sweep can find registers by their names' beginnings, so a call waits for one.
    struct Call {
        OpenCall open;
        SweepNumber sweep{};
        std::function<void(Call&)> go_on;
        std::vector<OperationId> operations;
        std::size_t unanswered{};
        std::int64_t forgotten{};
        std::string last_key;
    };

    void after_sweep(OpenCall call, std::function<void(Call&)> go_on);
    void wait_longer(Call& call);
    void list(Call& call, const call::Jobs& asked);
    void forget_keys(Call& call, const call::Forget& asked);
    void forget_runs(Call& call, const call::Forget& asked);
    OpenCall drop(const Call& call);

    std::map<Caller, Call> calls_;
    std::set<std::string> periodic_;
    std::vector<Record> latest_;  // the records of the jobs that were last done, the newest first
};

}  // namespace raa
