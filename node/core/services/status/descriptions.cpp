#include "node/core/services/status/descriptions.hpp"

namespace raa {

call::Status local_status(const Core& core) {
    const Group& group = core.group;
    const Locks& locks = core.locks;
    call::Status own{.node = core.config.name,
                     .readiness = core.readiness.now(),
                     .summary = core.readiness.summary(),
                     .settings = group.settings(),
                     .members = core.readiness.members(),
                     .lamport = core.clock.time(),
                     .time = core.journal.time(),
                     .entries = locks.entries(),
                     .messages = locks.host().messages()};
    if (group.started()) {
        own.self = group.self().member;
        own.quorum = mutex::quorum_of(own.settings, group.self().member);
        own.remembered = locks.host().algorithm().remembered().size();
    }
    own.noted = locks.host().resilience().noted();
    own.clock_ahead_us = (own.time - core.io.now.wall).count();
    own.draining = locks.draining();
    own.holding = locks.has_holders();
    own.joined = group.joined();
    own.reclaims = locks.host().can_reclaim() && group.members().voters().size() >= 3;
    own.epoch = group.members().epoch();
    own.applicants = core.formation.applicants();
    own.passed_over = locks.host().passed_over();
    for (const Service* service : core.services) service->add_to_status(own);
    return own;
}

Heartbeat heartbeat_of(const Core& core) {
    const Group& group = core.group;
    Heartbeat now{group.self(), core.clock.time(), core.journal.vector(), core.journal.time(),
                  core.readiness.now()};
    for (const Member member : group.members().ids()) {
        if (!group.detector().up(member)) now.silent.push_back(member);
    }
    now.messages = core.locks.host().messages();
    if (core.locks.draining()) now.draining = true;
    now.disk_fault = core.storage.fault();
    if (group.members().list().changed()) now.epoch = group.members().epoch();
    return now;
}

Description description_of(const Core& core, const Describe& query) {
    Description description{core.config.address, core.config.events_port, core.group.settings(),
                            core.readiness.members()};
    if (!core.group.started()) return description;
    if (core.group.members().list().changed()) description.list = core.group.members().list();

    Snapshot& snapshot = description.snapshot.emplace(Snapshot{heartbeat_of(core), core.locks.open_events()});
    for (const Service* service : core.services) service->add_to_snapshot(snapshot);
    std::vector<EventPtr>& open = snapshot.open;
    if (query.after) {
        std::erase_if(open, [&](const EventPtr& event) { return event->seq <= *query.after; });
        snapshot.page = {*query.after, open.size() > SnapshotPage::most_events};
    }
    const auto end =
        snapshot.page && snapshot.page->more ? open.begin() + SnapshotPage::most_events : open.end();
    std::ranges::partial_sort(open, end, {}, [](const EventPtr& event) { return event->seq; });
    const auto fitting = snapshot.page ? after_weight(open.begin(), end, SnapshotPage::most_events) : end;
    if (fitting != end) snapshot.page->more = true;
    open.erase(fitting, open.end());
    return description;
}

}  // namespace raa
