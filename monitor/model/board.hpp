// Follows the checked events to know who holds, who waits and why, and how each node is.
#pragma once

#include <deque>

#include "monitor/model/holds.hpp"
#include "monitor/model/picture.hpp"
#include "monitor/model/registers.hpp"
#include "monitor/model/withdrawals.hpp"

namespace raa::monitor {

class Board : public Observer {
public:
    explicit Board(std::optional<std::string> only_lock) : only_lock_{std::move(only_lock)} {}

    // A live watch says this before its inputs. Without it, the time is that of the latest event.
    void set_time(Instant now) { now_ = now; }
    void note(const std::string& notice) { add_news(notice); }
    [[nodiscard]] Picture picture() const;

    void on_group(const Group& group) override;
    void on_event(const EventPtr& event) override;
    void on_gap(const Gap& gap) override;
    void on_heartbeat(const Heartbeat& heartbeat) override;
    void on_eventcount(Member owner, const EventcountValue& count) override;
    void on_close(Incarnation of, std::uint64_t /*last*/) override { holds_.forget(of); }

private:
    struct Open {
        EventPtr asked;  // its Park or Request, unless that was missed
        EventPtr entered;

        [[nodiscard]] const Event& last() const { return entered ? *entered : *asked; }
    };
    struct Node {
        std::optional<Incarnation> incarnation;
        std::optional<Heartbeat> heartbeat;
        std::optional<Instant> heard;
        // Its clock less ours, from the last few heartbeats. The largest had the shortest delay.
        std::deque<Duration> offsets;
        WallTime latest = WallTime::min();
        LamportTime lamport{};
        bool dropped{};
        bool said_bye{};
        std::optional<WallTime> removed_at;
        std::uint64_t restarts{};
        std::map<std::uint64_t, Open> open;        // by request
        std::map<std::uint64_t, EventPtr> awaits;  // by call
        std::vector<Open> former;  // what earlier incarnations left open, until they are dropped
        std::size_t holds{};
        std::uint64_t passed_over{};
        WallTime passed_over_at;
        Percentiles waits;
        Timeline timeline;

        [[nodiscard]] Activity activity() const;
        void clear();
    };

    Node* find(Member member);
    void apply(const Change& change);
    void fall_silent(Node& node, WallTime noticed) const;
    void meet(Node& node, Incarnation who, WallTime time) const;
    void follow(Node& node, const EventPtr& event);
    void count_entry(Node& node, const event::Enter& enter, WallTime time);
    void add_news(Picture::News news);

    [[nodiscard]] bool heard(const Node& node) const;
    [[nodiscard]] bool silent(Member member) const;
    [[nodiscard]] bool in_a_view(Incarnation who) const;
    [[nodiscard]] Health health(Member member) const;
    [[nodiscard]] WallTime time_at(const Node& node) const;
    void draw_nodes(Picture& picture) const;
    void draw_locks(Picture& picture) const;
    void draw_request(Picture& picture, const Node& node, const Open& open) const;
    void draw_register(Picture& picture, const EventPtr& stored) const;
    void explain(Picture::Lock& lock, const Picture& picture) const;
    static void mark_deadlocks(Picture& picture);

    std::optional<std::string> only_lock_;
    std::optional<Instant> now_;
    WallTime latest_;
    Group group_;
    std::vector<Node> nodes_;
    Holds holds_;
    Withdrawals withdrawals_;
    Registers registers_;
    std::map<std::string, Picture::Eventcount> eventcounts_;
    std::deque<Picture::News> news_;
};

}  // namespace raa::monitor
