// Copies from the other members what this one lacks, and erases the empty registers that all of them have:
// rules 30 to 32 of docs/design/registers.md.
#pragma once

#include "node/core/membership/surveys.hpp"
#include "node/core/registers/replica.hpp"

namespace raa {

enum class SweepNumber : std::uint64_t {};

class Sweeps final : private Group::Listener {
public:
    Sweeps(Io& io, const NodeConfig& config, Group& group, Storage& storage, Surveys& surveys,
           Replica& replica);

    // Asks for a sweep that begins after this call. Once it has reached a majority, this member has every
    // promise and value that a majority has now.
    enum class When : std::uint8_t { at_once, soon };
    SweepNumber request(When when);
    [[nodiscard]] bool has_reached_majority(SweepNumber sweep) const { return sweep <= reached_; }

    [[nodiscard]] bool has_carried_over() const {
        return replica_.whole() && has_reached_majority(for_list_);
    }
    // It has on disk all that the members in touch had a moment ago.
    [[nodiscard]] bool has_caught_up() const;

    void hear(Member from, const Pong& pong) { sources_[from].announced = pong.registers; }
    void answer(Questioner from, const SweepQuery& query);
    void step();
    [[nodiscard]] Instant next_step() const;

private:
    struct Source {
        ChangeCount copied;
        std::optional<ChangeCount> announced;  // in its latest PONG
        ChangeCount stored;                    // what was `copied` when the last whole copy reached our disk
        std::optional<Instant> stored_as_of;   // when the sweep for that began
    };
    struct Sweep {
        SurveyId survey{};
        Instant began;
        MemberSet finished;    // that have sent all they have
        MemberSet whole_ones;  // of those, and this member if it is whole
        MemberSet up_to_date;  // the whole ones that have made their copy for this list
        std::uint64_t lowest_floor{};
        std::uint64_t lowest_complete{};
        bool more{};
    };

    void started(bool first) override;
    void members_changed() override;
    void add_to_pong(Pong& pong) const override;

    [[nodiscard]] bool is_wanted() const;
    [[nodiscard]] Instant next_turn() const;
    void begin();
    void take(Member from, const SweepReport& report);
    void conclude();
    [[nodiscard]] bool has_copied_enough() const;
    void end();
    [[nodiscard]] bool counts_for_deleting() const;
    void raise_floor(std::uint64_t number);

    Io& io_;
    const NodeConfig& config_;
    Timing timing_;
    Group& group_;
    Storage& storage_;
    Surveys& surveys_;
    Replica& replica_;

    std::map<Member, Source> sources_;
    MemberSet pages_waiting_;  // the members whose answers wait for our disk
    std::optional<Sweep> sweep_;
    SweepNumber begun_{};
    SweepNumber reached_{};
    SweepNumber wanted_{};
    SweepNumber for_list_{};  // rule 31
    Instant started_at_ = io_.now.steady;
    Instant not_before_ = never;
    Instant due_;
    bool urgent_{};

    // Rule 32.
    std::uint64_t stored_floor_;
    std::uint64_t complete_{};
    std::uint64_t next_floor_{};
    Instant raise_floor_at_ = never;
};

}  // namespace raa
