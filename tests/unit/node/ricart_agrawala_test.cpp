#include "common/limits.hpp"
#include "tests/unit/catch.hpp"
#include "tests/unit/node/cluster.hpp"

namespace raa::test {
namespace {

constexpr auto ra = Algorithm::ricart_agrawala;

TEST_CASE("Ricart-Agrawala: a node that is not interested replies at once") {
    Cluster cluster{ra, 3};
    CHECK(cluster.acquire(0) == "n0->n1 REQUEST t=1, n0->n2 REQUEST t=1");
    CHECK(cluster.deliver("n0->n1 REQUEST") == "n1->n0 REPLY");
    CHECK(cluster.deliver("n0->n2 REQUEST") == "n2->n0 REPLY");
    CHECK(cluster.deliver("n1->n0 REPLY").empty());
    CHECK(cluster.deliver("n2->n0 REPLY") == "n0 enters");
    CHECK(cluster.release(0).empty());
    CHECK(cluster.messages() == 4);
}

TEST_CASE("Ricart-Agrawala: a holder defers, and answers everything on leaving") {
    Cluster cluster{ra, 3};
    cluster.acquire(0);
    CHECK(cluster.settle() == "n0 enters");
    CHECK(cluster.acquire(1) == "n1->n0 REQUEST t=3, n1->n2 REQUEST t=3");
    CHECK(cluster.acquire(2) == "n2->n0 REQUEST t=3, n2->n1 REQUEST t=3");
    CHECK(cluster.deliver("n1->n0 REQUEST") == "n0 defers n1");
    CHECK(cluster.deliver("n2->n0 REQUEST") == "n0 defers n2");
    CHECK(cluster.release(0) == "n0->n1 REPLY, n0->n2 REPLY");
    CHECK(cluster.settle() == "n1 enters");
}

TEST_CASE("Ricart-Agrawala: on equal timestamps the lower member enters first, the other on its release") {
    Cluster cluster{ra, 2};
    CHECK(cluster.acquire(0) == "n0->n1 REQUEST t=1");
    CHECK(cluster.acquire(1) == "n1->n0 REQUEST t=1");
    CHECK(cluster.deliver("n1->n0 REQUEST") == "n0 defers n1");
    CHECK(cluster.deliver("n0->n1 REQUEST") == "n1->n0 REPLY");
    CHECK(cluster.deliver("n1->n0 REPLY") == "n0 enters");
    CHECK(cluster.release(0) == "n0->n1 REPLY");
    CHECK(cluster.deliver("n0->n1 REPLY") == "n1 enters");
    CHECK(cluster.in_flight().empty());
}

TEST_CASE("Ricart-Agrawala: the earlier timestamp beats the lower member") {
    Cluster cluster{ra, 2};
    cluster.acquire(0, {.lock = "other"});
    CHECK(cluster.acquire(0) == "n0->n1 REQUEST t=2");
    CHECK(cluster.acquire(1) == "n1->n0 REQUEST t=1");
    CHECK(cluster.deliver("n1->n0 REQUEST") == "n0->n1 REPLY");
    CHECK(cluster.deliver("n0->n1 REQUEST") == "n1->n0 REPLY");  // for the other lock
    CHECK(cluster.deliver("n0->n1 REQUEST") == "n1 defers n0");
    CHECK(cluster.deliver("n0->n1 REPLY") == "n1 enters");
}

TEST_CASE("rule 7: two clients of one node queue like anybody else") {
    Cluster cluster{ra, 2};
    cluster.acquire(0);
    CHECK(cluster.acquire(0) == "n0->n1 REQUEST t=2, n0 defers n0");
    CHECK(cluster.settle() == "n0 enters");
    CHECK(cluster.release(0) == "n0 enters");
}

TEST_CASE("rule 7: a REPLY counts only for the request that it names") {
    Cluster cluster{ra, 2};
    cluster.acquire(0);
    CHECK(cluster.deliver("n0->n1 REQUEST") == "n1->n0 REPLY");
    CHECK(cluster.release(0) == "n0->n1 CANCEL");
    CHECK(cluster.acquire(0) == "n0->n1 REQUEST t=2");
    CHECK(cluster.deliver("n1->n0 REPLY").empty());
    CHECK(cluster.settle() == "n0 enters");
}

TEST_CASE("rule 7: readers enter together, and a later reader waits behind a writer") {
    Cluster cluster{ra, 3};
    cluster.acquire(0, to_share);
    cluster.acquire(1, to_share);
    cluster.settle();
    CHECK((cluster.holds(0) && cluster.holds(1)));
    cluster.acquire(2);
    CHECK(cluster.settle().empty());
    cluster.release(0);
    cluster.acquire(0, to_share);
    CHECK(cluster.settle().empty());
    cluster.release(1);
    CHECK(cluster.settle() == "n2 enters");
    cluster.release(2);
    CHECK(cluster.settle() == "n0 enters");
}

TEST_CASE("rule 7: giving up answers what the request had deferred") {
    Cluster cluster{ra, 2};
    cluster.acquire(0);
    cluster.acquire(1);
    CHECK(cluster.deliver("n1->n0 REQUEST") == "n0 defers n1");
    CHECK(cluster.release(0) == "n0->n1 CANCEL, n0->n1 REPLY");
    CHECK(cluster.settle() == "n1 enters");
    cluster.release(1);
    CHECK(cluster.remembered() == 0);
}

TEST_CASE("rule 7: a try gets BUSY in place of a deferral") {
    Cluster cluster{ra, 2};
    cluster.acquire(0);
    cluster.settle();
    cluster.acquire(1, to_try);
    CHECK(cluster.deliver("n1->n0 REQUEST") == "n0->n1 BUSY");
    CHECK(cluster.deliver("n0->n1 BUSY") == "n1 is refused");
    CHECK(cluster.release(1).empty());
    CHECK(cluster.release(0).empty());
}

TEST_CASE("rule 7: nobody waits for a peer that has left, and its requests are forgotten") {
    Cluster cluster{ra, 3};
    cluster.acquire(0);
    cluster.settle();
    cluster.acquire(1);
    cluster.settle();
    cluster.acquire(0);
    CHECK(cluster.settle().empty());
    cluster.crash(0);
    CHECK(cluster.drop(1, 0) == "n1 enters");
    CHECK(cluster.release(1).empty());
}

TEST_CASE("rule 7: HELLO's clock puts a newcomer behind the requests that it never saw") {
    Cluster cluster{ra, 3};
    cluster.crash(0);
    cluster.drop(1, 0);
    cluster.drop(2, 0);
    cluster.acquire(2);
    cluster.restart(0);
    cluster.add(0, 2);
    CHECK(cluster.deliver("n0->n2 HELLO") == "n2->n0 HELLO");
    cluster.deliver("n2->n0 HELLO");
    CHECK(cluster.acquire(0) == "n0->n2 REQUEST t=3");
    CHECK(cluster.deliver("n0->n2 REQUEST") == "n2 defers n0");
}

TEST_CASE("rule 8: a permission is kept until somebody else asks") {
    Cluster cluster{ra, 2};
    CHECK(cluster.reenter(0) == "it must ask");
    cluster.acquire(0);
    cluster.settle();
    cluster.release(0);
    CHECK(cluster.reenter(0) == "n0 enters");

    SECTION("not while another request of this node is open") {
        CHECK(cluster.reenter(0) == "it must ask");
    }
    SECTION("not after a remote request") {
        cluster.release(0);
        cluster.acquire(1);
        CHECK(cluster.settle() == "n1 enters");
        CHECK(cluster.reenter(0) == "it must ask");
    }
    SECTION("not after a hold that deferred somebody") {
        cluster.acquire(1);
        CHECK(cluster.deliver("n1->n0 REQUEST") == "n0 defers n1");
        cluster.release(0);
        CHECK(cluster.reenter(0) == "it must ask");
    }
}

TEST_CASE("rule 8: past the limit on retained locks, the next entry asks again") {
    Cluster cluster{ra, 2};
    const auto use = [&](const std::string& lock) {
        cluster.acquire(0, {.lock = lock});
        cluster.settle();
        cluster.release(0);
    };
    use("a");
    for (std::size_t other = 1; other < limits::requests_per_node + limits::retained_locks; ++other)
        use(std::to_string(other));
    CHECK(cluster.reenter(0) == "n0 enters");
    cluster.release(0);
    use("one too many");
    CHECK(cluster.reenter(0) == "it must ask");
    cluster.acquire(0);
    CHECK(cluster.settle() == "n0 enters");
}

TEST_CASE("rule 8: neither a shared hold nor an abandoned request leaves a permission") {
    Cluster cluster{ra, 2};
    cluster.acquire(1, to_share);
    cluster.settle();
    cluster.acquire(0, GENERATE(as<Options>{}, to_share, Options{}));
    cluster.settle();
    cluster.release(0);
    CHECK(cluster.reenter(0) == "it must ask");
}

}  // namespace
}  // namespace raa::test
