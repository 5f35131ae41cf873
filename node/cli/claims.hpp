// Holders and waiters in words, for `raa status`, `raa lock --verbose` and `raa checkpoint verify`.
#pragma once

#include <fmt/core.h>

#include "common/text/duration.hpp"
#include "common/text/text.hpp"
#include "common/wire/client.hpp"

namespace raa::cli {

inline std::string name_of_member(const std::vector<MemberView>& members, Member member) {
    return raw(member) < members.size() ? members[raw(member)].name : fmt::format("member {}", raw(member));
}

// "ann@web1 pid 4711 (backup.sh --full)"
inline std::string describe(const Requester& client) {
    return printable(fmt::format("{}@{} pid {} ({})", client.user, client.host, client.pid, client.command));
}

// "held for 2.0 s by ann@web1 pid 4711 (backup.sh) on web1:1234, token 17"
inline std::string describe(const Claim& claim, std::string_view node) {
    return fmt::format("{}{} for {} by {} on {}{}", claim.token ? "held" : "awaited",
                       claim.mode == Mode::shared ? " shared" : "", approximately(claim.age),
                       describe(*claim.client), printable(node),
                       claim.token ? fmt::format(", token {}", raw(*claim.token)) : "");
}

}  // namespace raa::cli
