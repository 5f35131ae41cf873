// What a member takes from a copy of a register. tests/scenarios/register_test.cpp has whole groups.
#include "node/core/registers/replica.hpp"

#include "tests/unit/catch.hpp"

namespace raa {
namespace {

TEST_CASE("rule 32: a slow read does not bring back a value whose removal has been erased") {
    const NodeConfig config;
    Io io{};
    Storage storage{io, config};
    Replica replica{io, config, storage, {}};
    const Register read_early{"K", {1}, {1}, {.done = true}};
    replica.merge(read_early);
    REQUIRE(replica.peek("K").done);
    REQUIRE(replica.accept("K", {2}, {}));
    replica.collect(3);
    replica.erase_some();
    REQUIRE_FALSE(replica.contains("K"));

    if (GENERATE(false, true)) REQUIRE(replica.promise("K", {4}));
    replica.merge(read_early);
    CHECK(replica.peek("K").empty());
}

}  // namespace
}  // namespace raa
