// <raa/client.h>: checks arguments, and turns exceptions into results.
#include <raa/client.h>

#include <fmt/format.h>
#include <sys/eventfd.h>

#include <utility>

#include "common/text/text.hpp"
#include "common/version.hpp"
#include "node/client/client_parts.hpp"
#include "node/client/hold.hpp"
#include "node/client/last_error.hpp"

struct raa_client {
    std::shared_ptr<raa::SharedChannel> channel;
};

struct raa_hold {
    raa_hold(const raa_client& client, raa::call::Acquire request)
        : hold{client.channel, std::move(request), [this](const raa::Hold& /*changed*/) { update_bell(); }} {}

    void update_bell() const {
        if (!bell) return;
        eventfd_t rings = 0;
        hold.has_news() ? eventfd_write((*bell)->get(), 1) : eventfd_read((*bell)->get(), &rings);
    }

    // The channel's guard protects both.
    raa::Hold hold;
    std::optional<raa::SharedChannel::Bell> bell;  // the descriptor of raa_fd, once it has been asked for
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

// Returns `result`, and keeps `text` for raa_last_error.
raa_result fail(raa_result result, std::string_view text) noexcept {
    note_error(text);
    return result;
}

raa_result fail(const call::Failed& failed) noexcept {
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

raa_result refuse_in_child() {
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

raa_result check(Hold& hold) {
    const std::string& lock = hold.request().lock;
    switch (hold.check()) {
    case Hold::State::waiting:
        return RAA_PENDING;
    case Hold::State::held:
        return RAA_OK;
    case Hold::State::failed:
        return fail(hold.failure());
    case Hold::State::lost:
        return fail(RAA_LOST, fmt::format("lost the lock {} (token {}): {}", quote(lock), raw(hold.token()),
                                          hold.why_lost()));
    default:
        return fail(RAA_CANCELLED, fmt::format("the lock {} has been given up", quote(lock)));
    }
}

raa_result cancel(Hold& hold) {
    const bool granted = hold.state() == Hold::State::held || hold.state() == Hold::State::lost;
    const raa_result result = granted ? reported([&] { return check(hold); }) : RAA_OK;
    hold.release();
    return result;
}

enum class Waiting : std::uint8_t { in_this_call, in_the_background };

raa_result acquire(Waiting waiting, raa_client* client, const char* name, std::int64_t timeout_ms,
                   const raa_options* options, raa_hold** handle) {
    return reported([&] {
        *given(handle, "hold") = nullptr;
        SharedChannel& channel = *given(client, "client")->channel;
        auto made = std::make_unique<raa_hold>(
            *client, request_for(name, timeout_ms, options ? *options : raa_options{}));
        return guarded(channel, [&](SharedChannel::Guard& guard) {
            waiting == Waiting::in_this_call ? made->hold.wait(guard) : made->hold.start();
            if (made->hold.state() == Hold::State::failed) return fail(made->hold.failure());
            *handle = made.release();
            return RAA_OK;
        });
    });
}

raa_result use_hold(raa_hold* handle, raa_result (*action)(Hold&)) {
    return reported([&] {
        Hold& hold = given(handle, "hold")->hold;
        return guarded(hold.channel(), [&](SharedChannel::Guard& /*guard*/) { return action(hold); });
    });
}

// Returns nothing if `cancel` was set first.
std::optional<Notice> call_unless(const volatile int* cancel, SharedChannel& channel,
                                  SharedChannel::Guard& guard, const call::Durable& asked) {
    if (cancel == nullptr) return channel.call(guard, asked);
    std::optional<Notice> answer;
    std::condition_variable answered;
    const CallId id = channel.start(asked, [&](const Notice& notice) {
        answer = notice;
        answered.notify_one();
    });
    while (!answer && __atomic_load_n(cancel, __ATOMIC_RELAXED) == 0)
        answered.wait_for(guard, std::chrono::milliseconds{20});
    if (!answer) channel.release(id, true);
    return answer;
}

raa_result ask_durable(raa_client* client, const call::Durable& asked, const volatile int* cancel,
                       raa_durable* hold) {
    SharedChannel& channel = *given(client, "client")->channel;
    return guarded(channel, [&](SharedChannel::Guard& guard) {
        const std::optional<Notice> answer = call_unless(cancel, channel, guard, asked);
        if (!answer)
            return fail(RAA_CANCELLED, fmt::format("the wait for {} was cancelled", quote(asked.lock)));
        if (const auto* failed = std::get_if<call::Failed>(&answer->what)) return fail(*failed);
        const auto* stored = std::get_if<call::Stored>(&answer->what);
        if (stored == nullptr && std::get<call::Value>(answer->what).value == 0)
            return fail(RAA_LOST, fmt::format("{} has no such durable hold; it has expired or been released",
                                              quote(asked.lock)));
        if (stored != nullptr && hold != nullptr) {
            *hold = {raw(stored->token),
                     stored->span ? *stored->span / std::chrono::milliseconds{1} : RAA_FOREVER,
                     stored->slot.value_or(0)};
        }
        return RAA_OK;
    });
}

raa_result change_durable(call::DurableOperation operation, raa_client* client, const char* name,
                          std::int64_t token, const char* owner, raa_durable* hold) {
    return reported([&] {
        if ((token != 0) == (owner != nullptr))
            throw std::invalid_argument{"name the hold by either its token or its owner"};
        const Client::TokenOrOwner which = owner != nullptr ? Client::TokenOrOwner{owner} : token;
        return ask_durable(client, durable_change(operation, lock_named(name), which), nullptr, hold);
    });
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
        return RAA_OK;
    });
}

void raa_close(raa_client* client) {
    delete client;
}

raa_result raa_lock(raa_client* client, const char* name, int64_t timeout_ms, const raa_options* options,
                    raa_hold** hold) {
    return raa::acquire(raa::Waiting::in_this_call, client, name, timeout_ms, options, hold);
}

raa_result raa_request(raa_client* client, const char* name, int64_t timeout_ms, const raa_options* options,
                       raa_hold** hold) {
    return raa::acquire(raa::Waiting::in_the_background, client, name, timeout_ms, options, hold);
}

raa_result raa_check(raa_hold* hold) {
    return raa::use_hold(hold, raa::check);
}

raa_result raa_fd(raa_hold* hold, int* fd) {
    return raa::reported([&] {
        *raa::given(fd, "fd") = -1;
        raa::SharedChannel& channel = raa::given(hold, "hold")->hold.channel();
        return raa::guarded(channel, [&](raa::SharedChannel::Guard& /*guard*/) {
            if (!hold->bell) {
                hold->bell = channel.open_bell();
                hold->update_bell();
            }
            *fd = (*hold->bell)->get();
            return RAA_OK;
        });
    });
}

void raa_close_fd(raa_hold* hold) {
    if (hold == nullptr) return;
    const raa::SharedChannel::Guard guard = hold->hold.channel().guard();
    if (hold->bell) hold->hold.channel().close_bell(*std::exchange(hold->bell, std::nullopt));
}

int64_t raa_token(const raa_hold* hold) {
    if (hold == nullptr) return 0;
    const raa::SharedChannel::Guard guard = hold->hold.channel().guard();
    return raa::raw(hold->hold.token());
}

int raa_slot(const raa_hold* hold) {
    if (hold == nullptr) return 0;
    const raa::SharedChannel::Guard guard = hold->hold.channel().guard();
    return hold->hold.slot();
}

raa_result raa_cancel(raa_hold* hold) {
    return raa::use_hold(hold, raa::cancel);
}

raa_result raa_unlock(raa_hold* hold) {
    if (hold == nullptr) return RAA_OK;
    const raa_result result = raa_cancel(hold);
    if (result != RAA_FORKED) raa_close_fd(hold);
    delete hold;
    return result;
}

raa_result raa_is_locked(raa_client* client, const char* name, int* locked) {
    using namespace raa;
    return reported([&] {
        *given(locked, "locked") = 0;
        SharedChannel& channel = *given(client, "client")->channel;
        const call::Inspect question{.lock = lock_named(name)};
        return guarded(channel, [&](SharedChannel::Guard& guard) {
            const auto status = expect<call::Status>(channel.call(guard, question));
            *locked =
                std::ranges::any_of(status.claims, [](const auto& claim) { return claim.token.has_value(); });
            if (*locked == 0 && status.readiness != Readiness::ready)
                return fail(RAA_UNAVAILABLE, status.summary);
            return RAA_OK;
        });
    });
}

raa_result raa_same_group(raa_client* client, raa_hold* hold, int* same) {
    return raa::reported([&] {
        *raa::given(same, "same") = 0;
        raa::SharedChannel& channel = *raa::given(client, "client")->channel;
        if (channel.inherited()) return raa::refuse_in_child();
        *same = raa::given(hold, "hold")->hold.is_held_in_group_of(channel) ? 1 : 0;
        return RAA_OK;
    });
}

raa_result raa_acquire(raa_client* client, const char* name, const char* owner, int64_t ttl_ms,
                       int64_t timeout_ms, const raa_options* options, const volatile int* cancel,
                       raa_durable* hold) {
    using namespace raa;
    return reported([&] {
        *given(hold, "hold") = {};
        const call::Acquire plain =
            request_for(name, timeout_ms, options != nullptr ? *options : raa_options{});
        const auto ttl =
            ttl_ms == RAA_FOREVER ? std::nullopt : std::optional<Timeout>{std::chrono::milliseconds{ttl_ms}};
        call::Durable asked = durable_acquire(
            plain.lock, ttl, {.owner = owner != nullptr ? checked_name(owner, "an owner") : ""});
        asked.wait = plain.wait;
        asked.mode = plain.mode;
        asked.remarks = plain.remarks;
        return ask_durable(client, asked, cancel, hold);
    });
}

raa_result raa_renew(raa_client* client, const char* name, int64_t token, const char* owner,
                     raa_durable* hold) {
    return raa::change_durable(raa::call::DurableOperation::renew, client, name, token, owner, hold);
}

raa_result raa_release(raa_client* client, const char* name, int64_t token, const char* owner) {
    return raa::change_durable(raa::call::DurableOperation::release, client, name, token, owner, nullptr);
}
