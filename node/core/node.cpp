// Wires the parts of a node together. It decides nothing itself.
#include "node/core/node.hpp"

#include "node/core/calls/gate.hpp"
#include "node/core/locks/directions.hpp"
#include "node/core/services/breaks/break_service.hpp"
#include "node/core/services/checkpoint/checkpoint_service.hpp"
#include "node/core/services/deadlock/deadlock_service.hpp"
#include "node/core/services/durable/durable_service.hpp"
#include "node/core/services/durable/expiry_service.hpp"
#include "node/core/services/eventcount/eventcount_service.hpp"
#include "node/core/services/history/history_service.hpp"
#include "node/core/services/members/members_service.hpp"
#include "node/core/services/once/jobs_service.hpp"
#include "node/core/services/once/once_service.hpp"
#include "node/core/services/service_list.hpp"
#include "node/core/services/status/descriptions.hpp"
#include "node/core/services/status/status_service.hpp"
#include "node/core/services/watch/watch_service.hpp"
#include "node/core/services/withdrawals/withdrawal_service.hpp"

namespace raa {

// Every service of a node. They hear each piece of news after the locks, in this order.
using Services = ServiceList<EventcountService, CheckpointService, OnceService, JobsService, DurableService,
                             ExpiryService, MembersService, BreakService, HistoryService, DeadlockService,
                             StatusService, WatchService, WithdrawalService>;

class Node::Parts final : public Locks::Listener {
public:
    Parts(NodeConfig given, Now now, std::vector<Register> stored)
        : config{std::move(given)}, io{now}, registers{io,      config,           group, storage, tokens,
                                                       surveys, std::move(stored)} {
        react();
    }

    // Every input goes through here, so that a lease expiry is noticed before anything is handled.
    void handle(Now now, auto input) {
        if (io.out.stopped || io.out.refused || io.out.settings) return;
        io.now = now;
        group.check_lease();
        input();
        react();
    }

    // Runs the parts until none has anything left for another.
    void react() {
        if (formation.formed() && !group.started()) group.start();
        while (group.transport().deliver_own_messages() || tell_of_registers() || locks.react() ||
               services_react() || storage.run_actions()) {
        }
    }

    // This comes before the locks react, so that a monitor hears of a durable hold's end before the next
    // entry.
    bool tell_of_registers() {
        if (!registers.replica.has_news() || !group.started()) return false;
        for (const std::string& key : registers.replica.take_news()) {
            const auto kind = static_cast<RegisterKind>(key.front());
            const std::string name = key.substr(1);
            services.each([&](auto& service) { service.register_changed(kind, name); });
            if (kind == RegisterKind::lock) locks.register_changed(name);
        }
        return true;
    }

    bool services_react() {
        if (!group.started()) return false;
        bool acted = false;
        services.each([&](auto& service) { acted |= service.react(); });
        if (members.removal() && !locks.stopping()) locks.revoke();
        const std::optional<std::vector<Frame>> early = members.adopt_next();
        if (!early) return acted;
        for (const Frame& frame : *early) receive(frame);
        return true;
    }

    void receive(const Frame& frame) {
        if (!members.admit(frame)) return;
        services.each([&](auto& service) { service.before_frame(frame); });
        group.receive(frame);
        std::visit(Overloaded{[](const OneOf<Segment, Ping, Bye> auto& /*for the group alone*/) {},
                              [&](const Pong& it) { registers.sweeps.hear(frame.sender, it); },
                              [&](const SurveyQuestion& it) { answer(frame.sender, it); },
                              [&](const SurveyAnswer& it) { surveys.receive(frame.sender, it); },
                              [&](const auto& it) { services.on_mail(frame.sender, it); }},
                   frame.body);
    }

    void answer(std::optional<Member> from, const SurveyQuestion& question) {
        const Questioner asker{from, question.survey};
        std::visit(Overloaded{[&](const RoundQuery& it) { registers.rounds.answer(asker, it); },
                              [&](const SweepQuery& it) { registers.sweeps.answer(asker, it); },
                              [&](const auto& it) { services.on_question(asker, it); }},
                   question.query);
    }

