#pragma once

#include "node/lab/cli/commands.hpp"
#include "node/lab/stage/script.hpp"
#include "node/lab/view/transcript.hpp"

namespace raa::lab {

// The interactive `play`, until `quit` or the end of stdin. An empty line takes the script's next step.
Outcome prompt(const Script& script, Detail detail, const Drawings& drawings);

}  // namespace raa::lab
