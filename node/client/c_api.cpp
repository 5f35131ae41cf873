// <raa/client.h>: clients and holds.
#include "node/client/c_api.hpp"

#include <fmt/format.h>
#include <sys/eventfd.h>

#include <utility>

#include "common/text/text.hpp"
#include "common/version.hpp"
#include "node/client/hold.hpp"
#include "node/client/once.hpp"

struct raa_hold {
    raa_hold(const raa_client& client, raa::call::Acquire request)
        : hold{client.channel, std::move(request), [this](const raa::Hold& /*changed*/) { update_bell(); }} {}

    void update_bell() const {
        if (!bell) return;
        eventfd_t rings = 0;
        hold.has_news() ? eventfd_write((*bell)->get(), 1) : eventfd_read((*bell)->get(), &rings);
    }

    // The channel's guard protects these.
    raa::Hold hold;
    std::optional<raa::SharedChannel::Bell> bell;  // the descriptor of raa_fd, once it has been asked for
    std::optional<raa::JobAttempt> attempt;        // from raa_once_begin to raa_once_end
};

namespace raa {
inline namespace v1 {

struct CInterface {
    static std::shared_ptr<SharedChannel> open(const char* node, const char* key_file,
                                               std::optional<Timeout> lease) {
        const auto text = [](const char* given) {
            return given != nullptr ? std::optional<std::string>{given} : std::nullopt;
        };
        const std::shared_ptr<Client::Parts> parts = Client::Parts::make(text(node), text(key_file), lease);
        return {parts, &parts->channel};
    }
};

}  // namespace v1

namespace {

std::optional<Timeout> unless_forever(std::int64_t span_ms) {
    return span_ms == RAA_FOREVER ? std::nullopt : std::optional<Timeout>{std::chrono::milliseconds{span_ms}};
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
    return raa_open_with_lease(node, key_file, RAA_FOREVER, client);
}

raa_result raa_open_with_lease(const char* node, const char* key_file, int64_t lease_ms,
                               raa_client** client) {
    return raa::reported([&] {
        *raa::given(client, "client") = nullptr;
        *client = new raa_client{raa::CInterface::open(node, key_file, raa::unless_forever(lease_ms))};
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
                hold->bell = channel.open_bell(raa::Descriptor{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)});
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
        call::Durable asked =
            durable_acquire(plain.lock, unless_forever(ttl_ms),
                            {.owner = owner != nullptr ? checked_name(owner, "an owner") : ""});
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

raa_result raa_once_begin(raa_hold* hold, const char* key, int* done) {
    using namespace raa;
    return reported([&] {
        *given(done, "done") = 0;
        Hold& lock = given(hold, "hold")->hold;
        return guarded(lock.channel(), [&](SharedChannel::Guard& guard) {
            if (lock.request().mode != Mode::exclusive || lock.check() == Hold::State::waiting)
                return fail(RAA_INVALID, "a job needs an exclusive hold that has been granted; use raa_lock");
            if (const raa_result result = check(lock); result != RAA_OK) return result;
            hold->attempt.reset();
            JobAttempt attempt{lock.channel(),
                               {lock.request().lock, checked_name(given(key, "key"), "a key"), lock.token()}};
            *done = attempt.look_up(guard) ? 1 : 0;
            if (*done != 0) return RAA_OK;
            hold->attempt = std::move(attempt);
            return check(lock);
        });
    });
}

raa_result raa_once_end(raa_hold* hold, int exit_code) {
    using namespace raa;
    return reported([&] {
        Hold& lock = given(hold, "hold")->hold;
        if (!std::in_range<std::uint8_t>(exit_code))
            return fail(RAA_INVALID, "an exit code is from 0 to 255");
        return guarded(lock.channel(), [&](SharedChannel::Guard& guard) {
            std::optional<JobAttempt> attempt = std::exchange(hold->attempt, std::nullopt);
            if (!attempt) return fail(RAA_INVALID, "no job runs under this hold; call raa_once_begin first");
            const bool held = lock.check() == Hold::State::held;
            const auto unrecorded = attempt->end(guard, static_cast<std::uint8_t>(exit_code), held);
            return unrecorded ? fail(*unrecorded) : RAA_OK;
        });
    });
}
