// Writes a run by hand: actors do things and hear from each other, and their events get the right vectors.
#pragma once

#include <deque>

#include "monitor/model/checker.hpp"

namespace raa::monitor {

using namespace std::chrono_literals;
using Events = std::vector<EventPtr>;

// What the actors of a run share.
struct Stage {
    Events events;  // in the order that they happened
    WallTime time{1'800'000'000s};
    std::int64_t last_token{};
};

// One incarnation.
class Actor {
public:
    Actor(Stage& stage, Incarnation incarnation) : id{incarnation}, stage_{&stage} {}

    EventPtr record(event::What what) {
        vector_.set(id, vector_.at(id) + 1);
        lamport_ = LamportTime{raw(lamport_) + 1};
        stage_->time += 1ms;
        return stage_->events.emplace_back(std::make_shared<const Event>(
            Event{id, vector_.at(id), lamport_, vector_, stage_->time + clock_offset, std::move(what)}));
    }

    void know(const Actor& peer) { vector_.set(peer.id, vector_.at(peer.id)); }
    // A message from `sender`, sent just now.
    Actor& hear(const Actor& sender) {
        vector_.observe(sender.vector_);
        lamport_ = std::max(lamport_, sender.lamport_);
        return *this;
    }
    EventPtr drop(const Actor& peer) {
        EventPtr made = record(event::Drop{peer.id, false});
        vector_.erase(peer.id);
        return made;
    }

    EventPtr request(const std::string& lock = "x", Mode mode = Mode::exclusive) {
        const auto client = std::make_shared<const Requester>(Requester{"host", 7, "ann", "backup"});
        return record(event::Request{asked_[lock] = {++requests_, lock, mode}, client});
    }
    EventPtr enter(const std::string& lock = "x", Mode mode = Mode::exclusive) {
        if (!asked_.contains(lock)) asked_[lock] = {++requests_, lock, mode};
        return record(event::Enter{asked_.at(lock), Token{++stage_->last_token}});
    }
    // Asks to take over the hold that began with `entry`.
    Actor& reclaim(const EventPtr& entry) {
        const auto& enter = std::get<event::Enter>(entry->what);
        const auto client = std::make_shared<const Requester>(Requester{"host", 7, "ann", "backup"});
        asked_[enter.subject.lock] = {++requests_, enter.subject.lock, enter.subject.mode};
        reclaim_ = {asked_.at(enter.subject.lock), client, event::Reclaim{entry->by, enter.token}};
        record(reclaim_);
        return *this;
    }
    EventPtr resume() {
        reclaim_.reclaim->resumed = true;
        return record(reclaim_);
    }
    EventPtr withdraw(const std::string& lock = "x") {
        return record(event::Withdraw{asked_.extract(lock).mapped()});
    }
    EventPtr exit(const std::string& lock = "x") {
        return record(event::Exit{asked_.extract(lock).mapped()});
    }
    void visit(const std::string& lock = "x", Mode mode = Mode::exclusive) {
        enter(lock, mode);
        exit(lock);
    }

    EventPtr store(std::uint64_t ballot, std::vector<DurableHold> holds = {}, const std::string& lock = "x") {
        return record(event::Stored{lock, {ballot}, std::move(holds)});
    }
    // Takes a durable hold of `x` for 30 s. Only this node's copy has it so far.
    DurableHold acquire(std::uint64_t ballot, Mode mode = Mode::exclusive, Remarks remarks = {}) {
        const auto client =
            std::make_shared<const Requester>(Requester{"host", 7, "ann", "raa", std::move(remarks)});
        DurableHold hold{mode,    Token{stage_->last_token + 1}, "web1", client, id, stage_->time, 30s,
                         {ballot}};
        request("x", mode);
        store(ballot, {hold});
        enter("x", mode);
        record(event::Exit{.subject = asked_.extract("x").mapped(),
                           .token = hold.token,
                           .reason = event::Reason::stored,
                           .owner = hold.owner});
        return hold;
    }

    [[nodiscard]] Heartbeat heartbeat(Readiness readiness = Readiness::ready,
                                      std::vector<Member> silent = {}) const {
        return {id, lamport_, vector_, stage_->time + clock_offset, readiness, std::move(silent)};
    }
    [[nodiscard]] Snapshot snapshot(Events open = {}) const { return {heartbeat(), std::move(open)}; }

    Incarnation id;
    Duration clock_offset{};

private:
    Stage* stage_;
    VectorClock vector_;
    LamportTime lamport_{};
    std::uint64_t requests_{};
    std::map<std::string, event::Subject> asked_;
    event::Request reclaim_;
};

// Three members, a, b and c, that have joined.
struct Script : Stage {
    Script() {
        for (Actor* actor : {&a, &b, &c}) join(*actor, {&a, &b, &c});
    }

    // A new incarnation of the member, which joins with that view and is added by it.
    Actor& restart(const Actor& old, std::initializer_list<Actor*> view) {
        Actor& fresh = later.emplace_back(*this, Incarnation{old.id.member, old.id.number + 1});
        join(fresh, view);
        for (Actor* peer : view) peer->know(fresh);
        return fresh;
    }

    static Group group() {
        Group made;
        for (const char* name : {"a", "b", "c"}) made.members.push_back({{name, 1234}, name});
        return made;
    }

    Actor a{*this, {Member{0}, 10}};
    Actor b{*this, {Member{1}, 20}};
    Actor c{*this, {Member{2}, 30}};
    std::deque<Actor> later;

private:
    static void join(Actor& actor, std::initializer_list<Actor*> view) {
        actor.record(event::Start{});
        for (const Actor* peer : view) actor.know(*peer);
        actor.record(event::Join{});
    }
};

inline void feed(Checker& checker, const Events& events) {
    for (const EventPtr& event : events) checker.see(event);
}

inline Events without(Events events, const Events& removed) {
    for (const EventPtr& event : removed) std::erase(events, event);
    return events;
}

}  // namespace raa::monitor
