// Gathers the whole group's holders and waiters for `raa status`. It uses no link, so it moves no clock.
//
// A status may list thousands of claims, and anybody may ask for any number. So the calls about one lock, or
// about all, share a survey of the members; a step does one piece of work; and those who ask take turns.
#pragma once

#include <map>
#include <set>

#include "common/clock/pacer.hpp"
#include "common/clock/timer_queue.hpp"
#include "common/fair_queue.hpp"
#include "node/core/locks/locks.hpp"
#include "node/core/services/status/restart_check.hpp"

namespace raa {

class StatusCollector {
public:
    // `own_status` is all of a status but the claims.
    StatusCollector(Io& io, const NodeConfig& config, Group& group, const Locks& locks,
                    const RestartCheck& restart_check, std::function<call::Status()> own_status)
        : io_{io},
          group_{group},
          locks_{locks},
          restart_check_{restart_check},
          own_status_{std::move(own_status)},
          seed_{config.seed} {}

    void inspect(ClientId client, const call::Inspect& call);
    // For the node itself, one at a time. The claims name members by their ids.
    void survey(std::function<void(const std::vector<Claim>&)> done);
    void client_gone(ClientId client);
    void receive(Member from, const StatusQuery& query);
    void receive(Member from, const StatusReport& report);
    void step();
    [[nodiscard]] Instant next_step() const;

    [[nodiscard]] call::Status status_of(std::vector<Claim> claims, std::uint64_t omitted,
                                         std::vector<Member> unanswered) const;

private:
    using Filter = std::optional<std::string>;  // a lock, or all
    using Source = std::variant<ClientId, Member>;

    // A client's call, or a member's query.
    struct Task {
        std::uint64_t id{};
        Filter filter;
        std::uint64_t surveys_before{};  // they began before the call, and may miss what its client has done
    };
    struct Survey {
        std::uint64_t serial{};
        std::set<Member> awaited;
        std::set<Member> unanswered;
        StatusReport gathered;
        RestartCheck::Lacks lacks;
    };
    struct Topic {
        std::size_t calls{};  // queued or parked
        std::optional<Survey> latest;
        std::optional<Survey> running;
        std::vector<std::pair<ClientId, Task>> parked;  // until that has ended
    };
    using Topics = std::map<Filter, Topic>;

    [[nodiscard]] StatusReport own_report(const Filter& filter) const;
    bool serve(ClientId client, Task task);  // false if it was no work
    bool serve(Member member, const Task& task);
    void begin_survey(Topics::iterator topic);
    void end_survey(std::uint64_t serial);
    void answer(Caller caller, const Survey& survey);

    Io& io_;
    Group& group_;
    const Locks& locks_;
    const RestartCheck& restart_check_;
    std::function<call::Status()> own_status_;
    std::uint64_t seed_;  // added to serials on the wire, so that a predecessor's reports do not count

    FairQueue<Source, Task> tasks_;
    Pacer pacer_;
    std::map<ClientId, std::size_t> open_calls_;
    std::size_t all_open_calls_{};
    Topics topics_;
    std::map<std::uint64_t, Topics::iterator> running_;  // by serial
    TimerQueue<std::uint64_t> timers_;
    std::uint64_t surveys_begun_{};
    std::function<void(const std::vector<Claim>&)> surveyed_;
};

}  // namespace raa
