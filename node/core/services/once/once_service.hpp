// `raa once`: looks for the record of a key or period in the registers, and writes it.
#pragma once

#include "node/core/services/service.hpp"

namespace raa {

class OnceService final : public Service {
public:
    explicit OnceService(Core& core);

    void on_call(OpenCall call, const call::Record& asked);

private:
    // It uses the job's register and the key's at the same time.
    struct Call {
        OpenCall open;
        call::Record asked;
        std::string host;
        std::vector<OperationId> operations;
        std::size_t answers{};
        bool key_done{};
        RegisterValue job;
    };

    void look(Call& call);
    void conclude_look(Call& call);
    void write(Call& call);
    [[nodiscard]] JobRun run_of(const Call& call) const;
    OpenCall drop(const Call& call);

    std::map<Caller, Call> calls_;
};

}  // namespace raa
