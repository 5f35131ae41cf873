// raa::Client::once.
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
    call::Record question{.record = {name, checked_name(key, "a key")}};
    const auto status = std::get<call::Status>(ask(call::Inspect{.lock = name}));
    question.wait = 3 * status.settings.lease;

    // There is a second round only if the hold went bad before the job could start.
    while (true) {
        const std::unique_lock guard{mutex};
        if (std::get<call::Value>(ask(question)).value != 0) return false;
        if (!mutex.held()) continue;
        question.record.token = Token{mutex.token()};
        job(mutex);
        // A job that watches held() returns early when it turns false, and that is no success.
        if (!mutex.held()) {
            throw Unavailable{"lost the lock " + quote(name) + " while the job ran, so " + quote(key) +
                              " is not recorded as done; the next caller runs it again"};
        }
        question.write = true;
        try {
            ask(question);
        } catch (const Unavailable& error) {
            throw Unavailable{
                std::string{"the job has run, but that may not be recorded, so it may run again: "} +
                error.what()};
        }
        return true;
    }
}

}  // namespace raa
