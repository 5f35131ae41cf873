// `raa status`: answers with a census of the group, and reports this node's claims to the other members.
//
// A status may list thousands of claims, and anybody may ask for any number. So the calls about the same
// locks share a census; a step does one piece of work; and those who ask take turns.
#pragma once

#include "common/clock/pacer.hpp"
#include "common/fair_queue.hpp"
#include "node/core/services/status/census.hpp"
#include "node/core/services/status/restart_check.hpp"

namespace raa {

class StatusService final : public Service {
public:
    using Service::Service;

    void on_call(OpenCall call, const call::Inspect& asked);
    void on_question(Questioner from, const StatusQuery& query);
    void step() override;
    [[nodiscard]] Instant next_step() const override { return pacer_.next_turn(!tasks_.empty()); }

private:
    using Source = std::variant<ClientId, std::optional<Member>>;
    using Task = std::function<bool()>;  // returns false if it turned out to be no work

    struct Call {
        OpenCall open;
        StatusQuery filter;
        // A census up to this one began before the call, and may miss what its client has just done.
        std::uint64_t last_stale{};
    };
    struct Topic {
        std::size_t calls{};  // queued or waiting
        Census latest;
        std::uint64_t latest_number{};
        std::vector<Call> waiting;  // for the census that is being taken
    };

    void queue(Call call);
    bool serve(const Call& call);

    RestartCheck restart_check_{config_, group_, core_.storage, registers_.sweeps, core_.readiness};
    FairQueue<Source, Task> tasks_;
    std::set<Questioner> queued_questions_;
    Pacer pacer_;
    std::map<StatusQuery, Topic> topics_;
    std::uint64_t censuses_begun_{};
};

}  // namespace raa
