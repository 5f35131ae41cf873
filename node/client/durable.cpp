// The durable holds of raa::Client.
#include "node/client/client_parts.hpp"

namespace raa {
namespace {

std::optional<Client::Durable> durable_in(const Notice& answer) {
    const auto* hold = std::get_if<call::Stored>(&answer.what);
    if (hold == nullptr) return std::nullopt;
    return Client::Durable{raw(hold->token), hold->slot.value_or(0), hold->span};
}

}  // namespace

call::Durable durable_acquire(const std::string& name, std::optional<Timeout> ttl,
                              const Client::Terms& terms) {
    if (terms.shared && terms.limit != 0)
        throw std::invalid_argument{"a lock is either shared or has a limit; leave one of them out"};
    call::Durable asked{.lock = checked_name(name, "a lock name"),
                        .owner = terms.owner.empty() ? new_owner() : checked_name(terms.owner, "an owner"),
                        .mode = terms.shared ? Mode::shared : Mode::exclusive,
                        .remarks = {.label = checked_label(terms.label)}};
    if (terms.timeout) asked.wait = terms.timeout->get();
    if (ttl) asked.ttl = ttl->get();
    if (terms.limit != 0) asked.remarks.limit = checked_limit(terms.limit);
    return asked;
}

call::Durable durable_change(call::DurableOperation operation, const std::string& name,
                             const Client::TokenOrOwner& hold) {
    call::Durable asked{
        .operation = operation, .lock = checked_name(name, "a lock name"), .wait = call::Durable::usual_wait};
    if (const auto* owner = std::get_if<std::string>(&hold)) {
        asked.owner = checked_name(*owner, "an owner");
        return asked;
    }
    asked.token = Token{std::get<std::int64_t>(hold)};
    if (asked.token <= Token{} || asked.token > Token{limits::token})
        throw std::invalid_argument{"that is no token; give the one that came with the hold"};
    return asked;
}

std::optional<Client::Durable> Client::acquire(const std::string& name, std::optional<Timeout> ttl,
                                               const Terms& terms) const {
    SharedChannel::Guard guard = parts_->begin();
    return durable_in(parts_->call(guard, durable_acquire(name, ttl, terms)));
}

std::optional<Client::Durable> Client::renew(const std::string& name, const TokenOrOwner& hold) const {
    SharedChannel::Guard guard = parts_->begin();
    const Notice answer = translated([&] {
        return parts_->channel.call(guard, durable_change(call::DurableOperation::renew, name, hold));
    });
    const auto* failed = std::get_if<call::Failed>(&answer.what);
    if (failed != nullptr && failed->error != call::Error::broken) throw_exception(*failed);
    return durable_in(answer);
}

bool Client::release(const std::string& name, const TokenOrOwner& hold) const {
    SharedChannel::Guard guard = parts_->begin();
    const Notice answer = parts_->call(guard, durable_change(call::DurableOperation::release, name, hold));
    return std::get<call::Value>(answer.what).value != 0;
}

}  // namespace raa
