#include "node/core/locks/clearance.hpp"

#include "node/core/locks/stored_holds.hpp"

namespace raa {
namespace {

using Finding = Clearance::Finding;

// A client asks again only if its job has not run, so its earlier --at-least has nothing to keep.
bool is_replaced_by(const ClientRequest& request, const DurableHold& hold) {
    return hold.caller && hold.caller == request.at_least_caller && is_same_user(*hold.client, *request.who);
}

Finding examine(const ClientRequest& request, const std::string& name, const RegisterValue& value) {
    if (request.durable && hold_of_owner(value, *request.durable->owner, *request.who) != nullptr)
        return Finding::owner_holds;
    const Mode mode = name == request.asked.lock ? request.asked.mode : Mode::shared;
    Finding worst = Finding::clear;
    for (const DurableHold& hold : value.holds) {
        if (is_replaced_by(request, hold)) continue;
        if (conflict(hold.mode, mode)) return Finding::held;
        const std::optional<std::uint8_t> slot = hold.client->remarks.slot;
        if (!slot) continue;
        if (slot_of(name, *slot) == request.asked.lock)
            return Finding::held;  // its client asks for the slot itself
        if (request.takes_slot_of(name) && slot == request.slot) worst = Finding::slot_taken;
    }
    return worst;
}

const DurableHold* added_by(const ClientRequest& request, const RegisterValue& value) {
    const auto found = std::ranges::find_if(value.holds, [&](const DurableHold& it) {
        return request.added.contains({it.token, it.renewal});
    });
    return found == value.holds.end() ? nullptr : &*found;
}

}  // namespace

Clearance::Clearance(const Io& io, const NodeConfig& config, const Group& group, Journal& journal,
                     Tokens& tokens, Registers& registers, const Marks& marks, RequestTable& table,
                     Listener listener)
    : io_{io},
      timing_{config.settings.lease},
      ephemeral_{config.settings.ephemeral.has_value()},
      group_{group},
      journal_{journal},
      tokens_{tokens},
      registers_{registers},
      marks_{marks},
      table_{table},
      listener_{std::move(listener)} {}

// Rule 34.
bool Clearance::is_needed(const ClientRequest& request) const {
    if (request.cleared || request.ticket || ephemeral_) return false;
    const auto has_met_mark = [&](RequestNumber number) {
        const ClientRequest& it = table_.all().at(number);
        return it.must_read || marks_.has(it.asked.lock);
    };
    return request.asked.durable || request.must_read || marks_.has(request.asked.lock) ||
           std::ranges::any_of(request.parts, has_met_mark);
}

void Clearance::begin(ClientRequest& request) {
    if (checks_.try_emplace(request.number).second) look(request);
}

void Clearance::look(ClientRequest& request) {
    stop_waiting(request);
    Check& check = checks_.at(request.number);
    const std::string name = request.registers().at(check.name);
    const std::string key = register_of_lock(name);
    // A read is enough while a hold seems to be in the way, and it costs no write.
    const bool adding =
        request.asked.durable && examine(request, name, registers_.replica.peek(key)) == Finding::clear;
    Rounds::Change add;
    if (adding)
        add = [this, &request, name](RegisterValue& value, Ballot round) {
            add_hold(request, name, value, round);
        };
    check.operation = registers_.rounds.change(key, std::move(add),
                                               [this, &request, name, adding](const RegisterValue& value) {
                                                   on_value(request, name, value, adding);
                                               });
}

void Clearance::add_hold(ClientRequest& request, const std::string& name, RegisterValue& value,
                         Ballot round) {
    // Rule 35. The operation is cancelled when the request loses its permission, or its node the lease.
    RAA_INVARIANT(request.phase == ClientRequest::Phase::permitted,
                  "a hold of {} would be added without permission", quote(name));
    if (added_by(request, value) != nullptr) return;  // by a round that seemed to fail
    Check& check = checks_.at(request.number);
    const Replica& replica = registers_.replica;
    check.refusal = examine(request, name, value);
    if (check.refusal != Finding::clear) return;
    if (value.holds.size() >= limits::durable_holds_per_lock ||
        replica.count_empty() >= limits::empty_registers ||
        (value.holds.empty() && replica.count_in_use(RegisterKind::lock) >= limits::durable_locks)) {
        check.refusal = Finding::full;
        return;
    }
    for (const DurableHold& hold : value.holds) tokens_.observe(hold.token);
    if (!tokens_.available()) {
        check.refusal = Finding::no_token;
        return;
    }
    // Under a second name the hold keeps the token that it got under the first.
    if (check.name == 0) request.token = tokens_.take();
    Requester who = *request.who;
    if (request.takes_slot_of(name)) {
        who.remarks.limit = request.limit;
        who.remarks.slot = request.slot;
    }
    std::erase_if(value.holds, [&](const DurableHold& hold) { return is_replaced_by(request, hold); });
    value.holds.push_back({.mode = name == request.asked.lock ? request.asked.mode : Mode::shared,
                           .token = request.token,
                           .owner = request.durable ? *request.durable->owner : "",
                           .client = std::make_shared<const Requester>(std::move(who)),
                           .grantor = group_.self(),
                           .granted = journal_.time(),
                           .ttl = request.durable ? request.durable->ttl : request.at_least,
                           .renewal = round,
                           .caller = request.at_least_caller});
    request.added.emplace(request.token, round);
    check.refusal = Finding::held;  // if it is gone again before the round ends
}

void Clearance::on_value(ClientRequest& request, const std::string& name, const RegisterValue& value,
                         bool was_adding) {
    Check& check = checks_.at(request.number);
    Finding finding = was_adding ? check.refusal : examine(request, name, value);
    if (const DurableHold* own = added_by(request, value)) {
        if (check.name == 0) request.token = own->token;
        finding = Finding::clear;
    } else if (finding == Finding::clear && request.asked.durable) {
        return look(request);
    }
    if (finding == Finding::clear && ++check.name < request.registers().size()) return look(request);

    if (finding == Finding::clear) {
        checks_.erase(request.number);
        request.cleared = true;
    } else {
        cancel(request);
    }
    if (finding == Finding::held || finding == Finding::no_token) {
        checks_.try_emplace(request.number);
        waiting_.emplace(name, request.number);
        // This member may miss the round that ends the hold, or have had it while this one was under way.
        const bool still_held =
            examine(request, name, registers_.replica.peek(register_of_lock(name))) == Finding::held;
        look_again_.set(request.number,
                        io_.now.steady + (still_held ? timing_.renewal_interval() : timing_.ack_delay()));
    }
    listener_(request, finding);
}

void Clearance::cancel(ClientRequest& request) {
    if (const auto check = checks_.extract(request.number))
        registers_.rounds.cancel(check.mapped().operation);
    stop_waiting(request);
    if (!request.added.empty())
        take_out({{}, request.registers(), std::exchange(request.added, {})}, request.who);
    request.cleared = false;
    request.token = {};
}

// Rule 37: if a durable hold has been renewed, then its owner has found it, and relies on it.
void Clearance::take_out(const StoredGrant& stored, const RequesterPtr& who) {
    const auto its_own = [stored, who](const DurableHold& hold) {
        return stored.added.contains({hold.token, hold.renewal}) ||
               (hold.is_at_least() && hold.token == stored.token && is_same_user(*hold.client, *who));
    };
    for (const std::string& name : stored.locks)
        remove_holds(registers_, journal_, name, event::Reason::client_gone, its_own);
}

void Clearance::stop_waiting(const ClientRequest& request) {
    look_again_.cancel(request.number);
    for (const std::string& name : request.registers()) waiting_.erase({name, request.number});
}

void Clearance::register_changed(const std::string& lock) {
    const RegisterValue& value = registers_.replica.peek(register_of_lock(lock));
    for (auto next = waiting_.lower_bound({lock, {}}); next != waiting_.end() && next->first == lock;
         ++next) {
        if (examine(table_.at(next->second), lock, value) != Finding::held)
            look_again_.set(next->second, io_.now.steady);
    }
    // An owner's second call must not wait behind those who wait for the hold of its first.
    std::set<RequestNumber> repeated;
    for (const DurableHold& hold : value.holds) {
        for (const RequestNumber number : table_.of_owner(lock, hold.owner)) {
            const ClientRequest& request = table_.at(number);
            if (request.added.empty() && is_same_user(*hold.client, *request.who)) repeated.insert(number);
        }
    }
    for (const RequestNumber number : repeated) listener_(table_.at(number), Finding::owner_holds);
}

void Clearance::step() {
    while (const std::optional<RequestNumber> number = look_again_.pop(io_.now.steady))
        look(table_.at(*number));
}

}  // namespace raa
