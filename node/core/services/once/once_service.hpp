// `raa once`, by rule 28 of docs/design/services.md: a client's record is written to a majority, or looked
// for at one.
//
// This is the register of Attiya, Bar-Noy and Dolev (1995), with a set for its value. A set only grows, so it
// needs no timestamps, and a write that comes late does no harm.
#pragma once

#include "node/core/services/once/replica.hpp"

namespace raa {

class OnceService final : public Service {
public:
    using Service::Service;

    void on_call(OpenCall call, const call::Record& asked);
    void on_question(Questioner from, const RecordQuery& query) { replica_.answer(from, query); }

    void started(bool first) override;
    void members_changed() override;
    [[nodiscard]] bool has_carried_over() const override { return replica_.up_to_date(); }
    void step() override { replica_.step(); }
    [[nodiscard]] Instant next_step() const override { return replica_.next_step(); }
    void add_to_state(StoredState& state) const override { replica_.store(state); }
    void add_to_status(call::Status& status) const override {
        status.records = replica_.table().latest(limits::status_records);
    }

private:
    struct Call {
        OpenCall open;
        RecordQuery query;
        SurveyId round{};
        MemberSet counted;
        MemberSet have_it;
    };

    void begin_round(Call& call);
    bool count(Call& call, Member from, const RecordReport& report);
    OpenCall drop(const Call& call);

    RecordReplica replica_{core_};
    std::map<Caller, Call> calls_;
};

}  // namespace raa
