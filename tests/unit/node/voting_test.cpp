// Rule 10. The quorums of three are {0,1} {1,2} {2,0}; those of seven are the classroom's.
#include "tests/unit/catch.hpp"
#include "tests/unit/node/cluster.hpp"

namespace raa::test {
namespace {

constexpr auto maekawa = Algorithm::maekawa;
constexpr auto central = Algorithm::central;

// The coordinator crashes, n1 and n2 drop it, and it starts again and greets them.
void replace_coordinator(Cluster& cluster) {
    cluster.crash(0);
    cluster.drop(1, 0);
    cluster.drop(2, 0);
    cluster.restart(0);
    cluster.add(0, 1);
    cluster.add(0, 2);
}

TEST_CASE("Maekawa: a node asks its quorum alone") {
    Cluster cluster{maekawa, 7};
    CHECK(cluster.acquire(0) == "n0->n5 REQUEST t=1, n0->n6 REQUEST t=1");
    CHECK(cluster.deliver("n0->n5 REQUEST") == "n5->n0 VOTE");
    CHECK(cluster.deliver("n0->n6 REQUEST") == "n6->n0 VOTE");
    CHECK(cluster.deliver("n5->n0 VOTE").empty());
    CHECK(cluster.deliver("n6->n0 VOTE") == "n0 enters");
    CHECK(cluster.release(0) == "n0->n5 RELEASE, n0->n6 RELEASE");
}

TEST_CASE("Maekawa: INQUIRE and RELINQUISH resolve the deadlock") {
    Cluster cluster{maekawa, 13};
    cluster.acquire(0);  // S0 = {0, 1, 3, 9}
    cluster.acquire(2);  // S2 = {2, 3, 5, 11}
    cluster.acquire(8);  // S8 = {8, 4, 9, 11}
    for (const auto& [requester, arbiter] : {std::pair{0, 1}, {0, 3}, {2, 5}, {2, 11}, {8, 4}, {8, 9}}) {
        cluster.deliver(requester, arbiter);
        cluster.deliver(arbiter, requester);
    }

    // Each lacks one vote, which the next one has. The last arbiter sees an earlier stamp waiting.
    CHECK(cluster.deliver("n2->n3 REQUEST") == "n3 defers n2");
    CHECK(cluster.deliver("n8->n11 REQUEST") == "n11 defers n8");
    CHECK(cluster.deliver("n0->n9 REQUEST") == "n9 defers n0, n9->n8 INQUIRE");
    CHECK(cluster.deliver("n9->n8 INQUIRE") == "n8->n9 RELINQUISH");
    CHECK(cluster.deliver("n8->n9 RELINQUISH") == "n9->n0 VOTE");
    CHECK(cluster.deliver("n9->n0 VOTE") == "n0 enters");
    cluster.release(0);
    CHECK(cluster.settle() == "n2 enters");
    cluster.release(2);
    CHECK(cluster.settle() == "n8 enters");
}

TEST_CASE("Maekawa: a vote that was given back counts no more, and its request is back in the queue") {
    Cluster cluster{maekawa, 7};
    cluster.acquire(0);  // S0 = {0, 5, 6}
    cluster.acquire(1);  // S1 = {1, 3, 6}
    cluster.acquire(2);  // S2 = {2, 1, 0}
    CHECK(cluster.deliver("n1->n6 REQUEST") == "n6->n1 VOTE");
    CHECK(cluster.deliver("n0->n6 REQUEST") == "n6 defers n0, n6->n1 INQUIRE");
    CHECK(cluster.deliver("n6->n1 VOTE").empty());
    CHECK(cluster.deliver("n6->n1 INQUIRE") == "n1->n6 RELINQUISH");
    CHECK(cluster.deliver("n1->n6 RELINQUISH") == "n6->n0 VOTE");
    CHECK(cluster.settle() == "n0 enters");
    cluster.release(0);
    CHECK(cluster.settle() == "n1 enters");
    cluster.release(1);
    CHECK(cluster.settle() == "n2 enters");
}

TEST_CASE("rule 10: a holder keeps its vote through an INQUIRE") {
    Cluster cluster{central, 3};
    cluster.acquire(1);
    cluster.acquire(2);
    cluster.deliver("n2->n0 REQUEST");
    CHECK(cluster.deliver("n0->n2 VOTE") == "n2 enters");
    CHECK(cluster.deliver("n1->n0 REQUEST") == "n0 defers n1, n0->n2 INQUIRE");
    CHECK(cluster.deliver("n0->n2 INQUIRE").empty());
    cluster.release(2);
    CHECK(cluster.settle() == "n1 enters");
}

TEST_CASE("rule 10: the arbiter keeps a set of votes, and no reader passes a waiting writer") {
    Cluster cluster{central, 5};
    cluster.acquire(1, to_share);
    cluster.acquire(2, to_share);
    CHECK(cluster.settle() == "n1 enters, n2 enters");
    cluster.acquire(3);
    cluster.acquire(4, to_share);
    CHECK(cluster.settle().empty());
    cluster.release(1);
    CHECK(cluster.settle().empty());
    cluster.release(2);
    CHECK(cluster.settle() == "n3 enters");
}

TEST_CASE("rule 10: each conflicting later vote gets its INQUIRE") {
    Cluster cluster{central, 4};
    cluster.acquire(1);
    cluster.acquire(2, to_share);
    cluster.acquire(3, to_share);
    cluster.deliver("n2->n0 REQUEST");
    cluster.deliver("n3->n0 REQUEST");
    CHECK(cluster.deliver("n1->n0 REQUEST") == "n0 defers n1, n0->n2 INQUIRE, n0->n3 INQUIRE");
}

TEST_CASE("rule 10: a try gets BUSY behind an earlier stamp, or once INQUIRE finds a holder") {
    Cluster cluster{central, 3};
    SECTION("an earlier stamp") {
        cluster.acquire(1);
        cluster.acquire(2, to_try);
        cluster.deliver("n1->n0 REQUEST");
        CHECK(cluster.deliver("n2->n0 REQUEST") == "n0->n2 BUSY");
    }
    SECTION("a holder") {
        cluster.acquire(1, to_try);
        cluster.acquire(2);
        cluster.deliver("n2->n0 REQUEST");
        CHECK(cluster.deliver("n1->n0 REQUEST") == "n0 defers n1, n0->n2 INQUIRE");
        CHECK(cluster.deliver("n0->n2 VOTE") == "n2 enters");
        CHECK(cluster.deliver("n0->n2 INQUIRE") == "n2->n0 HOLDING");
        CHECK(cluster.deliver("n2->n0 HOLDING") == "n0->n1 BUSY");
    }
}

TEST_CASE("rule 10: of simultaneous tries on a free lock one wins") {
    Cluster cluster{maekawa, 3};
    for (const int node : {0, 1, 2}) cluster.acquire(node, to_try);
    cluster.settle();
    CHECK(cluster.entries().size() == 1);
}

TEST_CASE("rule 10: RELEASE cancels a request that still waits") {
    Cluster cluster{central, 3};
    cluster.acquire(1);
    cluster.acquire(2);
    CHECK(cluster.settle() == "n1 enters");
    CHECK(cluster.release(2) == "n2->n0 RELEASE");
    cluster.settle();
    cluster.release(1);
    CHECK(cluster.deliver("n1->n0 RELEASE").empty());
    CHECK(cluster.remembered() == 0);
}

TEST_CASE("rule 10: a drop clears the dead node's vote and its place in the queue") {
    Cluster cluster{central, 4};
    for (const int node : {1, 2, 3}) cluster.acquire(node);
    CHECK(cluster.settle() == "n1 enters");
    cluster.crash(1);
    cluster.crash(2);
    CHECK(cluster.drop(0, 2).empty());
    CHECK(cluster.drop(0, 1) == "n0->n3 VOTE");
}

TEST_CASE("rule 10: with a member of its quorum gone, a requester keeps its stamp and asks everybody") {
    Cluster cluster{central, 3};
    cluster.acquire(1);
    cluster.acquire(2);
    CHECK(cluster.settle() == "n1 enters");
    cluster.crash(0);
    CHECK(cluster.drop(1, 0).empty());
    CHECK(cluster.drop(2, 0) == "n2->n1 REQUEST t=1");
    CHECK(cluster.deliver("n2->n1 REQUEST") == "n1 defers n2");  // n1 voted for itself
    CHECK(cluster.release(1) == "n1->n2 VOTE");
    CHECK(cluster.deliver("n1->n2 VOTE") == "n2 enters");
}

TEST_CASE("rule 10: a view change keeps the votes in hand, and withdraws nothing") {
    Cluster cluster{maekawa, 4};  // S0 = {0, 1, 2}
    cluster.acquire(0);
    cluster.deliver("n0->n1 REQUEST");
    cluster.deliver("n1->n0 VOTE");
    cluster.crash(2);
    CHECK(cluster.drop(0, 2) == "n0->n3 REQUEST t=1");
    CHECK(cluster.settle() == "n0 enters");
}

TEST_CASE("rule 10: every incarnation of a quorum's member is asked") {
    Cluster cluster{central, 3};
    cluster.crash(0);
    cluster.restart(0);
    cluster.add(0, 1);
    cluster.settle();
    CHECK(cluster.acquire(1) == "n1->n0 REQUEST t=2, n1->n0 REQUEST t=2");
}

TEST_CASE("rule 10: a waiter presumes a newcomer's vote, and asks everybody else") {
    Cluster cluster{central, 3};
    cluster.acquire(1);
    cluster.acquire(2);
    cluster.crash(0);
    cluster.restart(0);
    cluster.add(0, 1);
    cluster.add(0, 2);
    CHECK(cluster.deliver("n0->n1 HELLO") == "n1->n0 HELLO, n1->n2 REQUEST t=1");
    CHECK(cluster.deliver("n0->n2 HELLO") == "n2->n0 HELLO, n2->n1 REQUEST t=1");
}

TEST_CASE("rule 10: a presumed vote keeps the newcomer out, and goes back to an earlier request") {
    Cluster cluster{central, 4};
    cluster.acquire(3);
    CHECK(cluster.settle() == "n3 enters");
    for (int tick = 0; tick < 3; ++tick) {
        cluster.acquire(1);
        cluster.release(1);
    }
    cluster.acquire(1);
    cluster.crash(0);
    for (const int node : {1, 2, 3}) cluster.drop(node, 0);
    cluster.restart(0);
    cluster.add(0, 2);
    cluster.deliver("n0->n2 HELLO");
    cluster.acquire(2, to_share);  // n2 has not heard of n1's request, so its stamp is earlier
    for (const int node : {1, 3}) cluster.add(0, node);
    CHECK(cluster.settle().empty());
    cluster.join(0);
    cluster.acquire(0);
    CHECK(cluster.settle().empty());
    for (const auto& [leaver, next] : {std::pair{3, "n2 enters"}, {2, "n1 enters"}, {1, "n0 enters"}}) {
        cluster.release(leaver);
        CHECK(cluster.settle() == next);
    }
    cluster.release(0);
    cluster.settle();
    CHECK(cluster.remembered() == 0);
}

TEST_CASE("rule 10: a restarted arbiter votes only once joined, and counts the holds in each HELLO") {
    Cluster cluster{central, 3};
    cluster.acquire(1);
    CHECK(cluster.settle() == "n1 enters");
    replace_coordinator(cluster);
    cluster.deliver("n0->n2 HELLO");
    cluster.deliver("n2->n0 HELLO");
    cluster.acquire(2);
    CHECK(cluster.deliver("n2->n0 REQUEST").empty());

    cluster.deliver("n0->n1 HELLO");
    cluster.deliver("n1->n0 HELLO");
    CHECK(cluster.join(0) == "n0 defers n2");
    CHECK(cluster.release(1) == "n1->n0 RELEASE");
    CHECK(cluster.settle() == "n2 enters");
}

}  // namespace
}  // namespace raa::test
