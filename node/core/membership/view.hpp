// Rules 4 and 5: the other incarnations that may be alive, and the evidence that adds or drops one.
#pragma once

#include "node/core/membership/lease.hpp"

namespace raa {

class View {
public:
    struct Entry {
        std::uint64_t rounds_before{};  // Rounds that began before it was added cannot drop it.
        bool greeted{};                 // its HELLO has come
    };

    // What a PONG proves.
    struct Findings {
        bool quorum_read{};  // it completed the majority of rule 4
        bool list_read{};    // or the first such majority of the present list
        std::vector<Incarnation> to_add;
        std::vector<Incarnation> to_drop;
        Duration until_more = Duration::max();  // A round this much later could prove more.
    };

    View(Incarnation self, Timing timing, const Members& members)
        : self_{self}, timing_{timing}, members_{&members} {}

    Findings weigh(Instant now, Member witness, const Pong& pong, Round& round);

    Entry& add(Incarnation peer, std::uint64_t rounds_started);
    void drop(Incarnation peer);
    [[nodiscard]] bool has_dropped(Incarnation peer) const { return std::ranges::count(dropped_, peer) != 0; }

    // Rule 16. A peer that is dropped may have been the only one to know of a node that entered before it
    // joined. So another quorum read is due, which finds that node. Until then, the view is in doubt if the
    // members that were dropped could be a majority.
    void read_again(Member gone, std::uint64_t rounds_started);
    [[nodiscard]] bool in_doubt() const { return members_->may_be_majority(gone_); }
    void members_changed() { list_read_ = false; }  // rule 23

    // The first quorum read is done, and every peer has said HELLO.
    [[nodiscard]] bool complete() const;
    [[nodiscard]] bool quorum_read() const { return quorum_read_; }
    [[nodiscard]] bool awaits_read() const { return !list_read_ || !gone_.empty(); }

    // Rule 14: those in a peer's vector that we have never met.
    [[nodiscard]] std::vector<Incarnation> strangers(const VectorClock& vector) const;

    [[nodiscard]] const std::vector<Incarnation>& peers() const { return peers_; }
    [[nodiscard]] const std::map<Incarnation, Entry>& entries() const { return entries_; }
    Entry* find(Incarnation peer);

private:
    void read_quorum(Member witness, const Pong& pong, Round& round, Findings& findings);

    Incarnation self_;
    Timing timing_;
    const Members* members_;
    std::map<Incarnation, Entry> entries_;
    std::vector<Incarnation> peers_;   // the keys of entries_
    std::deque<Incarnation> dropped_;  // Only the latest: adding one again is slow, but safe.
    bool quorum_read_ = false;
    bool list_read_ = false;          // a quorum of the present list has been read
    MemberSet gone_;                  // whose incarnations were dropped since the last quorum read
    std::uint64_t stale_rounds_ = 0;  // Rounds up to this one began before the last such drop.
};

}  // namespace raa
