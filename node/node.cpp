// Wires the parts of a node together. It decides nothing itself.
#include "node/node.hpp"

#include "node/checkpoint/coordinator.hpp"
#include "node/checkpoint/participant.hpp"
#include "node/eventcount/asker.hpp"
#include "node/eventcount/owner.hpp"
#include "node/locks/loop.hpp"
#include "node/locks/reception.hpp"
#include "node/report/standing.hpp"
#include "node/report/surveyor.hpp"

namespace raa {

class Node::Parts final : public Group::Listener {
public:
    Parts(NodeConfig given, Now now) : config{std::move(given)}, io{now} {
        if (config.loop) loop.emplace(io, *config.loop, config.process, group, locks);
        settle();
    }

    // Every input goes through here, so that a lapse is noticed before anything is handled.
    void handle(Now now, auto input) {
        if (io.out.stopped || io.out.refused) return;
        io.now = now;
        group.check_lease();
        input();
        settle();
    }

    // Runs the parts until none has anything left for another.
    void settle() {
        if (formation.formed() && !group.started()) group.start();
        while (group.deliver_own_letters() || locks.settle() || owner.settle() || (loop && loop->settle())) {
        }
    }

    void serve(ClientId client, const call::Request& request) {
        std::visit(
            Overloaded{[&](const call::Acquire& it) { locks.acquire(client, reception.who(client), it); },
                       [&](const call::Release& it) {
                           locks.release({client, it.id}, it.unused.value_or(false));
                           asker.cancel({client, it.id});
                       },
                       [&](const call::Renew& it) {
                           locks.renew({client, it.id});
                       },
                       [&](const call::Inspect& it) { surveyor.inspect(client, it); },
                       [&](const call::Count& it) { asker.ask(client, it); },
                       [&](const call::Checkpoint& it) { coordinator.take(client, it); },
                       [](const call::Hello&) {}},
            request);
    }

    void expel(ClientId client) {
        reception.forget(client);
        locks.client_expelled(client);
        asker.client_gone(client);
    }

    void run_timers() {
        formation.step();
        settle();
        group.beat();
        locks.step();
        asker.step();
        surveyor.step();
        if (loop && !standing.stopping()) loop->step();
        if (standing.announce()) locks.refuse_tries();
        settle();
        group.flush();
        if (StoredState* state = storage.step(); state != nullptr) owner.store(*state);
        if (standing.stopping() && !locks.has_holders()) {
            if (group.started()) group.say_bye();
            io.out.stopped = true;
        }
    }

    [[nodiscard]] call::Status status() const {
        call::Status own{.node = config.name,
                         .standing = standing.now(),
                         .summary = standing.sentence(),
                         .settings = config.settings,
                         .members = standing.members(),
                         .eventcounts = owner.values(),
                         .lamport = journal.lamport(),
                         .time = journal.time(),
                         .entries = locks.entries(),
                         .messages = locks.contender().messages()};
        if (group.started()) {
            own.quorum = mutex::quorum_of(config.settings, group.self().member);
            own.remembered = locks.contender().algorithm().remembered().size() + owner.waiters();
        }
        return own;
    }

    [[nodiscard]] Pulse pulse() const {
        Pulse now{group.self(), journal.lamport(), journal.vector(), journal.time(), standing.now()};
        for (const Member member : all_members(group.size())) {
            if (!group.up(member)) now.silent.push_back(member);
        }
        now.messages = locks.contender().messages();
        return now;
    }

    void add_to_checkpoint(LocalState& state) const {
        state.claims = locks.claims();
        state.queued = locks.contender().algorithm().remembered();
        std::erase_if(state.queued, [&](const LockRequest& request) { return request.stamp.by == state.by; });
        state.queued.resize(std::min(state.queued.size(), limits::list_items));
        state.eventcounts = owner.values();
    }

    void started(bool first) override {
        if (first) {
            deeds.load();
            owner.load();
        }
        locks.started();
    }

    void joined() override {
        locks.joined();
        asker.roster_grew();
    }

    void lapsed() override {
        participant.lapsed();
        coordinator.lapsed();
        locks.lapsed();
        asker.lapsed();
        owner.lapsed();
    }

    [[nodiscard]] Hello hello() const override {
        return {locks.contender().algorithm().holds(), deeds.all()};
    }

    void peer_joined(Incarnation peer, const Hello& hello) override {
        deeds.learn(peer.member, hello);
        locks.contender().peer_joined(peer, hello);
        owner.peer_joined(peer);
        asker.roster_grew();
    }

    void peer_left(Incarnation peer) override {
        locks.contender().algorithm().peer_left(peer);
        owner.peer_left(peer);
        participant.peer_left(peer);
        coordinator.peer_left(peer);
    }

