// Rules 4 and 5: the other incarnations that may be alive, and the evidence that adds or drops one.
#pragma once

#include "node/core/membership/lease.hpp"

namespace raa {

class View {
public:
    struct Entry {
        std::uint64_t rounds_before{};  // rounds started before it was added, which cannot drop it
        bool greeted{};                 // its HELLO has come
    };

    // What a PONG proves.
    struct Findings {
        bool quorum_read{};  // it completed the majority of rule 4
        bool list_read{};    // or the first such majority of the present list
        std::vector<Incarnation> to_add;
        std::vector<Incarnation> to_drop;
        Duration until_more = Duration::max();  // a round this much later could prove what this one cannot
    };

    View(Incarnation self, Timing timing, const Members& members)
        : self_{self}, timing_{timing}, members_{&members} {}

    Findings weigh(Instant now, Member witness, const Pong& pong, Round& round);

    Entry& add(Incarnation peer, std::uint64_t rounds_started);
    void drop(Incarnation peer);
    [[nodiscard]] bool has_dropped(Incarnation peer) const { return std::ranges::count(dropped_, peer) != 0; }

    // Rule 16: a peer that is dropped may have been the only one to know of a node that entered before
    // joining. The next quorum read finds that node, and until then the view is in doubt if a majority has
    // gone.
    void read_again(Member gone, std::uint64_t rounds_started);
    [[nodiscard]] bool in_doubt() const { return members_->may_be_majority(gone_); }
    void members_changed() { list_read_ = false; }  // rule 23

    // The quorum read is taken, and everybody in it has said HELLO.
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
    std::deque<Incarnation> dropped_;  // the latest; adding one again costs time, not safety
    bool quorum_read_ = false;
    bool list_read_ = false;
    MemberSet gone_;                  // since the last quorum read
    std::uint64_t stale_rounds_ = 0;  // started before the last of those was dropped
};

}  // namespace raa
