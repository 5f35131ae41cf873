// Wires the parts of a node together. It decides nothing itself.
#include "node/core/node.hpp"

#include "node/core/base/ephemeral.hpp"
#include "node/core/locks/remote_gate.hpp"
#include "node/core/services/breaks/breaks.hpp"
#include "node/core/services/checkpoint/coordinator.hpp"
#include "node/core/services/checkpoint/participant.hpp"
#include "node/core/services/deadlock/deadlock_detector.hpp"
#include "node/core/services/eventcount/asker.hpp"
#include "node/core/services/eventcount/owner.hpp"
#include "node/core/services/history/relay.hpp"
#include "node/core/services/members/changes.hpp"
#include "node/core/services/once/quorum.hpp"
#include "node/core/services/status/collector.hpp"
#include "node/core/services/status/readiness.hpp"
#include "node/core/services/watch/watchers.hpp"

namespace raa {

class Node::Parts final : public Group::Listener {
public:
    Parts(NodeConfig given, Now now) : config{std::move(given)}, io{now} { settle(); }

    // Every input goes through here, so that a lease expiry is noticed before anything is handled.
    void handle(Now now, auto input) {
        if (io.out.stopped || io.out.refused || io.out.settings) return;
        io.now = now;
        group.check_lease();
        input();
        settle();
    }

    // Runs the parts until none has anything left for another.
    void settle() {
        if (formation.formed() && !group.started()) group.start();
        while (group.transport().deliver_own_messages() || locks.settle() || owner.settle() ||
               follow_list() || storage.run_actions()) {
        }
    }

    void receive(const Frame& frame) {
        if (!changes.admit(frame)) return;
        participant.before(frame);
        group.receive(frame);
        history.receive(frame);
        breaks.receive(frame);
        records.receive(frame);
        if (const auto* query = std::get_if<StatusQuery>(&frame.body)) {
            if (query->deadlock) return deadlocks.prompted();
            query->watch ? watchers.receive(frame.sender, *query) : collector.receive(frame.sender, *query);
        }
        if (const auto* report = std::get_if<StatusReport>(&frame.body)) {
            collector.receive(frame.sender, *report);
            watchers.receive(frame.sender, *report);
        }
    }

    bool follow_list() {
        if (!group.started()) return false;
        const bool acted = changes.settle();
        if (changes.removal() && !readiness.stopping()) stop();
        const std::optional<std::vector<Frame>> early = changes.adopt_next();
        if (!early) return acted;
        if (mutex::StayingUp* staying_up = locks.host().staying_up()) staying_up->members_changed();
        ownership.members_changed();
        owner.members_changed();
        asker.view_grew();
        coordinator.members_changed();
        replica.members_changed();
        records.members_changed();
        for (const Frame& frame : *early) receive(frame);
        return true;
    }

    void stop() {
        readiness.stop();
        locks.revoke();
    }

    void serve(ClientId client, const call::Request& request) {
        if (!gate.admit(client, request)) return;
        if (config.settings.ephemeral) {
            if (std::optional<call::Failed> refusal = ephemeral_refusal(request))
                return io.reply(client, std::move(*refusal));
        }
        std::visit(Overloaded{[&](const call::Acquire& it) {
                                  locks.acquire(client, it);
                                  if (it.remarks.within) deadlocks.nested_request();
                              },
                              [&](const call::Reclaim& it) {
                                  if (!breaks.refuses(client, sessions.at(client), it))
                                      locks.reclaim(client, it);
                              },
                              [&](const call::Drain& it) { locks.drain(client, it); },
                              [&](const call::Release& it) {
                                  locks.release({client, it.id}, it.unused.value_or(false));
                                  asker.cancel({client, it.id});
                                  records.cancel({client, it.id});
                                  watchers.cancel({client, it.id});
                                  changes.commands().cancel({client, it.id});
                              },
                              [&](const call::Renew& it) {
                                  locks.renew(client, it);
                                  if (!it.resumed) return;
                                  for (const std::uint64_t id : *it.resumed)
                                      breaks.hold_resumed(sessions.at(client), id);
                              },
                              [&](const call::Inspect& it) {
                                  it.watch.value_or(false) ? watchers.watch(client, it)
                                                           : collector.inspect(client, it);
                              },
                              [&](const call::History& it) { history.ask(client, it); },
                              [&](const call::Count& it) { asker.ask(client, it); },
                              [&](const call::Checkpoint& it) { coordinator.take(client, it); },
                              [&](const call::Break& it) { breaks.ask(client, sessions.at(client), it); },
                              [&](const call::Record& it) { records.ask(client, it); },
                              [&](const call::Change& it) {
                                  changes.commands().ask(client, sessions.at(client).origin, it);
                              },
                              [](const call::Hello&) {}},
                   request);
    }

