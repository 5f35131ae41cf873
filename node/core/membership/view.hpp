// Rules 4 and 5: the other incarnations that may be alive, and the evidence that adds or drops one.
#pragma once

#include "node/core/membership/lease.hpp"
#include "node/core/transport/link.hpp"

namespace raa {

class View {
public:
    struct Entry {
        Link link;
        std::uint64_t rounds_before{};  // rounds started before it was added, which cannot drop it
        Instant sign_of_life;           // the latest, first or second hand; for reports only
        bool greeted{};                 // its HELLO has come
        bool reported_silent{};
        std::uint64_t received{};  // messages that our clocks have observed
    };

    // What a PONG proves.
    struct Findings {
        bool quorum_read{};  // it completed the majority of rule 4
        std::vector<Incarnation> to_add;
        std::vector<Incarnation> to_drop;
    };

    View(Incarnation self, Timing timing, std::size_t group_size)
        : self_{self}, timing_{timing}, group_size_{group_size} {}

    Findings weigh(Instant now, Member witness, const Pong& pong, Round& round);

    Entry& add(Instant now, Incarnation peer, std::uint64_t rounds_started);
    void drop(Incarnation peer);

    // The quorum read is taken, and everybody in it has said HELLO.
    [[nodiscard]] bool complete() const;
    [[nodiscard]] bool quorum_read() const { return quorum_read_; }

    [[nodiscard]] const std::vector<Incarnation>& peers() const { return peers_; }
    [[nodiscard]] const std::map<Incarnation, Entry>& entries() const { return entries_; }
    std::map<Incarnation, Entry>& entries() { return entries_; }
    Entry* find(Incarnation peer);

private:
    void read_quorum(Member witness, const Pong& pong, Round& round, Findings& findings);

    Incarnation self_;
    Timing timing_;
    std::size_t group_size_;
    std::map<Incarnation, Entry> entries_;
    std::vector<Incarnation> peers_;  // the keys of entries_
    bool quorum_read_ = false;
};

}  // namespace raa
