// What the classes of <raa/client.hpp> and the C interface share.
#pragma once

#include <raa/client.hpp>

#include "common/net/worker.hpp"
#include "node/client/errors.hpp"
#include "node/client/shared_channel.hpp"

namespace raa {

struct __attribute__((visibility("hidden"))) Client::Parts {
    Parts(Destination node, std::optional<Duration> lease);
    // Throws Failure. The other functions throw the exceptions of <raa/client.hpp>.
    static std::shared_ptr<Parts> make(std::optional<std::string> node,
                                       const std::optional<std::string>& key_file = {},
                                       std::optional<Timeout> lease = {});

    // Takes the channel's guard, to begin a call. Throws Unavailable in a child of fork().
    SharedChannel::Guard begin();
    // Waits for the answer. Throws for every Failed but `busy`.
    Notice call(SharedChannel::Guard& guard, Session::Question question);
    std::optional<std::int64_t> count(call::Count question, std::optional<Timeout> timeout);

    SharedChannel channel;

    // The channel's guard protects these.
    std::optional<Worker> callbacks;  // runs the program's callbacks, so that a slow one delays no renewal
    std::vector<AdvanceId> idle_callers;
};

// Throws the exception of <raa/client.hpp> that stands for this error.
[[noreturn]] void throw_exception(const call::Failed& failed);

// Runs `action`, and turns a Failure into such an exception.
auto translated(const auto& action) try { return action(); } catch (const Failure& failure) {
    throw_exception(failed_of(failure));
}

// The calls about durable holds, with their arguments checked.
call::Durable durable_acquire(const std::string& name, std::optional<Timeout> ttl,
                              const Client::Terms& terms);
call::Durable durable_change(call::DurableOperation operation, const std::string& name,
                             const Client::TokenOrOwner& hold);

// These check a program's arguments, and throw std::invalid_argument.
std::string checked_name(std::string name, std::string_view what);  // `what` reads like "a lock name"
std::uint8_t checked_limit(int limit);
std::optional<std::string> checked_label(std::string label);  // An empty label is no label.

}  // namespace raa
