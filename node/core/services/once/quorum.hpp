// Rule 28 of docs/once.md: a client's record is written to a majority, or looked for at one.
//
// This is the register of Attiya, Bar-Noy and Dolev (1995), with a set for its value. A set only grows, so it
// needs no timestamps, and a write that comes late does no harm.
#pragma once

#include "node/core/services/once/replica.hpp"

namespace raa {

class RecordQuorum {
public:
    RecordQuorum(Io& io, const NodeConfig& config, Group& group, RecordReplica& replica)
        : io_{io},
          group_{group},
          replica_{replica},
          timing_{config.settings.lease},
          last_number_{config.seed} {}

    void ask(ClientId client, const call::Record& call);
    void cancel(Caller caller);
    void client_gone(ClientId client);

    void receive(const Frame& frame);
    void members_changed();
    void step();
    [[nodiscard]] Instant next_step() const;

private:
    struct Call {
        Caller caller;
        RecordQuery query;
        Instant until;
        Instant round_ends;
        Instant ask_at;
        MemberSet counted;
        MemberSet have_it;
    };

    void begin_round(Call& call);
    void send(Call& call);
    void count(Member from, const RecordAnswer& answer);

    Io& io_;
    Group& group_;
    RecordReplica& replica_;
    Timing timing_;
    std::uint64_t last_number_;  // from a random start, so that answers to a predecessor do not count
    std::vector<Call> calls_;
};

}  // namespace raa
