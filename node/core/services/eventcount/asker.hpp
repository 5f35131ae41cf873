// Eventcounts, the client's half: takes each call to the name's owner, and asks again when either end
// restarts.
#pragma once

#include <map>

#include "common/clock/timer_queue.hpp"
#include "node/core/services/eventcount/ownership_table.hpp"

namespace raa {

class EventcountAsker {
public:
    EventcountAsker(Io& io, Group& group, Journal& journal, const OwnershipTable& ownership,
                    std::function<std::string()> why_not_ready)
        : io_{io},
          group_{group},
          journal_{journal},
          ownership_{ownership},
          why_not_ready_{std::move(why_not_ready)} {}

    void ask(ClientId client, const call::Count& call);
    void cancel(Caller caller);
    void client_gone(ClientId client);

    void receive(const CountMessage& answer);
    void view_grew();
    void expired();
    void step();
    [[nodiscard]] Instant next_step() const { return timers_.next(); }

    [[nodiscard]] std::vector<EventPtr> open_events() const;

private:
    struct Call {
        Caller caller;
        CountMessage message;
        std::int64_t wanted{};  // by an await, even where it is sent as a READ
        bool any_value{};       // an await of 0 or less
        std::vector<Incarnation> asked;
        EventPtr opened;
    };

    void dispatch(Call& call);
    void finish(Call& call, std::optional<std::int64_t> value);
    void fail(Call& call, call::Error error, std::string text);
    void time_out(Call& call);
    void close_event(Call& call, std::optional<std::int64_t> value);
    [[nodiscard]] bool reachable(const Call& call) const;

    Io& io_;
    Group& group_;
    Journal& journal_;
    const OwnershipTable& ownership_;
    std::function<std::string()> why_not_ready_;
    std::map<std::uint64_t, Call> calls_;  // by the sequence number that the answer repeats
    std::map<Caller, std::uint64_t> numbers_;
    TimerQueue<std::uint64_t> timers_;
    std::uint64_t calls_made_ = 0;
};

}  // namespace raa
