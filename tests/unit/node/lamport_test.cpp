#include "tests/unit/catch.hpp"
#include "tests/unit/node/cluster.hpp"

namespace raa::test {
namespace {

TEST_CASE("Lamport: everybody replies, and the queue decides") {
    Cluster cluster{Algorithm::lamport, 2};
    CHECK(cluster.acquire(0) == "n0->n1 REQUEST t=1");
    CHECK(cluster.acquire(1) == "n1->n0 REQUEST t=1");
    CHECK(cluster.deliver("n1->n0 REQUEST") == "n0->n1 REPLY");
    CHECK(cluster.deliver("n0->n1 REQUEST") == "n1->n0 REPLY");
    CHECK(cluster.deliver("n0->n1 REPLY").empty());  // n0's request is first in n1's queue
    CHECK(cluster.deliver("n1->n0 REPLY") == "n0 enters");
    CHECK(cluster.release(0) == "n0->n1 RELEASE");
    CHECK(cluster.deliver("n0->n1 RELEASE") == "n1 enters");
}

TEST_CASE("Lamport: readers enter together, and a try behind them is refused") {
    Cluster cluster{Algorithm::lamport, 3};
    cluster.acquire(0, to_share);
    cluster.acquire(1, to_share);
    cluster.settle();
    CHECK((cluster.holds(0) && cluster.holds(1)));
    cluster.acquire(2, to_try);
    CHECK(cluster.settle() == "n2 is refused");
}

TEST_CASE("Lamport: a dead holder leaves the queue when it is dropped") {
    Cluster cluster{Algorithm::lamport, 3};
    cluster.acquire(0);
    cluster.acquire(1);
    CHECK(cluster.settle() == "n0 enters");
    cluster.crash(0);
    CHECK(cluster.drop(1, 0) == "n1 enters");
}

TEST_CASE("Lamport: a newcomer is sent the requests that its queue lacks") {
    Cluster cluster{Algorithm::lamport, 2};
    cluster.crash(0);
    cluster.drop(1, 0);
    CHECK(cluster.acquire(1) == "n1 enters");
    cluster.restart(0);
    cluster.add(0, 1);
    CHECK(cluster.deliver("n0->n1 HELLO") == "n1->n0 HELLO, n1->n0 REQUEST t=1");
    cluster.deliver("n1->n0 HELLO");
    cluster.acquire(0);
    CHECK(cluster.settle().empty());
    cluster.release(1);
    CHECK(cluster.settle() == "n0 enters");
}

}  // namespace
}  // namespace raa::test
