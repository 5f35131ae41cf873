#include "common/protocol/deadlock.hpp"

#include "common/protocol/lock_names.hpp"
#include "tests/unit/catch.hpp"

namespace raa {
namespace {

// Claims in the order of their stamps. A claim's pid and token are its number.
struct Claims {
    std::vector<Claim> all;

    std::uint64_t holds(const std::string& lock, Mode mode = Mode::exclusive, Remarks remarks = {}) {
        waits(lock, mode, std::move(remarks));
        return hold_id(lock, all.back().token.emplace(static_cast<Token>(all.size())));
    }

    void waits(const std::string& lock, Mode mode = Mode::exclusive, Remarks remarks = {}) {
        const auto number = static_cast<std::uint32_t>(all.size() + 1);
        const Requester who{"host", number, "ann", "job", std::move(remarks)};
        all.push_back({.lock = lock,
                       .mode = mode,
                       .client = std::make_shared<const Requester>(who),
                       .stamp = LamportTime{number},
                       .age = shortest_deadlock});
    }

    void waits_within(std::uint64_t hold, const std::string& lock, Mode mode = Mode::exclusive) {
        waits(lock, mode, {.within = std::vector{hold}});
    }

    // "[a>b b>a]": what each waiter of each cycle holds, and what it waits for.
    [[nodiscard]] std::string cycles() const {
        std::string text;
        for (const Deadlock& deadlock : find_deadlocks(all)) {
            text += '[';
            for (const auto& [waiter, held] : deadlock.waits)
                text += held.value_or("") + '>' + waiter.lock + ' ';
            text.back() = ']';
        }
        return text;
    }
};

TEST_CASE("a cycle is told in its order, without those who only queue behind it") {
    Claims claims;
    const auto a = claims.holds("a");
    const auto b = claims.holds("b");
    const auto c = claims.holds("c");
    claims.waits("a");
    claims.waits_within(claims.holds("d"), "a");
    claims.waits_within(a, "c");
    claims.waits_within(c, "b");
    CHECK(claims.cycles().empty());
    claims.waits_within(b, "a");
    CHECK(claims.cycles() == "[b>a a>c c>b]");
    std::ranges::reverse(claims.all);
    CHECK(claims.cycles() == "[b>a a>c c>b]");
}

TEST_CASE("a job that asks for its own lock is a deadlock only while it holds, and has waited a while") {
    Claims claims;
    claims.waits_within(claims.holds("a"), "a");
    CHECK(claims.cycles() == "[a>a]");
    SECTION("young") {
        claims.all[1].age /= 2;
    }
    SECTION("its node has yet to ask") {
        claims.all[1].stamp.reset();
    }
    SECTION("only --at-least keeps the lock") {
        claims.all[0].kept = Duration{1};
    }
    SECTION("another hold of that name") {
        claims.all[0].token = Token{9};
    }
    CHECK(claims.cycles().empty());
}

TEST_CASE("a nested reader is stuck behind an earlier writer, and not behind a later one") {
    Claims claims;
    const auto outer = claims.holds("a", Mode::shared);
    claims.waits("a");
    claims.waits_within(outer, "a", Mode::shared);
    CHECK(claims.cycles() == "[>a a>a]");
    std::swap(claims.all[1].stamp, claims.all[2].stamp);
    CHECK(claims.cycles().empty());
}

TEST_CASE("a semaphore's waiter is stuck only if every slot's holder is") {
    Claims claims;
    const auto first = claims.holds("s", Mode::shared, {.limit = 2, .slot = 1});
    claims.waits("s", Mode::shared, {.limit = 2, .within = std::vector{first}});
    CHECK(claims.cycles().empty());
    const auto second = claims.holds("s", Mode::shared, {.limit = 2, .slot = 2});
    const auto other = claims.holds("x");
    claims.waits_within(second, "x");
    CHECK(claims.cycles().empty());
    claims.waits_within(other, "x");
    CHECK_THAT(claims.cycles(), Catch::Contains("[s>s]") && Catch::Contains("[x>x]"));
}

TEST_CASE("halves of a cycle that never stood together are no deadlock") {
    Claims earlier;
    const auto a = earlier.holds("a");
    earlier.waits_within(earlier.holds("b"), "a");
    earlier.waits_within(a, "b");
    CHECK(find_deadlocks(claims_in_both(earlier.all, earlier.all)).size() == 1);
    Claims later = earlier;
    later.all.back().stamp = LamportTime{99};
    CHECK(find_deadlocks(later.all).size() == 1);
    CHECK(find_deadlocks(claims_in_both(earlier.all, later.all)).empty());
}

TEST_CASE("the longest cycle that a status can hold is found, and told in one short line of text") {
    constexpr std::size_t length = limits::status_claims / 2;
    const auto name = [](std::size_t place) { return "\n" + std::to_string(place % length); };
    Claims claims;
    for (std::size_t place = 0; place < length; ++place)
        claims.waits_within(claims.holds(name(place)), name(place + 1));
    const std::vector<Deadlock> found = find_deadlocks(claims.all);
    REQUIRE(found.size() == 1);
    CHECK_THAT(tell(found.front(), [](Member) { return "node\n"; }), Catch::StartsWith("deadlock: ") &&
                                                                         Catch::EndsWith("; and 4088 more") &&
                                                                         !Catch::Contains("\n"));
}

}  // namespace
}  // namespace raa
