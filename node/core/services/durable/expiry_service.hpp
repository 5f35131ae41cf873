// Follows the durable holds in this member's copy of the registers: publishes them for monitors, and removes
// them when their time is up (rule 36 of docs/design/durable-holds.md).
#pragma once

#include "node/core/services/service.hpp"

namespace raa {

class ExpiryService final : public Service {
public:
    using Service::Service;

    void started(bool first) override;
    void register_changed(RegisterKind kind, const std::string& name) override;
    void step() override;
    [[nodiscard]] Instant next_step() const override {
        return expiring_.size() < most_expiring ? due_.next() : never;
    }
    void add_to_snapshot(Snapshot& snapshot) const override;

private:
    static constexpr std::size_t most_expiring = 256;  // after an outage, every hold may be overdue

    struct Removal {
        OperationId operation{};
        std::set<std::pair<Token, Ballot>> overdue;
        bool applied{};

        // This member may have missed a renewal, so it removes only what it has judged.
        [[nodiscard]] bool ends(const DurableHold& hold) const {
            return overdue.contains({hold.token, hold.renewal});
        }
    };

    void set_timer(const std::string& lock, const RegisterValue& value);
    void expire(const std::string& lock);

    std::map<std::string, EventPtr> published_;  // by lock, if it has holds
    TimerQueue<std::string> due_;
    std::map<std::string, Removal> expiring_;  // by lock
    Instant store_uptime_at_;
};

}  // namespace raa
