// raa::Client::once.
#include "common/clock/host.hpp"
#include "common/text/text.hpp"
#include "node/client/client_parts.hpp"

namespace raa {

bool Client::once(const std::string& name, const std::string& key,
                  const std::function<void(const Mutex&)>& job) const {
    const auto ask = [&](const auto& question) {
        SharedChannel::Guard guard = parts_->begin();
        return parts_->call(guard, question).what;
    };
    Mutex mutex{*this, name};
    call::Record question{.record = {name, checked_name(key, "a key")}, .starts = true};
    const auto status = std::get<call::Status>(ask(call::Inspect{.lock = name}));
    question.wait = 3 * status.settings.lease;

    // There is a second round only if the hold went bad before the job could start.
    while (true) {
        const std::unique_lock guard{mutex};
        question.record.token = Token{mutex.token()};
        if (std::get<call::Value>(ask(question)).value != 0) return false;
        if (!mutex.held()) continue;
        const auto report = [&, began = host_instant()](JobOutcome outcome) {
            question.write = outcome.succeeded();
            question.outcome = outcome;
            question.took = host_instant() - began;
            return question;
        };
        // A failure is only for `raa jobs`, so nobody waits for it to be stored.
        const auto report_failure = [&](JobOutcome outcome) {
            if (parts_->channel.inherited()) return;
            const SharedChannel::Guard sending = parts_->channel.guard();
            parts_->channel.start(report(outcome), [](const Notice& /*answer*/) {});
        };
        try {
            job(mutex);
        } catch (...) {
            report_failure({1});
            throw;
        }
        // A job that watches held() returns early when it turns false, and that is no success.
        if (!mutex.held()) {
            report_failure({static_cast<std::uint8_t>(ExitCode::lock_lost), JobEnd::lock_lost});
            throw Unavailable{"lost the lock " + quote(name) + " while the job ran, so " + quote(key) +
                              " is not recorded as done; the next caller runs it again"};
        }
        try {
            ask(report({}));
        } catch (const Unavailable& error) {
            throw Unavailable{
                std::string{"the job has run, but that may not be recorded, so it may run again: "} +
                error.what()};
        }
        return true;
    }
}

}  // namespace raa
