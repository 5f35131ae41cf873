#include "node/cli/waiting.hpp"

#include <unistd.h>

#include "common/clock/host.hpp"
#include "common/text/text.hpp"
#include "node/cli/client_commands.hpp"
#include "node/cli/lock_paths.hpp"
#include "node/job/signals.hpp"

namespace raa::cli {

bool somebody_watches() {
    return isatty(STDERR_FILENO) != 0;
}

Notice call_explaining(Channel& channel, Session::Question question, const std::string& name,
                       const std::function<void(const call::Status&)>& explain,
                       const std::optional<std::string>& other_spelling) {
    const CallId asked = channel.ask(std::move(question));
    std::optional<call::Status> status;
    for (const std::optional<std::string>& lock : {std::optional{name}, other_spelling}) {
        if (!lock) continue;
        const CallId inspection = channel.ask(call::Inspect{.lock = lock});
        Notice first = next_notice_or_withdraw(channel, asked);
        if (first.call == asked) {
            channel.release(inspection);
            return first;
        }
        auto* answer = std::get_if<call::Status>(&first.what);
        if (answer == nullptr) break;
        if (status) {
            add_claims(*status, std::move(*answer));
        } else {
            status = std::move(*answer);
        }
    }
    if (status) {
        if (!grants(*status)) say(printable(status->summary));
        explain(*status);
    }
    return next_notice_or_withdraw(channel, asked);
}

bool await_joining(Channel& channel) {
    const Instant start = host_instant();
    for (bool waited = false;; waited = true) {
        const Notice answer = channel.call(call::Inspect{.lock = ""});  // no claims are wanted
        const auto* status = std::get_if<call::Status>(&answer.what);
        if (status == nullptr || status->readiness != Readiness::ready || status->joined ||
            host_instant() > start + 2 * status->settings.lease) {
            return waited;
        }
        if (!waited && somebody_watches()) say("the node has just restarted; waiting for it to join");
        poll_until({}, host_instant() + std::chrono::milliseconds{50});
    }
}

}  // namespace raa::cli