    void deliver(Incarnation from, const Payload& payload) override {
        std::visit(Overloaded{[&](const LockMessage& it) { locks.contender().receive(from, it); },
                              [&](const CountMessage& it) {
                                  is_answer(it.verb) ? asker.receive(it) : owner.receive(from, it);
                              },
                              [&](const CutMessage& it) {
                                  is_answer(it.verb) ? coordinator.receive(from, it)
                                                     : participant.receive(from, it);
                              },
                              [](const Hello&) {}},
                   payload);
    }

    const NodeConfig config;
    Io io;
    Storage storage{io, config};
    Journal journal{io, config};
    Formation formation{io, config};
    Group group{io, config, formation, storage, journal, *this};
    StandingReport standing{io, config, group};
    std::function<std::string()> excuse = [this] { return standing.sentence(); };
    Reception reception{io, config};
    Locks locks{io, config, group, journal, excuse};
    std::optional<Loop> loop;
    Deeds deeds{config, group, storage};
    EventcountOwner owner{group, storage, journal, deeds};
    EventcountAsker asker{io, group, journal, deeds, excuse};
    CheckpointParticipant participant{io,      config,  group,
                                      storage, journal, [this](LocalState& it) { add_to_checkpoint(it); }};
    CheckpointCoordinator coordinator{io, group, journal, excuse};
    Surveyor surveyor{io, config, group, locks, [this] { return status(); }};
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
        if (!p.group.accepts(frame)) return;
        p.group.receive(frame);
        if (const auto* survey = std::get_if<Survey>(&frame.body)) p.surveyor.receive(frame.sender, *survey);
        if (const auto* report = std::get_if<Report>(&frame.body)) p.surveyor.receive(frame.sender, *report);
    });
}

void Node::receive(Now now, const Introduce& introduce) {
    parts_->handle(now, [&] { parts_->formation.receive(introduce); });
}

void Node::connected(Now now, ClientId client, Requester who) {
    parts_->handle(now, [&] { parts_->reception.connected(client, std::move(who)); });
}

void Node::receive(Now now, ClientId client, const call::Request& request) {
    parts_->handle(now, [&] {
        const Reception::Admission admission = parts_->reception.admit(client, request);
        if (admission == Reception::Admission::serve) parts_->serve(client, request);
        if (admission == Reception::Admission::expel) parts_->expel(client);
    });
}

void Node::disconnected(Now now, ClientId client) {
    parts_->handle(now, [&] {
        parts_->expel(client);
        parts_->locks.client_stopped(client);
    });
}

void Node::expelled(Now now, ClientId client) {
    parts_->handle(now, [&] { parts_->expel(client); });
}

void Node::saved(Now now, const std::optional<std::string>& error) {
    parts_->handle(now, [&] {
        parts_->storage.saved(error);
        parts_->group.saved();
    });
}

void Node::checkpoint_written(Now now, LamportTime at, const std::optional<std::string>& error) {
    parts_->handle(now, [&] { parts_->participant.written(at, error); });
}

void Node::stop(Now now) {
    parts_->handle(now, [&] {
        if (parts_->standing.stopping()) return;
        parts_->standing.stop();
        parts_->locks.recall();
    });
}

Outbox& Node::step(Now now) {
    parts_->handle(now, [&] { parts_->run_timers(); });
    return parts_->io.out;
}

Instant Node::next_step() const {
    const Parts& p = *parts_;
    return std::min({p.formation.next_step(), p.group.next_step(), p.storage.next_step(), p.locks.next_step(),
                     p.asker.next_step(), p.surveyor.next_step(),
                     p.loop && !p.standing.stopping() ? p.loop->next_step() : never});
}

WallTime Node::time() const {
    return parts_->journal.time();
}

void Node::trace(bool on) {
    parts_->journal.trace(on);
}

Description Node::describe(Now now) {
    Parts& p = *parts_;
    const std::optional<Pulse> latest = pulse(now);
    Description description{p.config.address, p.config.events_port, p.config.settings, p.standing.members()};
    if (!latest) return description;

    std::vector<EventPtr> open = p.locks.open_events();
    std::ranges::copy(p.asker.open_events(), std::back_inserter(open));
    std::ranges::sort(open, {}, [](const EventPtr& event) { return event->seq; });
    description.snapshot = {*latest, std::move(open), p.owner.values()};
    return description;
}

Fetched Node::fetch(const Fetch& query) const {
    return parts_->journal.fetch(query);
}

std::optional<Pulse> Node::pulse(Now now) {
    parts_->handle(now, [] {});
    return parts_->group.started() ? std::optional{parts_->pulse()} : std::nullopt;
}

std::string Node::name_of(Member member) const {
    const Formation& formation = parts_->formation;
    const bool known = formation.formed() && raw(member) < formation.agreement().members.size();
    return known ? formation.name_at(formation.agreement().members[raw(member)]) : "?";
}

}  // namespace raa
