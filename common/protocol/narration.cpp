#include "common/protocol/narration.hpp"

#include <fmt/format.h>

#include <array>

#include "common/protocol/lock_names.hpp"
#include "common/text/duration.hpp"
#include "common/text/text.hpp"

namespace raa {
namespace {

std::string lock_of(const event::Subject& subject) {
    return printable_lock(subject.lock) + (subject.mode == Mode::shared ? " (shared)" : "");
}

std::string_view because(event::Reason reason) {
    switch (reason) {
    case event::Reason::released:
        return "";
    case event::Reason::client_gone:
        return ": its client is gone";
    case event::Reason::client_silent:
        return ": its client stopped renewing";
    case event::Reason::busy:
        return ": it is busy";
    case event::Reason::timeout:
        return ": time is up";
    case event::Reason::unavailable:
        return ": the node is drained, or lacks an answer";
    case event::Reason::lease_lost:
        return ": the lease is lost";
    case event::Reason::stopping:
        return ": the node is stopping";
    case event::Reason::stored:
        return ": its owner holds it already";
    case event::Reason::expired:
        return ": its time is up";
    }
    return "";
}

// An algorithm knows no names, and its words are published as they are.
constexpr std::array<std::pair<std::string_view, std::string_view>, 13> named_reasons{{
    {"not interested", "{decider} does not want {lock}"},
    {"holding the lock", "{decider} holds {lock}"},
    {"about to enter", "{decider} is about to enter {lock}"},
    {"both requests are shared", "{decider} and {asker} both want to share {lock}"},
    {"waiting with an earlier stamp", "{decider} wants {lock} too, with an earlier stamp than {asker}"},
    {"its stamp is earlier", "{decider} wants {lock} too, but {asker} has the earlier stamp"},
    {"a tie, and this is the lower member",
     "{decider} and {asker} tie for {lock}, and {decider} is the lower member"},
    {"a tie, and it is the lower member",
     "{decider} and {asker} tie for {lock}, and {asker} is the lower member"},
    {"it was deferred, and its turn has come", "{decider} had deferred {asker}, and is now out of its way"},
    {"it reclaims a hold", "{asker} reclaims a hold of {lock}"},
    {"it is now in the queue", "{decider} has put {asker} in its queue for {lock}"},
    {"the vote is free, and nobody earlier waits",
     "{decider} has a free vote for {lock}, and nobody waits ahead of {asker}"},
    {"the vote is taken", "{decider} has given its vote for {lock} to another request"},
}};

class Narrator {
public:
    Narrator(const Event& event, const NameOf& name_of_member) : event_{&event}, name_of_{&name_of_member} {}

