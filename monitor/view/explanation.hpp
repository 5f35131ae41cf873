// --explain: the run in sentences, with the messages that order each entry after the last exit, and for an
// overlap those that are missing. It appends to a string.
#pragma once

#include "common/protocol/replies.hpp"
#include "monitor/model/chains.hpp"
#include "monitor/model/holds.hpp"

namespace raa::monitor {

class Explanation : public Observer {
public:
    // `everything` adds HELLO, FINISHED, who meets whom, and each member's copy of a register.
    Explanation(std::string& out, std::optional<std::string> only_lock, bool everything)
        : out_{&out}, only_lock_{std::move(only_lock)}, everything_{everything} {}

    void on_group(const Group& group) override;
    void on_event(const EventPtr& event) override;
    void on_gap(const Gap& gap) override;
    void on_alarm(const Alarm& alarm) override;
    void on_doubt(const Doubt& doubt) override;
    void on_heartbeat(const Heartbeat& /*heartbeat*/) override { end_multicast(); }
    void on_close(Incarnation of, std::uint64_t last) override;
    void on_finish(const Summary& summary) override;

private:
    // Sends of one message to several nodes make one sentence.
    struct Multicast {
        EventPtr first;
        std::string message;
        std::vector<std::string> to;
    };

    [[nodiscard]] bool is_routine(const Event& event) const;
    void add_to_multicast(const EventPtr& event, const event::Send& send);
    void end_multicast();
    [[nodiscard]] std::string decision(const Event& event, const event::Decide& decide) const;
    void tell_order(const Event& entry);
    void tell_missing_chain(const Section& earlier, const Section& later);
    [[nodiscard]] std::string usual_chain(const std::string& leaver, const std::string& enterer) const;

    void say(WallTime time, std::string_view sentence);
    void add(std::string_view sentence);  // to the one before
    [[nodiscard]] std::string name(Incarnation who) const { return group_.printable_name(who.member); }

    std::string* out_;
    std::optional<std::string> only_lock_;
    bool everything_;
    Group group_;
    WallTime time_;
    Holds holds_;
    Replies replies_;
    Chains chains_;
    std::map<std::string, EventPtr> last_exits_;  // by lock
    std::optional<Multicast> multicast_;
};

}  // namespace raa::monitor
