// Finds the messages by which one event happened before another.
#pragma once

#include <deque>
#include <map>

#include "monitor/model/findings.hpp"

namespace raa::monitor {

class Chains {
public:
    struct Hop {
        EventPtr send;
        EventPtr receive;
    };

    void note(const EventPtr& event);  // in causal order
    void forget(Incarnation who);

    // From the node of `cause` to that of `effect`. Empty if there is none among the latest messages.
    [[nodiscard]] std::vector<Hop> between(const Event& cause, const Event& effect) const;
    // The latest message from `sender` that the node of `event` had received by then.
    [[nodiscard]] std::optional<Hop> last_from(Incarnation sender, const Event& event) const;

private:
    [[nodiscard]] std::optional<Hop> bearer(const Event& cause, const Event& effect) const;

    struct Inbox {
        std::map<std::pair<Incarnation, std::uint64_t>, EventPtr> in_flight;  // by sender and number
        std::deque<Hop> received;
    };
    std::map<Incarnation, Inbox> inboxes_;
};

}  // namespace raa::monitor
