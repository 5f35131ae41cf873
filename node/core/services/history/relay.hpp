// Carries `raa history`'s questions to a member's store, and its pages back. It uses no link, so it moves no
// clock. The store is the server's, and is asked through the outbox.
#pragma once

#include <map>

#include "common/clock/timer_queue.hpp"
#include "node/core/membership/group.hpp"

namespace raa {

class HistoryRelay {
public:
    HistoryRelay(Io& io, const NodeConfig& config, Group& group)
        : io_{io}, config_{config}, group_{group}, last_number_{config.seed} {}

    void ask(ClientId client, const call::History& call);
    void receive(const Frame& frame);
    void read(const Outbox::HistoryRead& asked, HistoryPage page);  // from this node's store
    void step();
    [[nodiscard]] Instant next_step() const { return timers_.next(); }

private:
    struct Call {
        Caller caller;
        Address member;
        HistoryFilter filter;
        Instant began;
        Instant ask_at{};
    };

    void notice_departures();
    void pursue(std::uint64_t number);
    void answer(std::uint64_t number, HistoryPage page);
    void fail(std::uint64_t number, std::string why);

    Io& io_;
    const NodeConfig& config_;
    Group& group_;
    std::uint64_t last_number_;  // random at first, so that a predecessor's pages do not count
    std::map<std::uint64_t, Call> calls_;
    TimerQueue<std::uint64_t> timers_;
    std::optional<std::size_t> members_;  // at the last step, once the group has formed
};

}  // namespace raa
