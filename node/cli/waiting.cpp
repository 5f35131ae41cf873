#include "node/cli/waiting.hpp"

#include <unistd.h>

#include "common/text/text.hpp"
#include "node/cli/client_commands.hpp"
#include "node/job/signals.hpp"

namespace raa::cli {

bool somebody_watches() {
    return isatty(STDERR_FILENO) != 0;
}

Notice call_explaining(Channel& channel, Session::Question question, const std::string& name,
                       const std::function<void(const call::Status&)>& explain) {
    const CallId asked = channel.ask(std::move(question));
    const CallId inspection = channel.ask(call::Inspect{.lock = name});
    Notice first = next_notice_or_withdraw(channel, asked);
    if (first.call == asked) {
        channel.release(inspection);
        return first;
    }
    if (const auto* status = std::get_if<call::Status>(&first.what)) {
        if (status->readiness != Readiness::ready) say(printable(status->summary));
        explain(*status);
    }
    return next_notice_or_withdraw(channel, asked);
}

}  // namespace raa::cli
