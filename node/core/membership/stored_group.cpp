#include "node/core/membership/stored_group.hpp"

#include <fmt/format.h>

#include "common/protocol/timing.hpp"
#include "node/core/membership/introductions.hpp"
#include "node/core/membership/wording.hpp"

namespace raa {
namespace {

std::vector<Address> sorted(const std::vector<Address>& addresses) {
    const std::set<Address> distinct{addresses.begin(), addresses.end()};
    return {distinct.begin(), distinct.end()};
}

// Rule F1: --new-group may be left in the options, and does nothing while they describe the stored group.
// The answer depends only on the options and the disk. So a process that has committed to a new group, and
// crashes before it has stored that, does not come back as a member of the old one.
bool asks_for_stored_group(const NodeConfig& config, const StoredState& stored) {
    const Agreement& old = *stored.agreement;
    if (stored.removed || stored.address != config.address) return false;
    if (stored.list) {
        return old.settings.same_but_for_size(config.settings) &&
               (lists_exactly(config, stored.list->addresses()) ||
                stored.new_group_peers == sorted(config.peers));
    }
    if (!contains(old.members, config.address) || old.settings != config.settings) return false;
    if (!stored.new_group_peers) return lists_exactly(config, old.members);
    // The option has been there since that group formed, so only a peer that is new asks for another group.
    return std::ranges::all_of(config.peers, [&](const Address& peer) {
        return contains(old.members, peer) || contains(*stored.new_group_peers, peer);
    });
}

// Why the node cannot run as a member of the stored group; empty if it can.
std::string misfit(const NodeConfig& config, const StoredState& stored, const MemberList& list) {
    const Agreement& old = *stored.agreement;
    if (stored.removed) {
        return "this node was removed from its group; keep it stopped, or empty its state directory, start "
               "it "
               "with --join, and run `raa member add`";
    }
    if (stored.address != config.address || !list.find(config.address)) {
        return fmt::format(
            "the state directory belongs to {}, and this node is {}; give each node its own, or re-form the "
            "group with --new-group",
            stored.address.text(), config.address.text());
    }
    const Settings ours =
        list.changed() || config.join ? config.settings.with_size(old.settings.size) : config.settings;
    if (old.settings != ours) {
        return fmt::format(
            "the state directory is of a group with {}, and this node has {}; use the group's, or stop all "
            "members and start them with --new-group",
            differing_options(old.settings, ours), differing_options(ours, old.settings));
    }
    // Otherwise it would grant by itself, beside the group that it seems to have joined.
    if (config.join && !list.changed() && old.members.size() == 1 && !lists_exactly(config, old.members))
        return "the state directory is of a group of one, this node; to join another group, empty it first";
    return {};
}

}  // namespace

std::optional<Membership> restore(Io& io, const NodeConfig& config) {
    if (!config.stored || !config.stored->agreement) return std::nullopt;
    const StoredState& stored = *config.stored;
    if (config.new_group && !asks_for_stored_group(config, stored)) return std::nullopt;
    const MemberList list = stored.list.value_or(MemberList::of(*stored.agreement));
    if (const std::string why = misfit(config, stored, list); !why.empty())
        throw Failure{ExitCode::settings, why};
    for (const Address& peer : config.peers) {
        if (list.changed() || list.find(peer)) continue;
        io.info(
            fmt::format("the members come from the state directory, and none is called {}; to change them, "
                        "use `raa member`, or stop all and start them with --new-group",
                        peer.text()));
    }
    return Membership{.agreement = *stored.agreement,
                      .list = list,
                      .legacy = {stored.old_lease, stored.ceiling, stored.abandoned},
                      .restored = true};
}

// The stored group may still be waiting out the lease of the one before it.
Legacy legacy_of(const StoredState& stored) {
    const Duration lease = stored.agreement ? with_margin(stored.agreement->settings.lease) : Duration{};
    return {std::max(stored.old_lease, lease), stored.ceiling,
            stored.list ? stored.list->lineage : stored.abandoned};
}

void store(Storage& storage, const NodeConfig& config, const Membership& membership) {
    const auto peers = config.new_group ? std::optional{sorted(config.peers)} : std::nullopt;
    if (storage.draft().new_group_peers != peers) storage.edit().new_group_peers = peers;
    if (membership.restored) return;
    StoredState& state = storage.edit();
    state.agreement = membership.agreement;
    state.list = membership.list.changed() ? std::optional{membership.list} : std::nullopt;
    state.abandoned = membership.legacy.abandoned;
    state.old_lease = membership.legacy.old_lease;
    state.promise.reset();
    state.bequest.reset();
    state.bequeathed.reset();
    state.removed.reset();
    state.forgetful = true;
    state.lacks_records = true;
}

bool lists_exactly(const NodeConfig& config, const std::vector<Address>& members) {
    std::vector<Address> listed = config.peers;
    listed.push_back(config.address);
    return sorted(listed) == members;
}

}  // namespace raa
