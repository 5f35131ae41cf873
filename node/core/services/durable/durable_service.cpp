#include "node/core/services/durable/durable_service.hpp"

#include <fmt/format.h>

#include "node/core/locks/stored_holds.hpp"

namespace raa {
namespace {

using call::DurableOperation;

std::optional<std::string> fault_in(const call::Durable& asked) {
    if (!is_name(asked.lock) || asked.lock.find('\0') != std::string::npos ||
        (asked.owner && !is_name(*asked.owner)))
        return "a lock's name and an owner are text of 1 to 255 bytes; choose another";
    if (asked.operation == DurableOperation::acquire ? !asked.owner || asked.remarks.slot
                                                     : !asked.owner && !asked.token)
        return "name an owner to acquire, and no slot; name an owner or a token to renew or release";
    if (asked.ttl == Duration::zero() || asked.ttl > call::Durable::longest_ttl)
        return "a TTL is above 0, and at most 3,650 days; give such a one, or none for a hold that never "
               "expires";
    return std::nullopt;
}

std::optional<call::Failed> lack_of_rights(const DurableHold& hold, const std::string& lock,
                                           const ClientSession& by) {
    if (by.origin.privileged || is_same_user(*hold.client, *by.who)) return std::nullopt;
    return call::Failed{
        {},
        call::Error::denied,
        fmt::format("{} has that hold of {}, and only the same {} may renew or release it",
                    quote(hold.client->user), quote(lock),
                    by.origin.remote ? "key name, or a key with the role admin," : "user, or root,")};
}

// Why a hold cannot be renewed as `asked`, by somebody who has the right to.
std::optional<call::Failed> obstacle_to_renewal(const DurableHold& hold, const call::Durable& asked) {
    if (hold.broken) {
        return call::Failed{{},
                            call::Error::broken,
                            fmt::format("the hold of {} was {}; stop using it, and release it",
                                        quote(asked.lock), tell(*hold.broken))};
    }
    const Mode mode = asked.remarks.limit ? Mode::shared : asked.mode.value_or(Mode::exclusive);
    const bool same_way = hold.mode == mode && hold.client->remarks.limit == asked.remarks.limit;
    if (asked.operation != DurableOperation::acquire || same_way) return std::nullopt;
    return call::Failed{
        {},
        call::Error::invalid,
        fmt::format("the owner {} already holds {} in another mode, or with another limit; ask for it "
                    "in the same way, or release it first",
                    quote(hold.owner), quote(asked.lock))};
}

}  // namespace

void DurableService::on_call(OpenCall call, const call::Durable& asked) {
    if (const std::optional<std::string> fault = fault_in(asked))
        return call.fail(call::Error::invalid, *fault);
    const ClientSession& session = core_.sessions.at(call.caller().client);
    Call& made =
        calls_.emplace(call.caller(), Call{call, asked, {session.who, session.origin}, io_.now.steady})
            .first->second;
    call.if_given_up([this, &made] { drop(made); });
    // A short wait is for the lock. A group that is ready gets time to answer all the same.
    const Duration least_wait = locks_.ready() ? config_.settings.lease / 2 : Duration::zero();
    call.time_out_at(asked.wait ? io_.now.steady + std::max(*asked.wait, least_wait) : never, [this, &made] {
        std::string text =
            locks_.ready() ? no_answer_about_register(made.asked.lock) : core_.readiness.summary();
        drop(made).fail(call::Error::unavailable, std::move(text));
    });
    if (asked.operation == DurableOperation::acquire && can_skip_look_up(made)) return end_without_hold(made);
    if (asked.operation == DurableOperation::acquire || !asked.token) return look_up(made);
    asked.operation == DurableOperation::renew ? renew(made, *asked.token) : release(made);
}

OpenCall DurableService::drop(const Call& call) {
    registers_.rounds.cancel(call.operation);
    return calls_.extract(call.open.caller()).mapped().open;
}

// If the owner has a hold that this member has missed, a sweep brings it within about a lease, and the waiter
// is then served again.
bool DurableService::can_skip_look_up(const Call& call) const {
    const call::Durable& asked = call.asked;
    const RegisterValue& copy = registers_.replica.peek(register_of_lock(asked.lock));
    return locks_.ready() && registers_.sweeps.has_carried_over() &&
           (!asked.wait || *asked.wait >= 2 * config_.settings.lease) &&
           hold_of_owner(copy, *asked.owner, *call.by.who) == nullptr;
}

void DurableService::look_up(Call& call) {
    call.operation =
        registers_.rounds.read(register_of_lock(call.asked.lock), [this, &call](const RegisterValue& value) {
            const call::Durable& asked = call.asked;
            const DurableHold* hold = hold_of_owner(value, *asked.owner, *call.by.who);
            if (asked.operation == DurableOperation::acquire)
                return hold != nullptr ? renew(call, hold->token) : end_without_hold(call);
            // An administrator may mean another user's hold. Anybody else learns in the next call that it is
            // not theirs.
            const auto others = std::ranges::find(value.holds, *asked.owner, &DurableHold::owner);
            if (hold == nullptr && others != value.holds.end()) hold = &*others;
            if (hold == nullptr) return end_without_hold(call);
            call::Stored found = call::Stored::of(*hold);
            found.span = Duration::zero();  // since this is no renewal
            drop(call).reply(std::move(found));
        });
}

void DurableService::renew(Call& call, Token token) {
    const auto apply = [&call, token](RegisterValue& value, Ballot round) {
        const call::Durable& asked = call.asked;
        call.refusal.reset();
        call.renewed.reset();
        const auto hold = std::ranges::find(value.holds, token, &DurableHold::token);
        if (hold == value.holds.end() || hold->is_at_least()) return;
        call.refusal = lack_of_rights(*hold, asked.lock, call.by);
        if (!call.refusal) call.refusal = obstacle_to_renewal(*hold, asked);
        if (call.refusal) return;
        // A TTL is never shortened, because an earlier caller may still rely on it.
        if (asked.operation == DurableOperation::acquire && hold->ttl)
            hold->ttl = asked.ttl ? std::max(hold->ttl, asked.ttl) : std::nullopt;
        hold->renewal = round;
        hold->age = {};
        call.renewed = call::Stored::of(*hold);
    };
    call.operation = registers_.rounds.change(register_of_lock(call.asked.lock), apply,
                                              [this, &call](const RegisterValue&) {
                                                  if (!call.renewed) return end_without_hold(call);
                                                  const call::Stored renewed = *call.renewed;
                                                  drop(call).reply(renewed);
                                              });
}

void DurableService::release(Call& call) {
    const auto ends = [&call](const DurableHold& hold) {
        if (hold.token != call.asked.token || hold.is_at_least()) return false;
        call.refusal = lack_of_rights(hold, call.asked.lock, call.by);
        return !call.refusal;
    };
    call.operation =
        remove_holds(registers_, core_.journal, call.asked.lock, event::Reason::released, ends,
                     [this, &call](bool removed) {
                         removed ? drop(call).reply(call::Value{.value = 1}) : end_without_hold(call);
                     });
}

void DurableService::end_without_hold(Call& call) {
    const std::optional<call::Failed> refusal = call.refusal;
    call::Durable asked = call.asked;
    if (asked.wait) asked.wait = std::max(call.arrived + *asked.wait - io_.now.steady, Duration::zero());
    const OpenCall open = drop(call);
    if (refusal) return open.reply(*refusal);
    if (asked.operation != DurableOperation::acquire) return open.reply(call::Value{});
    open.pass_on();
    locks_.queue(open.caller().client, asked);
}

}  // namespace raa
