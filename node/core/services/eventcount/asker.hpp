// Eventcounts, the client's half: takes each call to the name's owner, and asks again when either end
// restarts.
#pragma once

#include <map>

#include "node/core/services/eventcount/ownership_table.hpp"
#include "node/core/services/service.hpp"

namespace raa {

class EventcountAsker {
public:
    EventcountAsker(Core& core, OwnershipTable& ownership) : core_{core}, ownership_{ownership} {}

    void ask(OpenCall open, const call::Count& call);
    void receive(Incarnation from, const CountMessage& answer);
    void view_grew();
    void expired();

    [[nodiscard]] std::vector<EventPtr> open_events() const;

private:
    struct Call {
        OpenCall open;
        CountMessage message;
        std::int64_t wanted{};  // by an await, even where it is sent as a READ
        bool any_value{};       // an await of 0 or less
        std::vector<Incarnation> asked;
        EventPtr opened;
    };

    void dispatch(Call& call);
    void redirect(Call& call, Incarnation from, const Ownership& theirs);
    void report_loss(Call& call);
    void finish(Call& call, std::optional<std::int64_t> value);
    void fail(Call& call, call::Error error, std::string text);
    void time_out(Call& call);
    void close_event(Call& call, std::optional<std::int64_t> value);
    [[nodiscard]] bool reachable(const Call& call) const;

    Core& core_;
    Group& group_ = core_.group;
    OwnershipTable& ownership_;
    std::map<std::uint64_t, Call> calls_;  // by the sequence number that the answer repeats
    std::uint64_t calls_made_ = 0;
};

}  // namespace raa
