// Gathers the whole group's holders and waiters for `raa status`. It uses no link, so it moves no clock and a
// large answer delays no lock.
#pragma once

#include <set>

#include "node/core/locks/locks.hpp"

namespace raa {

class StatusCollector {
public:
    // `own_status` is all of a status but the claims.
    StatusCollector(Io& io, const NodeConfig& config, Group& group, const Locks& locks,
                    std::function<call::Status()> own_status)
        : io_{io},
          group_{group},
          locks_{locks},
          own_status_{std::move(own_status)},
          next_number_{config.seed} {}

    void inspect(ClientId client, const call::Inspect& call);
    void receive(Member from, const StatusQuery& query);
    void receive(Member from, const StatusReport& report);
    void step();
    [[nodiscard]] Instant next_step() const;

private:
    struct Open {
        Caller caller;
        std::uint64_t number{};
        Instant due;
        std::set<Member> awaited;
        std::set<Member> unanswered;
        StatusReport gathered;
    };

    [[nodiscard]] StatusReport own_report(const std::optional<std::string>& lock) const;
    void answer(Open& open);

    Io& io_;
    Group& group_;
    const Locks& locks_;
    std::function<call::Status()> own_status_;
    std::deque<Open> open_;
    std::uint64_t next_number_;  // starts at random, so that a predecessor's reports do not count
};

}  // namespace raa
