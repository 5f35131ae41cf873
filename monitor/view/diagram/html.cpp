// Writes the run into the page as JSON. scene.js describes the fields; the page's scripts do the drawing.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "common/protocol/lock_names.hpp"
#include "common/text/duration.hpp"
#include "common/text/text.hpp"
#include "monitor/model/holds.hpp"
#include "monitor/view/diagram/causality.hpp"
#include "monitor/view/diagram/diagram.hpp"

namespace raa::monitor {
namespace {

using Json = nlohmann::json;

constexpr std::string_view page{
#include "page.inc"
};
constexpr std::string_view placeholder = "@RUN@";

std::string_view label(Fault fault) {
    switch (fault) {
    case Fault::zombie:
        return "HELD AFTER ITS DROP";
    case Fault::token:
        return "TOKEN DID NOT RISE";
    case Fault::overlap:
        break;
    }
    return "OVERLAP";
}

std::string id_of(const HoldName& hold) {
    return fmt::format("{}-{} {} {}", raw(hold.grantor.member), hold.grantor.number, raw(hold.token),
                       printable_lock(hold.lock));
}

class RunWriter {
public:
    explicit RunWriter(const Excerpt& excerpt) : excerpt_{&excerpt}, events_{excerpt.events()} {
        if (!events_.empty()) origin_ = events_.front()->time;
        // Those that are only mentioned come first, as they ended before the window began.
        std::map<Incarnation, WallTime> born;
        for (const EventPtr& event : events_) born.emplace(event->by, event->time);
        for (const EventPtr& event : events_) {
            for (const auto& entry : event->vector.entries()) born.emplace(entry.of, WallTime{});
            end_ = std::max({end_, event->time, excerpt.life(event->by).heard});
        }
        std::vector<std::pair<WallTime, Incarnation>> order;
        order.reserve(born.size());
        for (const auto& [who, time] : born) order.emplace_back(time, who);
        std::ranges::sort(order);
        for (const auto& [time, who] : order) life(who);
    }

    Json run() {
        const Group& group = excerpt_->group();
        const Summary& summary = excerpt_->summary();
        Json run;
        run["events"] = events();
        run["alarms"] = alarms();
        add_lanes(run);
        run["algorithm"] = name_of(group.settings.algorithm);
        run["verdict"] = name_of(summary.verdict());
        run["totals"] =
            fmt::format("{} entries, {} overlaps, {}{} events missed{}", summary.entries, summary.overlaps,
                        summary.unproved > 0 ? fmt::format("{} unproved, ", summary.unproved) : "",
                        summary.missed, summary.unwatched.empty() ? "" : ", some of the run not watched");
        run["window"] = excerpt_->window();
        run["origin"] = origin_.time_since_epoch().count();
        const bool reaches_back =
            std::ranges::any_of(events_, [&](const EventPtr& it) { return is_early(*it); });
        if (const std::optional<WallTime> time = excerpt_->attached(); time && reaches_back)
            run["attached"] = (*time - origin_).count();
        return run;
    }

private:
    [[nodiscard]] bool is_early(const Event& event) const {
        return event.seq <= excerpt_->life(event.by).before_window;
    }

    // One for each member, but for those that were removed before the window began.
    void add_lanes(Json& run) {
        const Group& group = excerpt_->group();
        run["nodes"] = run["roles"] = Json::array();
        const std::size_t members = ordinals_.empty() ? 0 : raw(ordinals_.rbegin()->first) + 1U;
        std::map<Member, std::size_t> lanes;
        for (std::size_t index = 0; index < std::max(members, group.members.size()); ++index) {
            const auto member = static_cast<Member>(index);
            if (group.removed(member) && !ordinals_.contains(member)) continue;
            lanes.emplace(member, lanes.size());
            const Role role = group.has_seat(member) ? group.role(member) : Role::voter;
            run["nodes"].push_back(group.printable_name(member));
            run["roles"].push_back(role == Role::voter ? "" : name_of(role));
        }
        for (const auto& [who, life] : life_of_) lives_[life]["node"] = lanes.at(who.member);
        run["lives"] = lives_;
    }

    std::size_t life(Incarnation who) {
        const auto [known, fresh] = life_of_.emplace(who, lives_.size());
        if (fresh) {
            lives_.push_back({{"ordinal", ++ordinals_[who.member]},
                              {"heard", (excerpt_->life(who).heard - origin_).count()}});
        }
        return known->second;
    }

