// How a remote client finds a node. It decides nothing about safety.
//
// A search goes through the addresses in rounds, and looks their names up again for each. It dials the next
// address when the last has failed or is taking long, and does not give the slow one up: a node that is busy
// with a crowd looks just like one that is frozen. The Session adopts the first connection that works.
#pragma once

#include <map>
#include <set>

#include "node/client/address_book.hpp"

namespace raa {

class Failover {
public:
    enum class Need : std::uint8_t {
        nothing,
        better_node,  // the present one answers, and says to leave
        any_node,     // there is no connection, or it is silent
    };

    explicit Failover(AddressBook book) : book_{std::move(book)} {}
    [[nodiscard]] Failover successor() const;  // with no connection, and with what this one has learnt
    [[nodiscard]] const AddressBook& book() const { return book_; }

    // Any method may add to these. Carry them out in order, and clear them.
    [[nodiscard]] std::vector<Order>& orders() { return orders_; }

    // Begins a search or goes on with it. True if a round has just ended with no success.
    bool search(Instant now, Need need);
    [[nodiscard]] Instant next_step(Need need) const;
    void stop_searching();

    void learn(const report::Found& found);
    void learn(const call::Directory& directory) { book_.learn(directory); }
    // Looks names up ahead of need, so that a move has recent IP addresses even if the name server is down.
    void keep_names_fresh(Instant now);

    // These report on the search's attempts. For failed(), the id 0 stands for all of them.
    [[nodiscard]] bool is_trying(ConnectionId attempt) const { return attempts_.contains(attempt); }
    void reached(ConnectionId attempt);
    void failed(ConnectionId attempt, const call::Failed& why);

    // These report on the Session's connection. A search goes on until a node has welcomed that connection.
    void adopt(Instant now, ConnectionId attempt);
    void welcomed(Instant now, Duration lease);
    void leave(Instant now, std::vector<call::Request> farewell, const std::optional<call::Failed>& why);
    [[nodiscard]] ConnectionId present() const { return present_.id; }
    [[nodiscard]] Instant welcome_due() const { return adopted_at_ + allowance(pace()); }

    // How long to wait for an answer: `least`, or up to twice that on a slow link.
    [[nodiscard]] Duration allowance(Duration least) const;
    [[nodiscard]] bool ever_welcomed() const { return lease_.has_value(); }
    [[nodiscard]] bool is_searching() const { return search_began_ != never; }
    [[nodiscard]] bool in_first_round() const { return failed_rounds_ == 0; }
    [[nodiscard]] bool has_tried_enough(Instant now) const;
    // Why the search has found nothing so far. It is `denied` if it would be no use to go on.
    [[nodiscard]] call::Failed verdict(Instant now) const;

private:
    struct Attempt {
        ConnectionId id{};
        Target target;
        Instant dialled_at;
        Instant awaited_until;  // Nothing else is dialled before this time.
        bool reached{};
    };
    struct Round {
        std::vector<Address> addresses;
        std::set<Address> dialled;  // numbers
    };
    // What to dial next, and when. If there is no target, the round ends then.
    struct Turn {
        Instant at;
        std::optional<Target> target;
    };

    void begin_round(Instant now);
    void look_up(const Address& address, Instant since, Instant now);
    [[nodiscard]] Turn next_turn() const;
    void dial(Instant now, const Target& target);
    void close(ConnectionId attempt);
    void close_attempts();
    [[nodiscard]] bool is_present(const Target& target) const;
    [[nodiscard]] Duration pace() const;
    [[nodiscard]] Duration time_to_reach() const { return allowance(pace()) / 4; }

    AddressBook book_;
    std::vector<Order> orders_;
    std::set<Address> being_looked_up_;

    std::map<ConnectionId, Attempt> attempts_;
    ConnectionId latest_{};
    std::optional<Round> round_;
    Instant round_began_;
    Instant search_began_ = never;
    bool after_silence_{};  // The search began because the present node fell silent.
    unsigned failed_rounds_{};

    Attempt present_;  // its id is 0 if there is none
    Instant adopted_at_;
    std::optional<Duration> lease_;
    Duration greeting_{};  // from the latest dialling to its Welcome, which is about five round trips
};

}  // namespace raa
