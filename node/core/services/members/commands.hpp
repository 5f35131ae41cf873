// The operator's calls to change the members. The oldest is pursued step by step, and the rest wait.
#pragma once

#include "node/core/services/members/acceptor.hpp"
#include "node/core/services/members/adoption.hpp"
#include "node/core/services/members/departure.hpp"
#include "node/core/services/members/plan.hpp"
#include "node/core/services/members/proposer.hpp"
#include "node/core/services/members/settling.hpp"
#include "node/core/services/service.hpp"

namespace raa {

class ChangeCommands {
public:
    // What a command has to wait for.
    struct Parts {
        const Adoption& adoption;
        const Settling& settling;
        const Acceptor& acceptor;
        const Departure& departure;
        Proposer& proposer;
    };

    ChangeCommands(Core& core, Parts parts) : core_{core}, parts_{parts} {}

    void ask(OpenCall open, const call::Change& call);
    void step();
    [[nodiscard]] Instant next_step() const;
    void removed_by(const MemberList& list);  // this node was

private:
    struct Command {
        OpenCall open;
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

    [[nodiscard]] std::optional<call::Failed> obstacle(const call::Change& call) const;
    [[nodiscard]] std::optional<std::string> unfit_member(const Goal& goal) const;
    [[nodiscard]] Situation situation(const Command& command) const;
    [[nodiscard]] std::string labels(const std::vector<Member>& members) const;
    Command drop(Caller caller);
    bool pursue(Command& command);  // true once it is answered
    static void say(Command& command, const std::string& text);
    bool await(Command& command, const std::string& text);
    static bool fail(const Command& command, std::string text);

    Core& core_;
    const Io& io_ = core_.io;
    const NodeConfig& config_ = core_.config;
    const Group& group_ = core_.group;
    Parts parts_;
    std::deque<Command> commands_;
};

}  // namespace raa