    Json events() {
        const Causality causality{events_};
        Json steps = Json::array();
        Holds holds;
        Registers registers;
        for (const EventPtr& event : events_) {
            Json step;
            step["life"] = life(event->by);
            step["text"] = holds.narrate(event, excerpt_->group());
            step["lamport"] = raw(event->lamport);
            step["time"] = (event->time - origin_).count();
            step["after"] = causality.place(steps.size()).after;
            Json& vector = step["vector"] = Json::array();
            for (const auto& [who, seq] : event->vector.entries()) {
                vector.push_back(life(who));
                vector.push_back(seq);
            }
            if (is_early(*event)) step["early"] = true;
            if (const event::Subject* subject = subject_of(*event)) {
                step["id"] = fmt::format("request {} {}", life(event->by), subject->request);
                step["lock"] = printable_lock(subject->lock);
                if (subject->mode == Mode::shared) step["shared"] = true;
            }
            if (const std::optional<std::uint64_t> seal = seal_of(*event)) step["seal"] = *seal;
            if (goes_inside(*event)) step["hold"] = id_of(hold_of(*event));
            if (registers.note(event)) add_holds(step, value_of(event), event->time);
            std::visit(
                [&](const auto& what) {
                    step["kind"] = what.tag;
                    add(step, event->by, what);
                },
                event->what);
            steps.push_back(std::move(step));
        }
        return steps;
    }

    [[nodiscard]] Json alarms() const {
        std::map<EventPtr, std::size_t> index;
        for (const EventPtr& event : events_) index.emplace(event, index.size());
        const auto bar_of = [&](const Section& section) -> Json {
            if (section.durable) return id_of(hold_of(*section.enter));
            return index.contains(section.enter) ? Json(index.at(section.enter)) : Json{};
        };
        Json alarms = Json::array();
        for (const Alarm& alarm : excerpt_->alarms()) {
            const Json bars = Json::array({bar_of(alarm.first), bar_of(alarm.second.value_or(alarm.first))});
            if (!bars[0].is_null() && !bars[1].is_null())
                alarms.push_back({{"label", label(alarm.fault)}, {"enters", bars}});
        }
        return alarms;
    }

    [[nodiscard]] std::string name(Incarnation peer, Incarnation by) const {
        return peer.member == by.member ? "its former self" : excerpt_->group().printable_name(peer.member);
    }

    std::string about(const std::string& lock, LamportTime stamp, Incarnation requester) {
        return fmt::format("{} {} {}", life(requester), raw(stamp), printable_lock(lock));
    }

    void add_passage(Json& step, Incarnation from, Incarnation to, const event::Passage& it) {
        step["id"] = fmt::format("message {} {} {}", life(from), life(to), it.number);
        step["peer"] = life(it.peer);
        step["verb"] = printable(it.kind);
        step["timestamp"] = raw(it.timestamp);
        const event::Passage gist{.kind = it.kind, .eventcount = it.eventcount, .value = it.value};
        step["label"] = fmt::format("{} @{}", tell(gist), raw(it.timestamp));
        if (it.lock) step["lock"] = printable_lock(*it.lock);
        if (it.lock && it.stamp) step["about"] = about(*it.lock, *it.stamp, to);
    }

