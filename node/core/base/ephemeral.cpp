#include "node/core/base/ephemeral.hpp"

#include <fmt/format.h>

namespace raa {

std::optional<call::Failed> ephemeral_refusal(const call::Request& request) {
    const auto refuse = [](std::uint64_t id, std::string_view what) {
        return call::Failed{id, call::Error::invalid,
                            fmt::format("this group is ephemeral, so it cannot {}; start every member as "
                                        "`raa serve` without --ephemeral, or with --state-dir",
                                        what)};
    };
    if (const auto* it = std::get_if<call::Acquire>(&request);
        it != nullptr && it->at_least > Duration::zero())
        return refuse(it->id, "keep a lock for --at-least");
    if (const auto* it = std::get_if<call::Record>(&request))
        return refuse(it->id, "remember that a job has run");
    if (const auto* it = std::get_if<call::Change>(&request)) return refuse(it->id, "change its members");
    if (const auto* it = std::get_if<call::Checkpoint>(&request)) return refuse(it->id, "write a checkpoint");
    return std::nullopt;
}

}  // namespace raa