    void receive(ClientId client, const call::Request& request) {
        directions.give(client, request);
        const SessionTable::Admission admission = sessions.admit(client, request);
        if (admission == SessionTable::Admission::evict) evict(client);
        if (admission != SessionTable::Admission::serve) return;
        std::visit(Overloaded{[](const call::Hello& /*the table of sessions has answered it*/) {},
                              [&](const call::Release& it) {
                                  locks.release(client, it);
                                  calls.give_up({client, it.id});
                              },
                              [&](const call::Inspect& it) {
                                  it.watch.value_or(false)
                                      ? serve(client, call::Watch{it.id, it.lock.value_or("")})
                                      : serve(client, it);
                              },
                              [&](const auto& it) { serve(client, it); }},
                   request);
    }

    void serve(ClientId client, const auto& asked) {
        const ClientSession& session = sessions.at(client);
        std::optional<call::Failed> refusal = refusal_of(asked.rules(), session, config);
        if (!refusal && session.origin.prefixes) refusal = refusal_of(asked.names(), session);
        if (refusal) {
            refusal->id = asked.id;
            return io.reply(client, std::move(*refusal));
        }
        if constexpr (requires { locks.on_call(client, asked); }) {
            locks.on_call(client, asked);
        } else if (const std::optional<OpenCall> call =
                       calls.open({client, asked.id}, session, asked.rules())) {
            services.on_call(*call, asked);
        }
    }

    void evict(ClientId client) {
        sessions.evict(client);
        locks.client_evicted(client);
        calls.client_gone(client);
        sessions.prune(client);
    }

    void run_timers() {
        formation.step();
        react();
        group.step();
        locks.step();
        if (readiness.announce()) locks.refuse_tries();
        react();
        services.each([](auto& service) { service.step(); });
        calls.step();
        // A round may go on to its next phase, or end and be followed by another, without leaving this node.
        do {
            registers.step();
            surveys.step();
            react();
        } while (std::min(surveys.next_step(), registers.rounds.next_step()) <= io.now.steady);
        if (handing_over) locks.hand_over();  // again, since a release may have left a permission
        group.transport().flush(handing_over);
        if (StoredState* state = storage.step()) {
            registers.replica.add_to_save(io.out);
            if (group.started()) services.each([&](const auto& service) { service.add_to_state(*state); });
        }
        end_if_done();
    }

    void end_if_done() {
        const std::optional<MembersService::Removal>& removal = members.removal();
        const bool stored = !removal || removal->stored || storage.fault();
        const bool done = locks.stopping() && !locks.has_holders() && stored;
        if (done && group.started()) group.say_bye();
        io.out.stopped = handing_over || done;
        io.out.handed_over = handing_over;
        if (io.out.stopped && removal) {
            sessions.turn_all_away(removal->text + "; use one of those");
            io.out.refused = removal->failure;
        }
    }

    [[nodiscard]] Instant next_step() const {
        Instant next =
            std::min({formation.next_step(), group.next_step(), storage.next_step(), locks.next_step(),
                      registers.next_step(), surveys.next_step(), calls.next_step()});
        services.each([&](const auto& service) { next = std::min(next, service.next_step()); });
        return next;
    }

    void deliver(Incarnation from, const Payload& payload) {
        std::visit(Overloaded{[](const PeerHello& /*the group has reported it as peer_joined*/) {},
                              [](const UnknownMessage& /*of a later release*/) {},
                              [&](const LockMessage& it) { locks.host().receive(from, it); },
                              [&](const SlotMessage& it) { locks.receive(from, it); },
                              [&](const auto& it) { services.on_message(from, it); }},
                   payload);
    }

    void requested(const ClientRequest& request) override {
        services.each([&](auto& service) { service.requested(request); });
    }

    void holders_changed(const ClientRequest& request) override {
        services.each([&](auto& service) { service.holders_changed(request); });
    }

    void serve_again(ClientId client, const call::Durable& call) override { serve(client, call); }