    void evict(ClientId client) {
        sessions.evict(client);
        locks.client_evicted(client);
        sessions.prune(client);
        gate.client_gone(client);
        asker.client_gone(client);
        records.client_gone(client);
        collector.client_gone(client);
        watchers.client_gone(client);
        changes.commands().client_gone(client);
    }

    void run_timers() {
        formation.step();
        settle();
        group.step();
        locks.step();
        asker.step();
        history.step();
        breaks.step();
        records.step();
        changes.commands().step();
        deadlocks.step();
        collector.step();
        if (readiness.announce()) locks.refuse_tries();
        settle();
        if (handing_over) locks.hand_over();  // again, since a release may have left a permission
        watchers.step();
        gate.step();
        group.transport().flush(handing_over);
        if (StoredState* state = storage.step(); state != nullptr && group.started()) {
            owner.store(*state);
            replica.store(*state);
        }
        const bool stored = !changes.removal() || changes.removal()->stored || storage.fault();
        const bool done = readiness.stopping() && !locks.has_holders() && stored;
        if (done && group.started()) group.say_bye();
        io.out.stopped = handing_over || done;
        io.out.handed_over = handing_over;
        if (io.out.stopped && changes.removal()) {
            sessions.turn_all_away(changes.removal()->text + "; use one of those");
            io.out.refused = changes.removal()->failure;
        }
    }

    [[nodiscard]] Settings settings() const {
        return group.started() ? config.settings.with_size(group.members().ids().size()) : config.settings;
    }

    [[nodiscard]] call::Status status() const {
        call::Status own{.node = config.name,
                         .readiness = readiness.now(),
                         .summary = why_not_ready(),
                         .settings = settings(),
                         .members = readiness.members(),
                         .eventcounts = owner.values(),
                         .lamport = clock.time(),
                         .time = journal.time(),
                         .entries = locks.entries(),
                         .messages = locks.host().messages()};
        if (group.started()) {
            own.self = group.self().member;
            own.quorum = mutex::quorum_of(settings(), group.self().member);
            own.remembered = locks.host().algorithm().remembered().size() + owner.waiters();
        }
        if (const mutex::StayingUp* staying_up = locks.host().staying_up()) own.noted = staying_up->noted();
        own.clock_ahead_us = (own.time - io.now.wall).count();
        own.draining = locks.draining();
        own.holding = locks.has_holders();
        own.joined = group.joined();
        own.reclaims = locks.host().can_reclaim() && group.members().voters().size() >= 3;
        own.epoch = group.members().epoch();
        own.records = replica.table().latest(limits::status_records);
        own.applicants = formation.applicants();
        own.passed_over = locks.host().passed_over();
        return own;
    }

    [[nodiscard]] Heartbeat heartbeat() const {
        Heartbeat now{group.self(), clock.time(), journal.vector(), journal.time(), readiness.now()};
        for (const Member member : group.members().ids()) {
            if (!group.detector().up(member)) now.silent.push_back(member);
        }
        now.messages = locks.host().messages();
        if (locks.draining()) now.draining = true;
        now.disk_fault = storage.fault();
        if (group.members().list().changed()) now.epoch = group.members().epoch();
        return now;
    }

    void add_to_checkpoint(LocalState& state) const {
        state.claims = locks.claims();
        state.queued = locks.host().algorithm().remembered();
        std::erase_if(state.queued, [&](const LockRequest& request) { return request.stamp.by == state.by; });
        state.queued.resize(std::min(state.queued.size(), limits::list_items));
        state.eventcounts = owner.values();
    }

    void started(bool first) override {
        if (first) {
            ownership.load();
            owner.load();
            replica.load();
        }
        locks.started();
        changes.started();
        watchers.view_changed();
    }

    void joined() override {
        locks.host().algorithm().joined();
        watchers.view_changed();
        asker.view_grew();
    }

