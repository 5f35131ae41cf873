#include "common/protocol/narration.hpp"

#include <fmt/format.h>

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
    }
    return "";
}

std::string message_text(const event::Passage& passage) {
    std::string text = printable(passage.kind);
    if (passage.lock && passage.stamp) {
        text += fmt::format("({}, t={})", printable_lock(*passage.lock), raw(*passage.stamp));
    }
    return text;
}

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
        return fmt::format("enters {} after waiting {}{} (token {})", lock_of(it.subject),
                           approximately(it.waited), passing, raw(it.token));
    }
    std::string operator()(const event::Exit& it) const {
        return fmt::format("leaves {} after {}{}", lock_of(it.subject), approximately(it.held),
                           because(it.reason));
    }
    std::string operator()(const event::Withdraw& it) const {
        return fmt::format("gives up on {}{}", lock_of(it.subject), because(it.reason));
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
    std::string operator()(const event::Bye& /*unused*/) const { return "says BYE and stops"; }
    std::string operator()(const event::Send& it) const {
        return fmt::format("sends {} to {}, timestamp {}", message_text(it), peer(it.peer),
                           raw(it.timestamp));
    }
    std::string operator()(const event::Receive& it) const {
        return fmt::format("receives {} from {}, timestamp {}", message_text(it), peer(it.peer),
                           raw(it.timestamp));
    }
    std::string operator()(const event::Decide& it) const {
        if (it.deferred && it.stamp.by == event_->by) {
            return fmt::format("keeps its own request for {} (t={}) waiting: {}", printable_lock(it.lock),
                               raw(it.stamp.time), printable(it.why));
        }
        if (it.stamp.by == event_->by) {
            return fmt::format("votes for its own request for {} (t={})", printable_lock(it.lock),
                               raw(it.stamp.time));
        }
        return fmt::format("{} the request of {} for {} (t={}): {}", it.deferred ? "defers" : "answers",
                           name(it.stamp.by.member), printable_lock(it.lock), raw(it.stamp.time),
                           printable(it.why));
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

private:
    [[nodiscard]] std::string name(Member member) const { return printable((*name_of_)(member)); }
    [[nodiscard]] std::string peer(Incarnation who) const {
        if (who == event_->by) return "it";
        return who.member == event_->by.member ? "its former self" : name(who.member);
    }

    const Event* event_;
    const NameOf* name_of_;
};

}  // namespace

std::string tell(const Event& event, const NameOf& name_of_member) {
    return std::visit(Narrator{event, name_of_member}, event.what);
}

}  // namespace raa
