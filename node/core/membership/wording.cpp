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

std::string how_to_match(const Address& member, const Settings& theirs, const Settings& ours) {
    return fmt::format("the group at {0} runs with {1}, and this node with {2}; start it with {1}",
                       member.text(), differing_options(theirs, ours), differing_options(ours, theirs));
}

std::string still_runs_the_old_group(const Address& member) {
    return fmt::format(
        "{} still runs the old group; stop it, and start it with --new-group and the new list if it is to be "
        "a member; if it has those, empty its state directory",
        member.text());
}

Failure was_removed() {
    return {ExitCode::settings,
            "this node was removed from its group; keep it stopped, or empty its state directory, start it "
            "with --join, and run `raa member add`"};
}

std::string how_to_add(const Address& newcomer, const Address& member) {
    return fmt::format(
        "to add this node, start it with --join {} and no other peers, and on a member run: raa member add "
        "{}",
        member.text(), newcomer.text());
}

std::string has_no_seat(const Address& newcomer, const Introduce& member) {
    const std::size_t size = member.members.size();
    const std::string advice =
        member.settings.ephemeral ? fmt::format(
                                        "it is ephemeral, so its members cannot change; to run {0}, stop "
                                        "them all, and start them with -n {0}",
                                        size + 1)
                                  : fmt::format("{}; or stop them all, and start them with -n {} --new-group",
                                                how_to_add(newcomer, member.address), size + 1);
    return fmt::format("the group at {} already has its {} members, {}; {}", member.address.text(), size,
                       listed(member.members), advice);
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
