#include "node/core/calls/gate.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/text/text.hpp"

namespace raa {

std::optional<call::Failed> refusal_of(const call::Rules& rules, const ClientSession& session,
                                       const NodeConfig& config) {
    const auto deny = [](std::string text) { return call::Failed{{}, call::Error::denied, std::move(text)}; };
    if (rules.role >= call::Role::local_user && session.origin.remote) {
        return deny(fmt::format("no client's key may {}; run this on a member such as {}, without a key",
                                rules.does, config.address.text()));
    }
    if (rules.role >= call::Role::lock && session.origin.only_watches) {
        return deny(
            fmt::format("the key {} has the role watch, which may only see status, history and events; "
                        "use one with the role lock",
                        quote(session.who->user)));
    }
    if (rules.needs_state && config.settings.ephemeral)
        return call::Failed{{}, call::Error::invalid, rules.why_not_ephemeral()};
    if (rules.needs_marks && !config.stays_up()) {
        return call::Failed{
            {},
            call::Error::invalid,
            fmt::format("this group runs {}, so it cannot {}; use one that runs {}",
                        name_of(config.settings.algorithm), rules.does, name_of(Algorithm::ricart_agrawala))};
    }
    if (rules.role == call::Role::local_owner && !session.origin.privileged)
        return deny(fmt::format("only root and the node's own user may {}; use sudo", rules.does));
    return std::nullopt;
}

std::optional<call::Failed> refusal_of(const call::Names& names, const ClientSession& session) {
    const Prefixes& prefixes = session.origin.prefixes;
    for (const std::string& name : names) {
        if (name.empty() || covers(prefixes, name)) continue;
        return call::Failed{
            {},
            call::Error::denied,
            fmt::format(
                "{} is outside the prefixes of the key {}; use a name that starts with '{}', or another key",
                quote(name), quote(session.who->user), fmt::join(*prefixes, "' or '"))};
    }
    return std::nullopt;
}

}  // namespace raa
