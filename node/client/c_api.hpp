// What the functions of <raa/client.h> share: they check arguments, and turn exceptions into results.
#pragma once

#include <raa/client.h>

#include "node/client/client_parts.hpp"
#include "node/client/last_error.hpp"

struct raa_client {
    std::shared_ptr<raa::SharedChannel> channel;
};

namespace raa {

// Returns `result`, and keeps `text` for raa_last_error.
inline raa_result fail(raa_result result, std::string_view text) noexcept {
    note_error(text);
    return result;
}

inline raa_result fail(const call::Failed& failed) noexcept {
    return fail(forms_of(failed.error).result, failed.text);
}

// Runs `action`, and turns an exception into a result.
raa_result reported(const auto& action) noexcept try {
    try {
        return action();
    } catch (const Failure& failure) {
        return fail(failed_of(failure));
    }
} catch (const std::invalid_argument& error) {
    return fail(RAA_INVALID, error.what());
} catch (const std::bad_alloc&) {
    return fail(RAA_SYSTEM, "out of memory");
} catch (const std::exception& error) {
    return fail(RAA_SYSTEM, error.what());
}

inline raa_result refuse_in_child() {
    return fail(RAA_FORKED, "a client and its holds do not survive fork(); open a new one in the child");
}

// Runs `action` under the channel's guard, unless the channel is the parent's.
raa_result guarded(SharedChannel& channel, const auto& action) {
    if (channel.inherited()) return refuse_in_child();
    SharedChannel::Guard guard = channel.guard();
    return action(guard);
}

template <class Value>
Value* given(Value* pointer, std::string_view parameter) {
    if (pointer == nullptr) throw std::invalid_argument{"`" + std::string{parameter} + "` is a null pointer"};
    return pointer;
}

inline std::string lock_named(const char* name) {
    return checked_name(given(name, "name"), "a lock name");
}

}  // namespace raa