    const NodeConfig config;
    Io io;
    Storage storage{io, config};
    LamportClock clock{storage.draft().last_checkpoint};
    Journal journal{io, config, clock};
    Tokens tokens;
    Formation formation{io, config, storage};
    Group group{io,    config,  formation, storage,
                clock, journal, tokens,    std::bind_front(&Parts::deliver, this)};
    Surveys surveys{io, config, group, [this](const SurveyQuestion& it) { answer(std::nullopt, it); }};
    Registers registers;
    SessionTable sessions{io, config};
    Locks locks{io,       config, group,
                journal,  tokens, registers,
                sessions, *this,  [this] { return readiness.summary(); }};
    ReadinessTracker readiness{io, config, group, locks};
    Directions directions{io, config, group, sessions, locks};
    OpenCalls calls{io};
    Core core{config, io,       storage, clock,     journal, formation,
              group,  sessions, locks,   readiness, surveys, registers};
    Services services{core};
    // It decides which frames belong to this node's group, and when the node is no member any more.
    MembersService& members = services.get<MembersService>();
    bool handing_over = false;
};

Node::Node(NodeConfig config, Now now, std::vector<Register> registers)
    : parts_{std::make_unique<Parts>(std::move(config), now, std::move(registers))} {}

Node::~Node() = default;

void Node::receive(Now now, const Frame& frame) {
    Parts& p = *parts_;
    p.handle(now, [&] { p.group.started() ? p.receive(frame) : p.formation.receive(frame); });
}

void Node::receive(Now now, const Introduce& introduce) {
    parts_->handle(now, [&] { parts_->formation.receive(introduce); });
}

void Node::refused_version(Now now, std::string why) {
    parts_->handle(now, [&] { parts_->readiness.refused_version(std::move(why)); });
}

void Node::connected(Now now, ClientId client, Requester who, Origin origin) {
    parts_->handle(now, [&] { parts_->sessions.connected(client, std::move(who), origin); });
}

void Node::receive(Now now, ClientId client, const call::Request& request) {
    parts_->handle(now, [&] { parts_->receive(client, request); });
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
    parts_->services.get<WatchService>().set_congested(client, congested);
}

void Node::set_client_list(ClientListState list) {
    parts_->group.set_client_list(std::move(list));
}

void Node::saved(Now now, const std::optional<std::string>& error) {
    parts_->handle(now, [&] {
        if (!error) parts_->registers.replica.saved();
        parts_->storage.saved(error, parts_->registers.replica.size_of_save());
    });
}

void Node::state_lost(Now now) {
    parts_->handle(now, [&] {
        parts_->registers.replica.lost();
        parts_->storage.lost();
    });
}

void Node::history_read(Now now, Questioner asked_by, HistoryPage page) {
    parts_->handle(now, [&] { parts_->services.get<HistoryService>().page_read(asked_by, std::move(page)); });
}

void Node::checkpoint_written(Now now, LamportTime at, const std::optional<std::string>& error) {
    parts_->handle(now, [&] { parts_->services.get<CheckpointService>().written(at, error); });
}

void Node::stop(Now now) {
    parts_->handle(now, [&] {
        if (!parts_->locks.stopping()) parts_->locks.revoke();
    });
}

void Node::hand_over(Now now) {
    Parts& p = *parts_;
    p.handle(now, [&] {
        if (p.locks.stopping() || !p.locks.can_hand_over()) return;
        p.io.info("leaves its clients' holds to its successor");
        p.locks.hand_over();
        p.journal.record(event::HandOver{});
        p.handing_over = true;
    });
    stop(now);
}

Outbox& Node::step(Now now) {
    parts_->handle(now, [&] { parts_->run_timers(); });
    return parts_->io.out;
}

Instant Node::next_step() const {
    return parts_->next_step();
}

bool Node::ready() const {
    return parts_->readiness.now() == Readiness::ready;
}

Settings Node::settings() const {
    return parts_->group.settings();
}

WallTime Node::time() const {
    return parts_->journal.time();
}

call::Status Node::own_status(Now now) {
    parts_->handle(now, [] {});
    call::Status status = local_status(parts_->core);
    status.claims = parts_->locks.claims();
    add_durable_claims(parts_->core, std::nullopt, status.claims);
    if (status.self) status.members.at(raw(*status.self)).disk_fault = parts_->storage.fault();
    return status;
}

std::vector<JobHistory> Node::jobs() const {
    return parts_->services.get<JobsService>().some_jobs();
}

void Node::trace(bool on) {
    parts_->journal.trace(on);
}

Description Node::describe(Now now, const Describe& query) {
    parts_->handle(now, [] {});
    return description_of(parts_->core, query);
}

Fetched Node::fetch(const Fetch& query) const {
    return parts_->journal.fetch(query);
}

std::optional<Heartbeat> Node::heartbeat(Now now) {
    parts_->handle(now, [] {});
    return parts_->group.started() ? std::optional{heartbeat_of(parts_->core)} : std::nullopt;
}

std::string Node::name_of(Member member) const {
    const Members& members = parts_->group.members();
    return members.list().has_seat(member) ? parts_->formation.name_at(members.address(member)) : "?";
}

}  // namespace raa