    void expired() override {
        participant.expired();
        coordinator.expired();
        locks.expired();
        asker.expired();
        owner.expired();
    }

    [[nodiscard]] PeerHello hello() const override {
        return {locks.host().algorithm().holds(), ownership.all(), config.ticket_key};
    }

    void peer_added(Incarnation peer) override {
        if (mutex::StayingUp* staying_up = locks.host().staying_up()) staying_up->peer_added(peer);
        changes.peer_added(peer);
        watchers.view_changed();
    }

    void peer_joined(Incarnation peer, const PeerHello& hello) override {
        ownership.learn(peer.member, hello);
        locks.host().peer_joined(peer, hello);
        owner.peer_joined(peer);
        watchers.view_changed();
        asker.view_grew();
    }

    void peer_left(Incarnation peer) override {
        participant.peer_left(peer);
        locks.host().algorithm().peer_left(peer);
        owner.peer_left(peer);
        coordinator.peer_left(peer);
        changes.peer_left(peer);
        watchers.view_changed();
    }

    void deliver(Incarnation from, const Payload& payload) override {
        std::visit(
            Overloaded{[&](const LockMessage& it) { locks.host().receive(from, it); },
                       [&](const CountMessage& it) {
                           is_answer(it.verb) ? asker.receive(it) : owner.receive(from, it);
                       },
                       [&](const CutMessage& it) {
                           is_answer(it.verb) ? coordinator.receive(from, it) : participant.receive(from, it);
                       },
                       [&](const ChangeMessage& it) { changes.receive(from, it); },
                       [&](const PaxosMessage& it) { changes.receive(from, it); }, [](const PeerHello&) {}},
            payload);
    }