    // What each kind of event adds to its step.
    void add(Json& /*step*/, Incarnation /*by*/, const auto& /*it*/) {}
    void add(Json& step, Incarnation by, const event::Send& it) { add_passage(step, by, it.peer, it); }
    void add(Json& step, Incarnation by, const event::Receive& it) { add_passage(step, it.peer, by, it); }
    void add(Json& step, Incarnation /*by*/, const event::Request& it) {
        if (it.reclaim && !it.reclaim->resumed) step["label"] = "reclaims " + printable_lock(it.subject.lock);
    }
    void add(Json& step, Incarnation by, const event::Enter& it) {
        if (!it.passed_over) return;
        std::string names;
        for (const Incarnation peer : *it.passed_over) {
            names += (names.empty() ? "" : ", ") + name(peer, by);
        }
        step["label"] = "passes over " + names;
    }
    void add(Json& step, Incarnation by, const event::Decide& it) {
        // No arrow shows that a silent member's request holds ours up.
        if (it.stamp.by == by && it.why.ends_with("in the way")) step["label"] = printable(it.why);
        step["lock"] = printable_lock(it.lock);
        step["about"] = about(it.lock, it.stamp.time, it.stamp.by);
        step["deferred"] = it.deferred;
        if (excerpt_->group().uses_votes() && it.stamp.by == by && !it.deferred) step["ownVote"] = true;
    }
    void add(Json& step, Incarnation by, const event::Stored& it) {
        step["lock"] = printable(it.lock);
        for (const DurableHold& hold : it.holds) {
            if (hold.renewal == it.ballot && it.ballot.by == by && hold.ttl)
                step["label"] =
                    fmt::format("{}: {} left", printable(it.lock), approximately(*hold.time_left()));
        }
    }
    // For the first copy of a register's latest value.
    void add_holds(Json& step, const event::Stored& it, WallTime time) const {
        Json& holds = step["stored"] = Json::array();
        for (DurableHold hold : it.holds) {
            hold.age += end_ - time;
            holds.push_back({{"hold", id_of({hold.grantor, hold.token, it.lock})},
                             {"owner", printable(hold.owner)},
                             {"shared", hold.mode == Mode::shared},
                             {"broken", hold.broken.has_value()},
                             {"left", hold.ttl ? approximately(*hold.time_left()) : ""}});
        }
    }
    void add(Json& step, Incarnation /*by*/, const event::Freed& it) {
        step["lock"] = printable(it.lock);
        step["label"] =
            fmt::format("{}: {}", printable(it.lock), it.hold->broken ? "broken" : name_of(it.reason));
    }
    void add(Json& step, Incarnation by, const event::SetAside& it) {
        step["seal"] = it.seal;
        step["label"] = "withdrawn from " + name(it.peer, by);
    }
    void add(Json& step, Incarnation by, const event::Drop& it) {
        step["peer"] = life(it.peer);
        step["bye"] = it.bye;
        step["label"] = "drops " + name(it.peer, by);
    }
    void add(Json& step, Incarnation by, const event::Await& it) {
        step["id"] = fmt::format("await {} {}", life(by), it.call);
        step["label"] = fmt::format("awaits {} ≥ {}", printable(it.eventcount), it.value);
    }
    void add(Json& step, Incarnation by, const event::Awaited& it) {
        step["id"] = fmt::format("await {} {}", life(by), it.call);
    }
    void add(Json& step, Incarnation /*by*/, const event::Advance& it) {
        step["label"] = fmt::format("{} = {}", printable(it.eventcount), it.value);
    }
    void add(Json& step, Incarnation /*by*/, const event::Checkpoint& it) { step["at"] = raw(it.at); }
    void add(Json& step, Incarnation /*by*/, const event::ClockJump& it) {
        step["label"] = "clock +" + approximately(it.jump);
    }
    void add(Json& step, Incarnation by, const event::Start& it) {
        if (it.after) {
            step["label"] = "starts over";
        } else if (lives_[life(by)]["ordinal"] > 1 || excerpt_->succeeds_another(by)) {
            step["label"] = step["text"] = "restarts";
        } else {
            step["label"] = "starts";
        }
    }
    void add(Json& step, Incarnation /*by*/, const event::Join& /*it*/) { step["label"] = "joins"; }
    void add(Json& step, Incarnation /*by*/, const event::Bye& /*it*/) { step["label"] = "stops"; }
    void add(Json& step, Incarnation /*by*/, const event::HandOver& /*it*/) {
        step["label"] = "stops for a restart";
    }
    void add(Json& step, Incarnation /*by*/, const event::LeaseExpired& /*it*/) {
        step["label"] = "lease lost";
    }

    const Excerpt* excerpt_;
    std::vector<EventPtr> events_;
    WallTime origin_;
    WallTime end_;  // the latest sign of any node
    std::map<Incarnation, std::size_t> life_of_;
    std::map<Member, int> ordinals_;
    Json lives_ = Json::array();
};

}  // namespace

std::string html_page(const Excerpt& excerpt) {
    const std::size_t place = page.find(placeholder);
    std::string html{page.substr(0, place)};
    // Inside a script element, only a '<' can end the data early.
    for (const char c : RunWriter{excerpt}.run().dump(-1, ' ', false, Json::error_handler_t::replace)) {
        html += c == '<' ? std::string_view{"\\u003c"} : std::string_view{&c, 1};
    }
    return html.append(page.substr(place + placeholder.size()));
}

}  // namespace raa::monitor
