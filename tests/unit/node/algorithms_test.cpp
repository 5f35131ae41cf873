// What no script in node/lab/examples can show: costs at several sizes, a limit, and the coteries.
#include <set>

#include "common/limits.hpp"
#include "node/core/mutex/coterie.hpp"
#include "node/lab/stage/cluster.hpp"
#include "tests/unit/catch.hpp"

namespace raa::test {
namespace {

std::size_t cost(Algorithm algorithm, int size, int node) {
    lab::Cluster cluster{{lab::lettered_nodes(static_cast<std::size_t>(size)), algorithm}};
    for (const lab::Action action : {lab::Action::request, lab::Action::release}) {
        cluster.apply({.action = action, .nodes = {static_cast<Member>(node)}});
        cluster.apply({lab::Action::deliver});
    }
    return cluster.trace().arrows.size();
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

TEST_CASE("rule 8: past the limit on retained locks, the next entry asks again") {
    const lab::Setup alone{lab::lettered_nodes(1)};
    const auto node = lab::Process::founder(alone, Member{});
    const auto leave = [&] { node->release(node->open().at(0).request.stamp); };
    const auto use = [&](const std::string& lock) {
        node->request({lock});
        leave();
    };
    use("a");
    for (std::size_t other = 1; other < limits::requests_per_node + limits::retained_locks; ++other)
        use(std::to_string(other));
    REQUIRE(node->reenter({"a"}).has_value());
    leave();
    use("one too many");
    CHECK_FALSE(node->reenter({"a"}).has_value());
    node->request({"a"});
    CHECK(node->open().at(0).holding);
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
