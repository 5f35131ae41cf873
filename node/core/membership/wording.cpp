#include "node/core/membership/wording.hpp"

#include <fmt/format.h>

#include "common/text/duration.hpp"
#include "common/text/text.hpp"

namespace raa {

std::string differing_options(const Settings& one, const Settings& other) {
    std::string options;
    if (one.group != other.group) options += fmt::format(" --group {}", quote(one.group));
    if (one.size != other.size) options += fmt::format(" -n {}", one.size);
    if (one.algorithm != other.algorithm) options += fmt::format(" -a {}", name_of(one.algorithm));
    if (one.lease != other.lease) options += fmt::format(" --lease {}", exactly(one.lease));
    if (one.ephemeral != other.ephemeral) {
        options += one.ephemeral     ? " --ephemeral"
                   : options.empty() ? " a state directory"
                                     : " and a state directory";
    }
    return std::string{trim(options)};
}

std::string how_to_add(const Address& newcomer, const Address& member) {
    return fmt::format(
        "to add this node, start it with --join {} and no other peers, and on a member run: raa member add "
        "{}",
        member.text(), newcomer.text());
}

std::string has_no_seat(const Address& newcomer, const Introduce& member) {
    const std::vector<Address> members = member.list.value().addresses();
    if (member.has_changed_list()) {
        return fmt::format("this node {} the group at {}, whose members are {}; {}",
                           member.list->has_removed(newcomer) ? "was removed from" : "has no seat in",
                           member.address.text(), listed(members), how_to_add(newcomer, member.address));
    }
    const std::string advice =
        member.agreement.settings.ephemeral
            ? fmt::format(
                  "it is ephemeral, so its members cannot change; to run {0}, stop them all, and start "
                  "them with -n {0}",
                  members.size() + 1)
            : fmt::format("{}; or stop them all, and start them with -n {} --new-group",
                          how_to_add(newcomer, member.address), members.size() + 1);
    return fmt::format("the group at {} already has its {} members, {}; {}", member.address.text(),
                       members.size(), listed(members), advice);
}

std::string listed(const std::vector<Address>& addresses) {
    std::vector<std::string> names;
    names.reserve(addresses.size());
    for (const Address& address : addresses) names.push_back(address.text());
    return listed(names);
}

std::string described(const MemberList& list) {
    std::vector<std::string> names;
    for (const Seat& seat : list.seats) {
        if (!seat.taken()) continue;
        names.push_back(seat.address.text() +
                        (seat.role == Role::voter ? "" : fmt::format(" ({})", name_of(seat.role))));
    }
    return listed(names);
}

}  // namespace raa
