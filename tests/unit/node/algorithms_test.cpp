// What holds for every algorithm: its cost, and its safety in every order of delivery.
#include <set>

#include "node/core/mutex/coterie.hpp"
#include "tests/unit/catch.hpp"
#include "tests/unit/node/orders.hpp"

namespace raa::test {
namespace {

std::size_t cost(Algorithm algorithm, int size, int node) {
    Cluster cluster{algorithm, size};
    cluster.acquire(node);
    cluster.settle();
    REQUIRE(cluster.holds(node));
    cluster.release(node);
    cluster.settle();
    return cluster.messages();
}

std::set<int> quorum(std::size_t size, std::size_t member) {
    std::set<int> voters;
    for (const Member voter : mutex::maekawa_quorum(size, static_cast<Member>(member)))
        voters.insert(raw(voter));
    return voters;
}

TEST_CASE("an uncontended entry costs what the papers say") {
    const auto [size, k] = GENERATE(table<int, std::size_t>({{3, 2}, {7, 3}, {13, 4}}));
    const auto n = static_cast<std::size_t>(size);
    for (int node = 0; node < size; ++node) {
        CHECK(cost(Algorithm::ricart_agrawala, size, node) == 2 * (n - 1));
        CHECK(cost(Algorithm::lamport, size, node) == 3 * (n - 1));
        CHECK(cost(Algorithm::maekawa, size, node) == 3 * (k - 1));
        CHECK(cost(Algorithm::central, size, node) == (node == 0 ? 0 : 3));
    }
}

TEST_CASE("in every order of delivery, three nodes enter one at a time", "[.orders]") {
    const Algorithm algorithm =
        GENERATE(Algorithm::ricart_agrawala, Algorithm::lamport, Algorithm::maekawa, Algorithm::central);
    INFO(name_of(algorithm));
    std::set<std::size_t> costs;
    std::set<std::vector<Member>> sequences;
    std::size_t unfinished = 0;
    std::size_t out_of_order = 0;
    const double orders = explore(algorithm, [&](const Cluster& cluster) {
        unfinished += cluster.entries().size() != 3 || cluster.remembered() != 0 ? 1U : 0U;
        out_of_order += std::ranges::is_sorted(cluster.entries()) ? 0U : 1U;
        costs.insert(cluster.messages());
        std::vector<Member> sequence;
        for (const Stamp& stamp : cluster.entries()) sequence.push_back(stamp.by.member);
        sequences.insert(sequence);
    });
    INFO(orders << " orders");
    CHECK(unfinished == 0);
    CHECK(sequences.size() == 6);
    if (algorithm == Algorithm::ricart_agrawala || algorithm == Algorithm::lamport) {
        CHECK(out_of_order == 0);
        CHECK(costs == std::set<std::size_t>{algorithm == Algorithm::lamport ? 18U : 12U});
    }
}

TEST_CASE("the search finds the overlap of an algorithm that excludes nobody") {
    CHECK_THROWS_WITH(explore(Algorithm::none, [](const Cluster&) {}),
                      Catch::Matchers::StartsWith("mutual exclusion broken"));
}

TEST_CASE("every coterie has Maekawa's four properties") {
    for (std::size_t size = 1; size <= 64; ++size) {
        INFO("N = " << size);
        std::vector<std::set<int>> sets;
        std::multiset<int> duties;
        for (std::size_t member = 0; member < size; ++member) {
            sets.push_back(quorum(size, member));
            duties.insert(sets.back().begin(), sets.back().end());
        }
        const std::size_t k = sets.front().size();
        CHECK((k - 2) * (k - 2) <= size + 1);  // near the square root
        for (std::size_t member = 0; member < size; ++member) {
            const std::set<int>& own = sets[member];
            CHECK(std::ranges::all_of(sets, [&](const std::set<int>& other) {
                return std::ranges::find_first_of(own, other) != own.end();
            }));
            CHECK(own.contains(static_cast<int>(member)));
            CHECK(own.size() == k);
            CHECK(duties.count(static_cast<int>(member)) == k);
        }
    }
}

TEST_CASE("where a projective plane exists, the coterie is one") {
    for (const std::size_t size : {7U, 13U, 21U, 31U, 57U}) {
        const std::size_t k = quorum(size, 0).size();
        CHECK(k * (k - 1) + 1 == size);
    }
    const std::vector<std::set<int>> classroom{{0, 5, 6}, {1, 3, 6}, {2, 1, 0}, {3, 0, 4},
                                               {4, 1, 5}, {5, 3, 2}, {6, 4, 2}};
    for (std::size_t member = 0; member < 7; ++member) CHECK(quorum(7, member) == classroom[member]);
}

}  // namespace
}  // namespace raa::test