    std::string operator()(const event::Request& it) const {
        if (it.reclaim && it.reclaim->resumed) {
            return fmt::format("resumes the hold of {} that {} granted (token {})", lock_of(it.subject),
                               peer(it.reclaim->grantor), raw(it.reclaim->token));
        }
        if (it.reclaim)
            return fmt::format("asks to reclaim {} at t={}", lock_of(it.subject), raw(event_->lamport));
        const Remarks& remarks = it.client->remarks;
        std::string text = fmt::format("requests {} at t={}", lock_of(it.subject), raw(event_->lamport));
        if (remarks.limit && remarks.slot)
            text += fmt::format(", with slot {} of {}", *remarks.slot, *remarks.limit);
        if (remarks.label && !LockName{it.subject.lock}.internal())
            text += ", label " + quote(*remarks.label);
        return text;
    }
    std::string operator()(const event::Enter& it) const {
        std::string passing;
        for (const Incarnation silent : it.passed_over.value_or(std::vector<Incarnation>{}))
            passing += (passing.empty() ? ", passing over " : " and ") + peer(silent);
        return fmt::format("enters {}{} after waiting {}{} (token {}){}", lock_of(it.subject),
                           it.slot ? fmt::format(" in slot {}", *it.slot) : "", approximately(it.waited),
                           passing, raw(it.token), it.retained ? ", by retention, with no messages" : "");
    }
    std::string operator()(const event::Exit& it) const {
        if (it.owner)
            return fmt::format("has stored a durable hold of {} for {}", lock_of(it.subject),
                               quote(*it.owner));
        return fmt::format("leaves {} after {}{}", lock_of(it.subject), approximately(it.held),
                           because(it.reason));
    }
    std::string operator()(const event::Withdraw& it) const {
        return fmt::format("gives up on {}{}", lock_of(it.subject), because(it.reason));
    }
    std::string operator()(const event::SetAside& it) const {
        return fmt::format("sets aside the requests that a client has withdrawn from {}", peer(it.peer));
    }
    std::string operator()(const event::Released& it) const {
        return fmt::format("hears that a client has released the hold of {} that {} granted (token {})",
                           printable(it.lock), peer(it.grantor), raw(it.token));
    }
    std::string operator()(const event::Park& it) const {
        return fmt::format("wants {}, and will ask as soon as it may", lock_of(it.subject));
    }
    std::string operator()(const event::Start& it) const {
        return it.after ? "starts over as a new incarnation" : "starts";
    }
    std::string operator()(const event::Join& /*unused*/) const { return "joins the group"; }
    std::string operator()(const event::Add& it) const { return fmt::format("meets {}", peer(it.peer)); }
    std::string operator()(const event::Drop& it) const {
        return fmt::format("drops {}, {}", peer(it.peer),
                           it.bye ? "which said BYE" : "whose lease has run out");
    }
    std::string operator()(const event::LeaseExpired& /*unused*/) const {
        return "loses its lease: no majority renewed it in time";
    }
    std::string operator()(const event::HandOver& /*unused*/) const {
        return "stops for a restart, and leaves its holds to be reclaimed";
    }
    std::string operator()(const event::Bye& /*unused*/) const { return "says BYE and stops"; }
    std::string operator()(const event::Send& it) const {
        return fmt::format("sends {} to {}, message timestamp {}", tell(it), peer(it.peer),
                           raw(it.timestamp));
    }
    std::string operator()(const event::Receive& it) const {
        return fmt::format("receives {} from {}, message timestamp {}", tell(it), peer(it.peer),
                           raw(it.timestamp));
    }
    std::string operator()(const event::Decide& it) const {
        const std::string why = reason_for(it, event_->by.member, *name_of_);
        if (it.deferred && it.stamp.by == event_->by) {
            return fmt::format("keeps its own request for {} (t={}) waiting: {}", printable_lock(it.lock),
                               raw(it.stamp.time), why);
        }
        if (it.stamp.by == event_->by) {
            return fmt::format("votes for its own request for {} (t={})", printable_lock(it.lock),
                               raw(it.stamp.time));
        }
        return fmt::format("{} the request of {} for {} (t={}): {}", it.deferred ? "defers" : "answers",
                           name(it.stamp.by.member), printable_lock(it.lock), raw(it.stamp.time), why);
    }
    std::string operator()(const event::Advance& it) const {
        return fmt::format("advances {} to {}", printable(it.eventcount), it.value);
    }
    std::string operator()(const event::Await& it) const {
        return fmt::format("awaits {} >= {}", printable(it.eventcount), it.value);
    }
    std::string operator()(const event::Awaited& it) const {
        return it.value ? fmt::format("sees {} reach {}", printable(it.eventcount), *it.value)
                        : fmt::format("stops awaiting {}", printable(it.eventcount));
    }
    std::string operator()(const event::Checkpoint& it) const {
        return fmt::format("saves its state for the checkpoint at T={}", raw(it.at));
    }
    std::string operator()(const event::ClockJump& it) const {
        return fmt::format("sets its clock forward {} to follow {}", approximately(it.jump),
                           name(it.following));
    }
    std::string operator()(const event::Stored& it) const {
        std::string holds = it.holds.empty() ? "no hold" : fmt::format("{} holds", it.holds.size());
        if (it.holds.size() == 1)
            holds = fmt::format("token {} ({})", raw(it.holds[0].token), tell(it.holds[0]));
        return fmt::format("accepts {} in the register of {}, at ballot {}", holds, printable(it.lock),
                           it.ballot.number);
    }
    std::string operator()(const event::Freed& it) const {
        const DurableHold& hold = *it.hold;
        return fmt::format("ends the {} of {}{} (token {}){}",
                           hold.is_at_least() ? "--at-least" : "durable hold", printable(it.lock),
                           hold.is_at_least() ? "" : " for " + quote(hold.owner), raw(hold.token),
                           hold.broken ? ": it was broken" : because(it.reason));
    }

private:
    [[nodiscard]] std::string name(Member member) const { return printable((*name_of_)(member)); }
    [[nodiscard]] std::string peer(Incarnation who) const {
        if (who == event_->by) return name(who.member);
        return who.member == event_->by.member ? "its former self" : name(who.member);
    }

    const Event* event_;
    const NameOf* name_of_;
};

}  // namespace

std::string tell(const Event& event, const NameOf& name_of_member) {
    return std::visit(Narrator{event, name_of_member}, event.what);
}

std::string tell(const event::Passage& message) {
    std::string text = printable(message.kind);
    if (message.lock && message.stamp)
        text += fmt::format(" for {} (request t={})", printable_lock(*message.lock), raw(*message.stamp));
    if (message.eventcount) text += " " + printable(*message.eventcount);
    if (message.value)
        text += fmt::format(" {} {}", message.kind == name_of(CountVerb::value) ? "=" : ">=", *message.value);
    if (message.call) text += fmt::format(" (call {})", *message.call);
    if (message.at) text += fmt::format(" for the checkpoint at T={}", raw(*message.at));
    return text;
}

std::string tell(const DurableHold& hold) {
    const std::optional<Duration> left = hold.time_left();
    return fmt::format("{}{}, {}", hold.broken ? "broken, " : "",
                       hold.is_at_least() ? "kept by --at-least" : "owner " + quote(hold.owner),
                       left ? approximately(*left) + " left" : "never expires");
}

std::string reason_for(const event::Decide& decision, Member decider, const NameOf& name_of_member) {
    for (const auto& [why, named] : named_reasons) {
        if (why != decision.why) continue;
        const Member asker = decision.stamp.by.member;
        return fmt::format(fmt::runtime(named), fmt::arg("decider", printable(name_of_member(decider))),
                           fmt::arg("asker", (asker == decider ? "another client of " : "") +
                                                 printable(name_of_member(asker))),
                           fmt::arg("lock", printable_lock(decision.lock)));
    }
    return printable(decision.why);
}

}  // namespace raa
