// The operator's calls to change the members. The oldest is pursued step by step, and the rest wait.
#pragma once

#include "node/core/services/members/acceptor.hpp"
#include "node/core/services/members/adoption.hpp"
#include "node/core/services/members/departure.hpp"
#include "node/core/services/members/plan.hpp"
#include "node/core/services/members/proposer.hpp"
#include "node/core/services/members/settling.hpp"

namespace raa {

class ChangeCommands {
public:
    // What a command has to wait for.
    struct Parts {
        const Adoption& adoption;
        const Settling& settling;
        const Acceptor& acceptor;
        const Departure& departure;
        const OwnershipTable& ownership;
        Proposer& proposer;
    };

    ChangeCommands(Io& io, const NodeConfig& config, const Group& group, Parts parts,
                   std::function<std::string()> why_not_ready)
        : io_{io}, config_{config}, group_{group}, parts_{parts}, why_not_ready_{std::move(why_not_ready)} {}

    void ask(ClientId client, Origin origin, const call::Change& call);
    void cancel(Caller caller);
    void client_gone(ClientId client);
    void step();
    [[nodiscard]] Instant next_step() const;
    void removed_by(const MemberList& list);  // this node was

private:
    struct Command {
        Caller caller;
        Goal goal;
        Instant arrived;
        std::optional<Duration> wait;
        Epoch began{};
        Epoch epoch{};  // that it last saw
        Instant epoch_since;
        bool newcomer_failed{};
        std::string said;
        std::string awaits;  // it is said once it has lasted
        Instant awaits_since;
    };

    [[nodiscard]] std::optional<call::Failed> obstacle(Origin origin, const call::Change& call) const;
    [[nodiscard]] std::optional<std::string> unfit_member(const Goal& goal) const;
    [[nodiscard]] Situation situation(const Command& command) const;
    [[nodiscard]] std::string labels(const std::vector<Member>& members) const;
    bool pursue(Command& command);  // true once it is answered
    void say(Command& command, const std::string& text);
    bool await(Command& command, const std::string& text);
    bool fail(const Command& command, std::string text);

    Io& io_;
    const NodeConfig& config_;
    const Group& group_;
    Parts parts_;
    std::function<std::string()> why_not_ready_;
    std::deque<Command> commands_;
};

}  // namespace raa
