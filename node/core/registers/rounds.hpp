// Rystsov, "CASPaxos: Replicated State Machines without logs" (2018): changes and reads of a register, by
// rules 28 and 29 of docs/design/registers.md.
//
// The operations that wait for one register share its next round, so this node never competes with itself.
#pragma once

#include "node/core/membership/surveys.hpp"
#include "node/core/registers/replica.hpp"

namespace raa {

enum class OperationId : std::uint64_t {};

class Rounds final : private Group::Listener {
public:
    // It is applied once in each round that is tried, and any of those rounds may take effect.
    using Change = std::function<void(RegisterValue& value, Ballot round)>;
    using Done = std::function<void(const RegisterValue& value)>;  // this member's copy is as new by then

    Rounds(Io& io, const NodeConfig& config, Group& group, Storage& storage, Tokens& tokens, Surveys& surveys,
           Replica& replica);

    // These try until they succeed or are cancelled, and call nothing before they have returned.
    OperationId change(const std::string& key, Change apply, Done done = {});
    OperationId read(const std::string& key, Done done) { return change(key, {}, std::move(done)); }
    void cancel(OperationId id);  // it may have ended already

    void answer(Questioner from, const RoundQuery& query);
    void step();
    [[nodiscard]] Instant next_step() const { return group_.started() ? due_.next() : never; }

private:
    struct Operation {
        std::string key;
        Change apply;  // empty for a read
        Done done;
    };
    struct Round {
        std::vector<OperationId> served;  // by this round
        std::vector<OperationId> waiting;
        std::optional<SurveyId> survey;
        Instant began;
        Duration patience{};  // how long another node's round may take; 0 unless this one has failed
        Ballot yielded_to;
        int unclear_reads{};  // in a row

        RoundQuery query;
        MemberSet answered;
        std::optional<Register> latest;  // the answer with the highest ballot
        bool unanimous{};                // rule 29
        bool refused{};                  // by some member

        [[nodiscard]] bool is_needed() const { return !served.empty() || unclear_reads > 0; }
    };

    void members_changed() override;

    void begin(const std::string& key, Round& round);
    bool yields(const std::string& key, Round& round);
    void prepare(Round& round);
    void ask(Round& round, RoundVerb verb);
    void count(Round& round, Member from, const RoundReport& report);
    void finish(Round& round, Register result);
    void back_off(Round& round);
    void stop_asking(Round& round);

    Io& io_;
    Timing timing_;
    Group& group_;
    Storage& storage_;
    Tokens& tokens_;
    Surveys& surveys_;
    Replica& replica_;

    std::uint64_t last_id_{};
    std::unordered_map<OperationId, Operation> operations_;
    std::map<std::string, Round> rounds_;  // by key
    TimerQueue<std::string> due_;          // to begin, or to give up a refused ACCEPT
    std::set<Questioner> unanswered_;      // whose answers wait for the disk
};

}  // namespace raa
