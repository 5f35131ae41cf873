// <raa/client.h>: checks arguments, and turns exceptions into results.
#include <raa/client.h>

#include "common/version.hpp"
#include "node/client/acquisition.hpp"
#include "node/client/client_parts.hpp"
#include "node/client/last_error.hpp"
#include "node/client/remarks.hpp"

struct raa_client {
    std::shared_ptr<raa::SharedChannel> channel;
};

struct raa_hold : raa::Acquisition {
    using Acquisition::Acquisition;
};

namespace raa {
inline namespace v1 {

struct CInterface {
    static std::shared_ptr<SharedChannel> open(const char* node, const char* key_file) {
        const auto text = [](const char* given) {
            return given != nullptr ? std::optional<std::string>{given} : std::nullopt;
        };
        const std::shared_ptr<Client::Parts> parts = Client::Parts::make(text(node), text(key_file));
        return {parts, &parts->channel};
    }
};

}  // namespace v1

namespace {

template <class Action>
raa_result reported(const Action& action) noexcept {
    Outcome outcome;
    try {
        outcome = action();
    } catch (const std::exception&) {
        outcome = outcome_of_exception();
    }
    if (outcome.result != RAA_OK && outcome.result != RAA_PENDING) note_error(outcome.text);
    return outcome.result;
}

template <class Value>
Value* given(Value* pointer, std::string_view parameter) {
    if (pointer == nullptr) throw std::invalid_argument{"`" + std::string{parameter} + "` is a null pointer"};
    return pointer;
}

std::string lock_named(const char* name) {
    return checked_name(given(name, "name"), "a lock name");
}

call::Acquire request_for(const char* name, std::int64_t timeout_ms, const raa_options& options) {
    if ((options.flags & ~RAA_SHARED) != 0)
        throw std::invalid_argument{"the options have an unknown flag; zero them first, or upgrade raa"};
    const bool shared = options.flags == RAA_SHARED;
    if (shared && options.limit != 0)
        throw std::invalid_argument{"a lock is either shared or has a limit; leave one of them out"};

    call::Acquire request{.lock = lock_named(name)};
    request.mode = shared || options.limit != 0 ? Mode::shared : Mode::exclusive;
    if (timeout_ms >= 0) request.wait = Timeout{std::chrono::milliseconds{timeout_ms}}.get();
    if (options.limit != 0) request.remarks.limit = checked_limit(options.limit);
    if (options.label != nullptr) request.remarks.label = checked_label(options.label);
    return request;
}

raa_result acquire(Outcome (Acquisition::*begin)(), raa_client* client, const char* name,
                   std::int64_t timeout_ms, const raa_options* options, raa_hold** hold) {
    return reported([&] {
        *given(hold, "hold") = nullptr;
        auto made =
            std::make_unique<raa_hold>(given(client, "client")->channel,
                                       request_for(name, timeout_ms, options ? *options : raa_options{}));
        Outcome outcome = (*made.*begin)();
        if (outcome.result == RAA_OK) *hold = made.release();
        return outcome;
    });
}

Outcome inspect(SharedChannel& channel, const std::string& lock, int& locked) {
    if (channel.inherited()) return outcome_in_child();
    SharedChannel::Guard guard = channel.guard();
    const Notice answer = channel.call(guard, call::Inspect{.lock = lock});
    if (const auto* failed = std::get_if<call::Failed>(&answer.what)) return outcome_of(*failed);
    const auto& status = std::get<call::Status>(answer.what);
    locked = std::ranges::any_of(status.claims, [](const Claim& claim) { return claim.token.has_value(); });
    if (locked == 0 && status.readiness != Readiness::ready) return {RAA_UNAVAILABLE, status.summary};
    return {};
}

}  // namespace
}  // namespace raa

const char* raa_version() {
    static const auto* const version = new std::string{raa::release_version()};
    return version->c_str();
}

const char* raa_last_error() {
    return raa::last_error();
}

raa_result raa_open(const char* node, const char* key_file, raa_client** client) {
    return raa::reported([&] {
        *raa::given(client, "client") = nullptr;
        *client = new raa_client{raa::CInterface::open(node, key_file)};
        return raa::Outcome{};
    });
}

void raa_close(raa_client* client) {
    delete client;
}

raa_result raa_lock(raa_client* client, const char* name, int64_t timeout_ms, const raa_options* options,
                    raa_hold** hold) {
    return raa::acquire(&raa::Acquisition::wait, client, name, timeout_ms, options, hold);
}

raa_result raa_request(raa_client* client, const char* name, int64_t timeout_ms, const raa_options* options,
                       raa_hold** hold) {
    return raa::acquire(&raa::Acquisition::start, client, name, timeout_ms, options, hold);
}

raa_result raa_check(raa_hold* hold) {
    return raa::reported([&] { return raa::given(hold, "hold")->check(); });
}

raa_result raa_fd(raa_hold* hold, int* fd) {
    return raa::reported([&] {
        *raa::given(fd, "fd") = -1;
        return raa::given(hold, "hold")->descriptor(*fd);
    });
}

void raa_close_fd(raa_hold* hold) {
    if (hold != nullptr) hold->close_descriptor();
}

int64_t raa_token(const raa_hold* hold) {
    return hold != nullptr ? raa::raw(hold->token()) : 0;
}

int raa_slot(const raa_hold* hold) {
    return hold != nullptr ? hold->slot() : 0;
}

raa_result raa_cancel(raa_hold* hold) {
    return raa::reported([&] { return raa::given(hold, "hold")->cancel(); });
}

raa_result raa_unlock(raa_hold* hold) {
    const std::unique_ptr<raa_hold> freed{hold};
    return hold != nullptr ? raa_cancel(hold) : RAA_OK;
}

raa_result raa_is_locked(raa_client* client, const char* name, int* locked) {
    return raa::reported([&] {
        *raa::given(locked, "locked") = 0;
        return raa::inspect(*raa::given(client, "client")->channel, raa::lock_named(name), *locked);
    });
}

raa_result raa_same_group(raa_client* client, raa_hold* hold, int* same) {
    return raa::reported([&] {
        *raa::given(same, "same") = 0;
        raa::SharedChannel& channel = *raa::given(client, "client")->channel;
        if (channel.inherited()) return raa::outcome_in_child();
        *same = raa::given(hold, "hold")->is_held_in_group_of(channel) ? 1 : 0;
        return raa::Outcome{};
    });
}
