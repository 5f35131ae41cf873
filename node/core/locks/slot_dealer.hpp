// Rule 38 of docs/design/durable-holds.md: chooses the slot that each of this node's callers of a semaphore
// should try. It is only a guide. The slot's own lock decides who has it.
#pragma once

#include <bitset>

#include "node/core/registers/registers.hpp"

namespace raa {

class SlotDealer final : private Group::Listener {
public:
    struct Caller {
        std::vector<std::string> semaphores;  // it needs the same slot in each
        std::uint8_t limit{};
        std::uint8_t slot{};  // 0 while it waits
        bool trying{};
    };
    struct Deal {
        Stamp caller;
        std::uint8_t slot{};  // 0 for a try that has found them all taken
        bool doubtful{};      // some of those are a silent member's
    };

    SlotDealer(const Io& io, const NodeConfig& config, Group& group, const Replica& replica);

    void add(Stamp own, Caller caller);
    void miss(Stamp own, bool silent);  // the slot that it was dealt is not free
    void remove(Stamp caller);          // if it is there
    std::optional<Deal> take_deal();

    void receive(Incarnation from, const SlotMessage& message);
    void register_changed(const std::string& semaphore);
    void step();
    [[nodiscard]] Instant next_step() const { return own_waiters_ > 0 ? look_again_at_ : never; }

private:
    using Slots = std::bitset<limits::slots + 1>;  // by number

    struct Seat : Caller {
        // The rest is for this node's callers.
        Slots shunned;  // it found them taken, and no news says by whom
        Instant dealt_at;
        bool has_missed{};
        bool doubtful{};
    };
    struct Semaphore {
        std::set<Stamp> waiting;
        std::set<Stamp> tries;  // this node's, among those
        std::multimap<std::uint8_t, Incarnation> taken;
        std::map<std::uint8_t, Instant> last_left;
        std::uint8_t widest{};  // of the limits
    };

    void started(bool first) override;
    void peer_added(Incarnation peer) override;
    void peer_left(Incarnation peer) override;

    void seat(Stamp stamp, Seat seat);
    Seat unseat(Stamp stamp);
    [[nodiscard]] bool is_own(Stamp stamp) const { return stamp.by == group_.self(); }
    [[nodiscard]] SlotMessage news_of(Stamp own) const;

    [[nodiscard]] Slots spoken_for(const std::string& name, Stamp caller, bool with_durable,
                                   std::vector<Stamp>* lucky = nullptr) const;
    [[nodiscard]] std::uint8_t choose(Stamp own, bool with_durable) const;
    [[nodiscard]] std::optional<Deal> deal(const std::string& name) const;

    const Io& io_;
    Timing timing_;
    Group& group_;
    const Replica& replica_;
    std::map<Stamp, Seat> seats_;
    std::map<std::string, Semaphore> semaphores_;
    std::set<std::string> to_deal_;
    std::set<Stamp> untold_;  // own callers whose news the peers lack
    std::size_t own_waiters_{};
    Instant look_again_at_;
};

}  // namespace raa
