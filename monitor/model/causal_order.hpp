// Causal delivery (Birman, Schiper and Stephenson 1991): an event is held back until every event that its
// vector counts has been delivered, or given up. An incarnation that follows a lease expiry also waits for
// the end of the one before it, which no vector records.
#pragma once

#include <map>

#include "monitor/model/findings.hpp"

namespace raa::monitor {

// Events that are known to exist and have not arrived.
struct Missing {
    Incarnation of;
    std::uint64_t first{};
    std::uint64_t last{};
    bool dropped{};  // some node has dropped the incarnation
    // By the nodes' clocks: when it last spoke for itself, and when a vector first counted all that is known.
    std::optional<WallTime> heard_at;
    WallTime cited_at;
};

// Why missing events will not come.
enum class Cause : std::uint8_t {
    forgotten,    // the node's history no longer holds them
    dead,         // the node is gone: what it is not known to have published is lost, not missed
    unreachable,  // the group can reach the node, and the monitor cannot
};

class CausalOrder {
public:
    using Item = std::variant<EventPtr, Gap>;
    struct Closed {
        Incarnation of;
        std::uint64_t last{};
    };

    // False if some of the incarnation has been delivered already.
    bool begin(const Window& window);
    void add(const EventPtr& event);
    void add(const Gap& gap);
    void add(const Heartbeat& heartbeat);
    void end_at(Incarnation of, std::uint64_t last);  // it published that many, and no later one matters

    // The next item whose causes have all been delivered.
    std::optional<Item> take();

    [[nodiscard]] std::vector<Missing> missing() const;  // the first hole of each incarnation
    [[nodiscard]] std::size_t held_back() const { return held_back_; }
    [[nodiscard]] bool settled() const;

    void give_up(Incarnation of, std::uint64_t last, Cause cause);
    // Gives up every hole. Without a cause, a node that was heard from or dropped counts as dead.
    void give_up_all(std::optional<Cause> cause);
    // Turns one held-back event into a gap. Only forged vectors, which wait for each other, need this.
    bool break_cycle();

    // Ends the window at what is known to exist now, which is a consistent cut.
    void stop();

    // Forgets the incarnations that have been idle longest, down to `keep`.
    std::vector<Closed> retire(std::size_t keep);
    [[nodiscard]] std::vector<Closed> positions() const;

private:
    struct Stream {
        Incarnation of;
        std::uint64_t done{};       // all up to here is delivered or given up
        std::uint64_t published{};  // by its own word
        std::uint64_t known{};      // by anybody's word
        std::uint64_t early{};      // what first snapshots had already counted
        std::uint64_t base{};       // where its own first snapshot stood
        std::uint64_t touched{};
        std::optional<WallTime> heard_at;  // of its latest event or heartbeat
        WallTime cited_at;                 // of the event or heartbeat that last raised `known`
        bool dropped{};
        bool ended{};                           // its lease expiry has been delivered, or given up
        bool succeeded{};                       // so it has events until it has ended
        std::map<std::uint64_t, Item> pending;  // by first number
    };

    Stream& stream(Incarnation of);
    void cite(Incarnation by, const VectorClock& vector, WallTime time);
    void hold(Stream& stream, std::uint64_t first, Item item);
    [[nodiscard]] bool ready(const Event& event) const;
    static void follow_to_end(Stream& stream, const Item& delivered);
    std::optional<Item> take_from(Stream& stream);
    static std::vector<Missing> holes(const Stream& stream, std::uint64_t last, std::size_t most);

    std::map<Incarnation, Stream> streams_;
    std::vector<Stream*> busy_;  // those with something pending
    std::size_t held_back_{};
    std::uint64_t ticks_{};
    bool stopped_{};
};

}  // namespace raa::monitor
