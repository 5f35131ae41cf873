// Reed and Kanodia, "Synchronization with Eventcounts and Sequencers" (1979): the owner's half.
//
// Cost: two messages a call, and no polling: an AWAIT stays registered here until its value is reached.
// Assumes: every message arrives, unless its sender or receiver ends; the asker then asks again.
//
// Nobody is told a value until it is on disk, so no crash can make a read fall.
#pragma once

#include <deque>
#include <list>
#include <unordered_map>

#include "node/core/services/eventcount/ownership_table.hpp"

namespace raa {

class EventcountOwner {
public:
    EventcountOwner(Group& group, Storage& storage, Journal& journal, OwnershipTable& ownership)
        : group_{group}, storage_{storage}, journal_{journal}, ownership_{ownership} {}

    void load();
    void store(StoredState& state) const;

    void receive(Incarnation from, const CountMessage& message);
    void peer_joined(Incarnation peer);
    void peer_left(Incarnation peer);
    void expired();
    void members_changed();
    bool serve_calls();  // false if there was nothing to do

    // For EventcountHandover. New calls wait while the owner is frozen or paused. A leaving member freezes,
    // and has a bequest once the advances that it has accepted are confirmed. Its heir pauses after the
    // removal.
    void freeze(bool frozen) { frozen_ = frozen; }
    void pause(bool paused) { paused_ = paused; }
    [[nodiscard]] std::optional<Bequest> bequest() const;
    void inherit(const Bequest& bequest);

    [[nodiscard]] std::vector<EventcountValue> values() const;
    [[nodiscard]] std::size_t waiters() const;

private:
    struct Waiter {
        Incarnation asker;
        std::uint64_t call{};
        bool advanced{};  // an advance is told the value that it made, and not the latest
    };
    struct Count {
        std::int64_t counted{};  // advances accepted
        std::int64_t stored{};   // of those, on disk
        std::int64_t value{};    // of those, made known
        MemberSet noted;         // the members that have stored its ownership record
        std::multimap<std::int64_t, Waiter> waiters;
    };

    void serve(Incarnation from, const CountMessage& message);
    [[nodiscard]] bool has_room_for(const std::string& name) const;
    void advance(Incarnation from, const CountMessage& message);
    void await(const std::string& name, std::int64_t value, Waiter waiter);
    void forget(Incarnation from, const CountMessage& message);
    void on_stored(const std::string& name);
    void publish(const std::string& name, Count& count);
    void remember(const Receipt& receipt);
    void drop_waiters(const std::function<bool(const Waiter&)>& unwanted);

    Group& group_;
    Storage& storage_;
    Journal& journal_;
    OwnershipTable& ownership_;
    std::map<std::string, Count> counts_;
    std::deque<std::pair<Incarnation, CountMessage>> inbox_;  // calls that have yet to be served
    std::list<Receipt> receipts_;                             // oldest first
    std::unordered_map<std::uint64_t, std::list<Receipt>::iterator> receipt_of_;
    // The latest `began` among the receipts that were dropped to make room. An advance that began later
    // cannot be one of those. A retry repeats its own `began`, so this holds however wrong the callers'
    // clocks are.
    std::optional<WallTime> receipts_forgotten_;
    bool frozen_ = false;
    bool paused_ = false;
};

}  // namespace raa
