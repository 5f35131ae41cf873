// JobAttempt, and raa::Client::once on top of it.
#include "node/client/once.hpp"

#include "common/clock/host.hpp"
#include "common/text/text.hpp"
#include "node/client/client_parts.hpp"

namespace raa {

JobAttempt::JobAttempt(SharedChannel& channel, Record record)
    : channel_{&channel}, question_{.record = std::move(record), .starts = true} {}

bool JobAttempt::look_up(SharedChannel::Guard& guard) {
    question_.wait = std::max(call::Durable::usual_wait, 3 * channel_->lease());
    const bool done = expect<call::Value>(channel_->call(guard, question_)).value != 0;
    began_ = host_instant();
    return done;
}

std::optional<call::Failed> JobAttempt::end(SharedChannel::Guard& guard, std::uint8_t exit_code, bool held) {
    // A job that watches its hold returns early when that is lost, and that is no success.
    constexpr JobOutcome lost{static_cast<std::uint8_t>(ExitCode::lock_lost), JobEnd::lock_lost};
    question_.outcome = held ? JobOutcome{exit_code} : lost;
    question_.write = question_.outcome->succeeded();
    question_.took = host_instant() - began_;
    if (!question_.write) {
        // A failure is only for `raa jobs`, so nobody waits for it to be stored.
        channel_->start(question_, [](const Notice& /*answer*/) {});
        if (held) return std::nullopt;
        return call::Failed{0, call::Error::broken,
                            "lost the lock " + quote(question_.record.name) + " while the job ran, so " +
                                quote(question_.record.key) +
                                " is not recorded as done; the next caller runs it again"};
    }
    Notice answer = channel_->call(guard, question_);
    auto* failed = std::get_if<call::Failed>(&answer.what);
    if (failed == nullptr) return std::nullopt;
    failed->text = "the job has run, but that may not be recorded, so it may run again: " + failed->text;
    return *failed;
}

bool Client::once(const std::string& name, const std::string& key,
                  const std::function<void(const Mutex&)>& job) const {
    Mutex mutex{*this, name};
    checked_name(key, "a key");

    // There is a second round only if the hold went bad before the job could start.
    while (true) {
        const std::unique_lock holding{mutex};
        JobAttempt attempt{parts_->channel, {name, key, Token{mutex.token()}}};
        const auto look_up = [&] {
            SharedChannel::Guard guard = parts_->begin();
            return attempt.look_up(guard);
        };
        const auto end = [&](std::uint8_t exit_code) {
            const bool held = mutex.held();
            SharedChannel::Guard guard = parts_->begin();
            return attempt.end(guard, exit_code, held);
        };
        if (translated(look_up)) return false;
        if (!mutex.held()) continue;
        try {
            job(mutex);
        } catch (...) {
            if (!parts_->channel.inherited()) end(1);
            throw;
        }
        if (const std::optional<call::Failed> unrecorded = end(0)) throw_exception(*unrecorded);
        return true;
    }
}

}  // namespace raa
