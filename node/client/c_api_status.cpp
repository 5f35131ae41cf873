// <raa/client.h>: who holds a lock, asked once or watched.
#include "common/clock/host.hpp"
#include "common/text/text.hpp"
#include "node/client/c_api.hpp"
#include "node/client/watch.hpp"

struct raa_watch {
    std::shared_ptr<raa::SharedChannel> channel;
    raa::Watch watch;
};

namespace raa {
namespace {

// A raa_status, together with all that it points to.
class OwnedStatus : public raa_status {
public:
    explicit OwnedStatus(LockStatus status)
        : raa_status{.omitted = static_cast<std::int64_t>(status.omitted),
                     .complete = status.complete ? 1 : 0,
                     .skipped = status.skipped ? 1 : 0},
          source_{std::move(status.claims)} {
        // Backwards, because each claim is put at the front of its list.
        for (auto claim = source_.rbegin(); claim != source_.rend(); ++claim) {
            const Requester& who = *claim->client;
            const raa_claim*& first = claim->token ? holders : waiters;
            first = &claims_.emplace_back(
                raa_claim{.next = first,
                          .token = raw(claim->token.value_or(Token{})),
                          .age_ms = claim->age / std::chrono::milliseconds{1},
                          .label = who.remarks.label ? who.remarks.label->c_str() : nullptr,
                          .owner = claim->durable ? claim->durable->owner.c_str() : nullptr,
                          .host = who.host.c_str(),
                          .user = who.user.c_str(),
                          .pid = static_cast<int>(who.pid),
                          .shared = claim->mode == Mode::shared ? 1 : 0,
                          .slot = who.remarks.slot.value_or(0)});
        }
    }

private:
    std::vector<Claim> source_;
    std::deque<raa_claim> claims_;
};

}  // namespace
}  // namespace raa

raa_result raa_inspect(raa_client* client, const char* name, const raa_status** status) {
    using namespace raa;
    return reported([&] {
        *given(status, "status") = nullptr;
        SharedChannel& channel = *given(client, "client")->channel;
        return guarded(channel, [&](SharedChannel::Guard& guard) {
            const auto answer =
                expect<call::Status>(channel.call(guard, call::Inspect{.lock = lock_named(name)}));
            auto found = std::make_unique<OwnedStatus>(LockStatus::of(answer));
            if (found->holders == nullptr && found->complete == 0) {
                const bool ready = answer.readiness == Readiness::ready;
                return fail(RAA_UNAVAILABLE, "cannot tell whether anybody holds " + quote(name) + ": " +
                                                 (ready ? "a member does not answer" : answer.summary) +
                                                 "; ask again, or see `raa status`");
            }
            *status = found.release();
            return RAA_OK;
        });
    });
}

void raa_free_status(const raa_status* status) {
    delete static_cast<const raa::OwnedStatus*>(status);
}

raa_result raa_is_locked(raa_client* client, const char* name, int* locked) {
    return raa::reported([&] {
        *raa::given(locked, "locked") = 0;
        const raa_status* status = nullptr;
        const raa_result result = raa_inspect(client, name, &status);
        if (result == RAA_OK && status->holders != nullptr) *locked = 1;
        raa_free_status(status);
        return result;
    });
}

raa_result raa_watch_open(raa_client* client, const char* name, raa_watch** watch) {
    using namespace raa;
    return reported([&] {
        *given(watch, "watch") = nullptr;
        return guarded(*given(client, "client")->channel, [&](SharedChannel::Guard& /*guard*/) {
            *watch = new raa_watch{client->channel, {*client->channel, lock_named(name)}};
            return RAA_OK;
        });
    });
}

raa_result raa_watch_next(raa_watch* watch, int64_t timeout_ms, const raa_status** status) {
    using namespace raa;
    return reported([&] {
        *given(status, "status") = nullptr;
        const Instant until =
            timeout_ms < 0 ? never : host_instant() + Timeout{std::chrono::milliseconds{timeout_ms}}.get();
        return guarded(*given(watch, "watch")->channel, [&](SharedChannel::Guard& guard) {
            while (!watch->watch.cancelled()) {
                if (std::optional<LockStatus> next = watch->watch.take()) {
                    *status = new OwnedStatus{std::move(*next)};
                    return RAA_OK;
                }
                if (const auto& failure = watch->watch.failure()) return fail(*failure);
                if (host_instant() >= until) return RAA_PENDING;
                pollfd bell{watch->watch.bell()->get(), POLLIN};
                guard.unlock();
                poll_until({&bell, 1}, until);
                guard.lock();
            }
            return fail(RAA_CANCELLED, "the watch has been ended");
        });
    });
}

raa_result raa_watch_fd(raa_watch* watch, int* fd) {
    return raa::reported([&] {
        *raa::given(fd, "fd") = raa::given(watch, "watch")->watch.bell()->get();
        return watch->channel->inherited() ? raa::refuse_in_child() : RAA_OK;
    });
}

void raa_watch_cancel(raa_watch* watch) {
    if (watch == nullptr || watch->channel->inherited()) return;
    const raa::SharedChannel::Guard guard = watch->channel->guard();
    watch->watch.cancel();
}

void raa_watch_close(raa_watch* watch) {
    raa_watch_cancel(watch);
    if (watch != nullptr && !watch->channel->inherited()) {
        const raa::SharedChannel::Guard guard = watch->channel->guard();
        watch->channel->close_bell(watch->watch.bell());
    }
    delete watch;
}
