#include "node/core/services/once/quorum.hpp"

#include <fmt/format.h>

namespace raa {

void RecordQuorum::ask(ClientId client, const call::Record& call) {
    if (!is_name(call.record.name) || !is_name(call.record.key))
        return io_.reply(client, call::Failed{call.id, call::Error::invalid,
                                              "a name and a key are 1 to 255 bytes; choose another"});
    if (calls_.size() >= limits::open_record_calls) {
        return io_.reply(
            client,
            call::Failed{
                call.id, call::Error::limit,
                fmt::format(
                    "{} records are being read or written on this node, which is the limit; try again",
                    limits::open_record_calls)});
    }
    begin_round(calls_.emplace_back(Call{{client, call.id},
                                         {0, call.record, call.write, call.period},
                                         call.wait ? io_.now.steady + *call.wait : never}));
}

void RecordQuorum::cancel(Caller caller) {
    std::erase_if(calls_, [&](const Call& call) { return call.caller == caller; });
}

void RecordQuorum::client_gone(ClientId client) {
    std::erase_if(calls_, [&](const Call& call) { return call.caller.client == client; });
}

// A round is answered in one epoch, and within a lease: by then a member that has lost its disk may be
// copying.
void RecordQuorum::begin_round(Call& call) {
    call.query.number = ++last_number_;
    call.round_ends = io_.now.steady + timing_.lease;
    call.ask_at = io_.now.steady;
    call.counted = call.have_it = {};
}

void RecordQuorum::members_changed() {
    for (Call& call : calls_) begin_round(call);
}

void RecordQuorum::send(Call& call) {
    call.ask_at = io_.now.steady + timing_.retransmission();
    for (const Member id : group_.members().ids()) {
        if (!group_.members().voters().contains(id) || call.counted.contains(id)) continue;
        if (id == group_.self().member) {
            replica_.receive(id, call.query);
        } else if (group_.detector().in_touch(id)) {
            group_.mailer().mail(id, call.query);
        }
    }
}

void RecordQuorum::receive(const Frame& frame) {
    if (const auto* query = std::get_if<RecordQuery>(&frame.body)) replica_.receive(frame.sender, *query);
    if (const auto* answer = std::get_if<RecordAnswer>(&frame.body)) {
        replica_.receive(frame.sender, *answer);
        count(frame.sender, *answer);
    }
}

void RecordQuorum::count(Member from, const RecordAnswer& answer) {
    const auto call =
        std::ranges::find(calls_, answer.number, [](const Call& it) { return it.query.number; });
    if (call == calls_.end() || io_.now.steady >= call->round_ends) return;
    if (call->query.write || !answer.records.empty()) call->have_it.insert(from);
    if (call->query.write || answer.whole) call->counted.insert(from);

    const bool recorded = group_.members().is_majority(call->have_it);
    if (!recorded && !call->query.write && !answer.records.empty()) {
        // Its writer was cut off. Whoever looks next must find what we have found.
        call->query.record = answer.records.front();
        call->query.write = true;
        return begin_round(*call);
    }
    if (!recorded && !group_.members().is_majority(call->counted)) return;
    io_.reply(call->caller.client, call::Value{call->caller.id, recorded ? 1 : 0});
    calls_.erase(call);
}

void RecordQuorum::step() {
    const Instant now = io_.now.steady;
    std::erase_if(calls_, [&](const Call& call) {
        if (now < call.until) return false;
        io_.reply(call.caller.client,
                  call::Failed{
                      call.caller.id, call::Error::unavailable,
                      fmt::format("too few members could {} the record of {}; see in `raa status` that a "
                                  "majority is up, and has kept and can write its state",
                                  call.query.write ? "store" : "vouch for", quote(call.query.record->name))});
        return true;
    });
    for (Call& call : calls_) {
        if (now >= call.round_ends) begin_round(call);
        if (now >= call.ask_at) send(call);
    }
    if (!group_.started()) return;
    replica_.step();
    for (auto& [asker, answer] : replica_.take_answers())
        asker == group_.self().member ? count(asker, answer) : group_.mailer().mail(asker, std::move(answer));
}

Instant RecordQuorum::next_step() const {
    Instant next = replica_.next_step();
    for (const Call& call : calls_) next = std::min({next, call.until, call.ask_at});
    return next;
}

}  // namespace raa
