// The part of a run that a diagram shows: all of a short one, and of a longer one the events around its first
// alarm, or else the latest.
#pragma once

#include <deque>
#include <map>
#include <tuple>

#include "monitor/model/registers.hpp"

namespace raa::monitor {

class Excerpt : public Observer {
public:
    static constexpr std::size_t default_capacity = 5'000;

    // What is known of an incarnation beyond its events.
    struct Life {
        std::uint64_t before_window{};  // its events up to this one are here only to begin a bar
        WallTime heard;                 // its latest heartbeat
    };

    explicit Excerpt(std::optional<std::string> only_lock, std::size_t capacity = default_capacity)
        : only_lock_{std::move(only_lock)}, capacity_{capacity} {}

    void on_group(const Group& group) override { group_ = group; }
    void on_window(const Window& window) override;
    void on_event(const EventPtr& event) override;
    void on_alarm(const Alarm& alarm) override;
    void on_heartbeat(const Heartbeat& heartbeat) override;
    void on_finish(const Summary& summary) override { summary_ = summary; }

    // In causal order: the window, after the earlier events whose waits and holds reach into it.
    [[nodiscard]] std::vector<EventPtr> events() const;
    [[nodiscard]] const std::deque<Alarm>& alarms() const { return alarms_; }
    [[nodiscard]] Life life(Incarnation who) const;
    // Whether its member had an incarnation before it, even one that the window no longer shows.
    [[nodiscard]] bool succeeds_another(Incarnation who) const;
    [[nodiscard]] const Group& group() const { return group_; }
    [[nodiscard]] const Summary& summary() const { return summary_; }

    // When the monitor attached to a running group, if the window reaches back to that.
    [[nodiscard]] std::optional<WallTime> attached() const {
        return forgotten_ == 0 ? attached_ : std::nullopt;
    }

    // A sentence that states the window, or nothing if that is the whole run.
    [[nodiscard]] std::string window() const;

private:
    using Call = std::tuple<Incarnation, bool, std::uint64_t>;  // whether an await, and its number

    [[nodiscard]] bool closed() const { return last_ && seen_ >= *last_; }
    void forget_oldest();

    std::optional<std::string> only_lock_;
    std::size_t capacity_;
    Group group_;
    Summary summary_;
    std::deque<EventPtr> window_;
    std::map<Call, EventPtr> open_;  // forgotten events that began something which the window may end
    Registers registers_;            // as they were when the window began
    std::deque<Alarm> alarms_;
    std::map<Incarnation, Life> lives_;
    std::map<Member, Incarnation> first_;
    std::optional<WallTime> attached_;
    std::uint64_t seen_{};
    std::uint64_t forgotten_{};
    std::optional<std::uint64_t> last_;  // once an alarm has fixed where the window ends
};

}  // namespace raa::monitor