    const NodeConfig config;
    Io io;
    Storage storage{io, config};
    LogicalClock clock{storage.draft().last_checkpoint};
    Journal journal{io, config, clock};
    Tokens tokens;
    Formation formation{io, config, storage};
    Group group{io, config, formation, storage, clock, journal, tokens, *this};
    std::function<std::string()> why_not_ready = [this] {
        return readiness.sentence() + group.detector().troubles();
    };
    SessionTable sessions{io, config};
    Locks locks{io, config, group, journal, tokens, sessions, why_not_ready};
    RemoteGate gate{io, config, group, sessions, locks};
    ReadinessTracker readiness{io, config, group, locks};
    OwnershipTable ownership{group, storage};
    EventcountOwner owner{group, storage, journal, ownership};
    EventcountAsker asker{io, group, journal, ownership, why_not_ready};
    CheckpointParticipant participant{
        io, config, group, storage, clock, journal, [this](LocalState& it) { add_to_checkpoint(it); }};
    CheckpointCoordinator coordinator{io, group, clock, participant, why_not_ready};
    Breaks breaks{io, config, group, locks};
    RecordReplica replica{io, config, group, storage};
    RecordQuorum records{io, config, group, replica};
    Changes changes{io, config, formation, group, storage, locks, ownership, owner, replica, why_not_ready};
    HistoryRelay history{io, config, group};
    RestartCheck restart_check{config, group, storage, readiness};
    StatusCollector collector{io, config, group, locks, restart_check, [this] { return status(); }};
    Watchers watchers{io, config, group, clock, locks, collector};
    DeadlockDetector deadlocks{io, group, sessions, locks, collector};
    bool handing_over = false;
};

Node::Node(NodeConfig config, Now now) : parts_{std::make_unique<Parts>(std::move(config), now)} {}

Node::~Node() = default;

void Node::receive(Now now, const Frame& frame) {
    Parts& p = *parts_;
    p.handle(now, [&] {
        if (!p.formation.formed()) {
            p.formation.receive(frame);
            p.settle();
        }
        if (p.group.started()) p.receive(frame);
    });
}

void Node::receive(Now now, const Introduce& introduce) {
    parts_->handle(now, [&] { parts_->formation.receive(introduce); });
}

void Node::connected(Now now, ClientId client, Requester who, Origin origin) {
    parts_->handle(now, [&] { parts_->sessions.connected(client, std::move(who), origin); });
}

void Node::receive(Now now, ClientId client, const call::Request& request) {
    parts_->handle(now, [&] {
        parts_->gate.direct(client, request);
        const SessionTable::Admission admission = parts_->sessions.admit(client, request);
        if (admission == SessionTable::Admission::serve) parts_->serve(client, request);
        if (admission == SessionTable::Admission::evict) parts_->evict(client);
    });
}

void Node::disconnected(Now now, ClientId client) {
    parts_->handle(now, [&] {
        parts_->evict(client);
        parts_->locks.client_stopped(client);
    });
}

void Node::evicted(Now now, ClientId client) {
    parts_->handle(now, [&] { parts_->evict(client); });
}

void Node::set_congested(ClientId client, bool congested) {
    parts_->watchers.set_congested(client, congested);
}

void Node::saved(Now now, const std::optional<std::string>& error) {
    parts_->handle(now, [&] { parts_->storage.saved(error); });
}

void Node::state_lost(Now now) {
    parts_->handle(now, [&] { parts_->storage.lost(); });
}

void Node::history_read(Now now, const Outbox::HistoryRead& asked, HistoryPage page) {
    parts_->handle(now, [&] { parts_->history.read(asked, std::move(page)); });
}

void Node::checkpoint_written(Now now, LamportTime at, const std::optional<std::string>& error) {
    parts_->handle(now, [&] { parts_->participant.written(at, error); });
}

void Node::stop(Now now) {
    parts_->handle(now, [&] {
        if (!parts_->readiness.stopping()) parts_->stop();
    });
}

void Node::hand_over(Now now) {
    Parts& p = *parts_;
    p.handle(now, [&] {
        if (p.readiness.stopping() || !p.locks.can_hand_over()) return;
        p.io.info("leaves its clients' holds to its successor");
        p.readiness.stop();
        p.locks.hand_over();
        p.handing_over = true;
    });
    stop(now);
}

Outbox& Node::step(Now now) {
    parts_->handle(now, [&] { parts_->run_timers(); });
    return parts_->io.out;
}

Instant Node::next_step() const {
    const Parts& p = *parts_;
    return std::min({p.formation.next_step(), p.group.next_step(), p.storage.next_step(), p.locks.next_step(),
                     p.asker.next_step(), p.collector.next_step(), p.changes.next_step(),
                     p.breaks.next_step(), p.records.next_step(), p.watchers.next_step(),
                     p.deadlocks.next_step(), p.history.next_step()});
}

bool Node::ready() const {
    return parts_->readiness.now() == Readiness::ready;
}

Settings Node::settings() const {
    return parts_->settings();
}

WallTime Node::time() const {
    return parts_->journal.time();
}

call::Status Node::own_status(Now now) {
    parts_->handle(now, [] {});
    call::Status status = parts_->status();
    status.claims = parts_->locks.claims();
    if (status.self) status.members.at(raw(*status.self)).disk_fault = parts_->storage.fault();
    return status;
}

void Node::trace(bool on) {
    parts_->journal.trace(on);
}

Description Node::describe(Now now, const Describe& query) {
    Parts& p = *parts_;
    const std::optional<Heartbeat> latest = heartbeat(now);
    Description description{p.config.address, p.config.events_port, p.settings(), p.readiness.members()};
    if (!latest) return description;
    if (latest->epoch) description.list = p.group.members().list();

    std::vector<EventPtr> open = p.locks.open_events();
    std::ranges::copy(p.asker.open_events(), std::back_inserter(open));
    std::optional<SnapshotPage> page;
    if (query.after) {
        std::erase_if(open, [&](const EventPtr& event) { return event->seq <= *query.after; });
        page = {*query.after, open.size() > SnapshotPage::most_events};
    }
    const auto end = page && page->more ? open.begin() + SnapshotPage::most_events : open.end();
    std::ranges::partial_sort(open, end, {}, [](const EventPtr& event) { return event->seq; });
    open.erase(end, open.end());
    description.snapshot = {*latest, std::move(open), p.owner.values(), page};
    return description;
}

Fetched Node::fetch(const Fetch& query) const {
    return parts_->journal.fetch(query);
}

std::optional<Heartbeat> Node::heartbeat(Now now) {
    parts_->handle(now, [] {});
    return parts_->group.started() ? std::optional{parts_->heartbeat()} : std::nullopt;
}

std::string Node::name_of(Member member) const {
    const Members& members = parts_->group.members();
    return members.list().has_seat(member) ? parts_->formation.name_at(members.address(member)) : "?";
}

}  // namespace raa
