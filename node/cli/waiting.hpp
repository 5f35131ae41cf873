// A call that may wait for long, with somebody watching who would take silence for a hang.
#pragma once

#include <functional>

#include "node/client/channel.hpp"

namespace raa::cli {

bool somebody_watches();

// As Channel::call. If the group's status comes before the answer, this says why the node cannot grant, if
// that is so, and hands the status to `explain`. The status has only the claims on the lock `name`, and on
// its `other_spelling`.
Notice call_explaining(Channel& channel, Session::Question question, const std::string& name,
                       const std::function<void(const call::Status&)>& explain,
                       const std::optional<std::string>& other_spelling = {});

// A restarted node grants locks, and so satisfies `raa status --wait`, about a lease before it can serve
// eventcounts and checkpoints. This waits out that gap, and returns whether there was one.
bool await_joining(Channel& channel);

}  // namespace raa::cli
