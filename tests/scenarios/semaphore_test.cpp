// Semaphores, and several locks taken together.
#include "common/protocol/lock_names.hpp"
#include "tests/scenarios/scenario.hpp"

namespace raa::sim {
namespace {

Client& one_of(Scenario& group, std::size_t host, std::uint8_t limit, std::optional<Duration> wait = {}) {
    Client& client = group.add_client(host);
    client.ask(call::Acquire{.lock = "a", .wait = wait, .remarks = {.limit = limit}});
    group.run_for(100ms);
    return client;
}

TEST_CASE("a semaphore serves in the order of asking, with whichever slot frees first") {
    Scenario group{3};
    group.start_group();
    const Client& first = one_of(group, 0, 2);
    Client& second = one_of(group, 1, 2);
    Client& third = one_of(group, 2, 2);
    const Client& fourth = one_of(group, 0, 2);
    CHECK((first.holding() && second.holding() && !third.holding() && !fourth.holding()));

    const std::vector<Claim> claims = group.call(1, call::Inspect{.lock = "a"}).status.value().claims;
    REQUIRE(claims.size() == 4);
    CHECK((claims[1].token && !claims[2].token && claims[2].member == Member{2} && claims[3].lock == "a"));

    second.release();
    group.run_for(100ms);
    CHECK((third.holding() && third.slot == second.slot && third.token > second.token && !fourth.holding()));
    third.release();
    group.await([&] { return fourth.holding(); });
}

TEST_CASE("an exclusive holder keeps a semaphore's callers out, and they keep it out") {
    Scenario group{3};
    group.start_group();
    Client& before = one_of(group, 0, 2);
    Client& exclusive = group.waiter(1);
    CHECK(group.stays_out(exclusive));
    const Client& after = one_of(group, 2, 2);
    before.release();
    group.await([&] { return exclusive.holding(); });
    CHECK(group.stays_out(after));
    exclusive.release();
    group.await([&] { return after.holding(); });
}

TEST_CASE("tries that come together fill a semaphore, and the largest limit bounds its holders") {
    Scenario group{3};
    group.start_group();
    std::vector<Client*> tries;
    for (std::size_t host = 0; host < 3; ++host) {
        tries.push_back(&group.add_client(host));
        tries.back()->ask(call::Acquire{.lock = "a", .wait = 0s, .remarks = {.limit = 2}});
    }
    group.run_for(100ms);
    CHECK(std::ranges::count_if(tries, &Client::holding) == 2);
    CHECK(one_of(group, 0, 2, 50ms).failed.value().text == "all 2 slots of 'a' are held or awaited");
    CHECK(one_of(group, 0, 3).slot == 3);
    CHECK(group.stays_out(one_of(group, 1, 3)));
}

TEST_CASE("rule 38: an entry costs the same messages whatever the limit") {
    const auto messages_of_entries = [](std::uint8_t limit) {
        Scenario group{3};
        group.start_group();
        for (std::uint8_t taken = 1; taken < limit; ++taken) one_of(group, taken % 3, limit);
        const auto sent = [&] {
            return group.call(0, call::Inspect{}).status.value().messages.at("REQUEST");
        };
        const std::uint64_t before = sent();
        for (int entry = 0; entry < 10; ++entry) {
            Client& client = one_of(group, 0, limit, entry % 2 == 0 ? std::optional{0s} : std::nullopt);
            REQUIRE(client.slot == limit);
            client.release();
            one_of(group, 1, limit).release();
        }
        return sent() - before;
    };
    CHECK(messages_of_entries(2) == 10UL * 2 * 2);
    CHECK(messages_of_entries(128) == 10UL * 2 * 2);
}

TEST_CASE("rule 38: while callers come and go, a try is refused only if every slot is taken") {
    constexpr std::size_t limit = 6;
    Scenario group{3};
    group.start_group();
    group.network = [&](std::size_t, std::size_t, const PeerMessage&) {
        return Delays{100us + group.random.up_to(5ms)};
    };
    std::size_t entries = 0;
    for (std::size_t caller = 0; caller < limit; ++caller) {
        Client& client = group.add_client(caller % 3);
        const call::Acquire asked{
            .lock = "a", .wait = caller < 4 ? std::optional{0s} : std::nullopt, .remarks = {.limit = limit}};
        client.on_notice = [&, asked](const Notice& /*notice*/) {
            REQUIRE(client.holding());
            ++entries;
            group.after(group.random.up_to(10ms), [&client, asked] {
                client.release();
                client.ask(asked);
            });
        };
        client.ask(asked);
    }
    group.await([&] { return entries > 3'000; }, 10 * lease);
}

TEST_CASE("rule 38: a slot that is taken with no news of it is passed by, and used once it is free") {
    Scenario group{3};
    group.start_group();
    Client& unannounced = group.holder(0, slot_of("a", 1));
    CHECK(one_of(group, 1, 2, 0s).slot == 2);
    CHECK(one_of(group, 2, 2, 0s).failed.value().error == call::Error::busy);
    const Client& waiter = one_of(group, 2, 2);
    CHECK(group.stays_out(waiter));
    unannounced.release();
    CHECK(group.await([&] { return waiter.holding(); }) < 300ms);
}

TEST_CASE("rule 38: a dead node keeps only the slots of its holders from the others") {
    Scenario group{3};
    group.start_group();
    Client& first = one_of(group, 0, 2);
    one_of(group, 1, 2);
    one_of(group, 1, 2);
    const Client& behind_the_dead = one_of(group, 2, 2);
    group.crash(1);
    first.release();
    CHECK(group.await([&] { return behind_the_dead.holding(); }) < lease / 2);
    CHECK(one_of(group, 0, 2, 0s).failed.value().error == call::Error::unavailable);
}

TEST_CASE("a caller on a drained node leaves the queue") {
    Scenario group{3};
    group.start_group();
    Client& holder = one_of(group, 0, 1);
    const Client& drained = one_of(group, 1, 1);
    const Client& other = one_of(group, 2, 1);
    group.call(1, call::Drain{});
    holder.release();
    group.await([&] { return other.holding(); });
    CHECK(drained.busy());
    CHECK(group.call(1, call::Drain{}).value == 0);
}

TEST_CASE("a caller that awaits another lock has no slot yet, and a drain does not fail it") {
    Scenario group{3};
    group.start_group();
    group.holder(0, "a");
    Client& caller = group.add_client(1);
    caller.ask(Compound{{.lock = "b", .remarks = {.limit = 1}}, {"a"}});
    group.run_for(100ms);
    group.call(1, call::Drain{});
    group.holder(2, slot_of("b", 1));
    CHECK(caller.busy());
}

TEST_CASE("a semaphore with two spellings takes a slot that is free under both") {
    Scenario group{3};
    group.start_group();
    Client& first = group.holder(0, slot_of("/srv/a", 1));
    Client& second = group.holder(1, slot_of("a", 2));
    Client& trying = group.add_client(2);
    trying.ask(Compound{{.lock = "a", .wait = 0s, .remarks = {.limit = 2}}, {}, {"/srv/a"}});
    group.await([&] { return !trying.busy(); });
    CHECK(!trying.holding());

    Client& waiting = group.add_client(2);
    waiting.ask(Compound{{.lock = "a", .remarks = {.limit = 2}}, {}, {"/srv/a"}});
    CHECK(group.stays_out(waiting));
    (GENERATE(true, false) ? first : second).release();
    group.await([&] { return waiting.holding(); });
}

TEST_CASE("--at-least keeps nothing of a caller that dies while it waits") {
    Scenario group{3};
    group.give_disks();
    group.start_group();
    Client& before = GENERATE(true, false) ? one_of(group, 0, 1) : group.holder(0);
    Client& caller = group.add_client(1);
    caller.ask(Compound{{.lock = "a", .at_least = 24h, .remarks = {.limit = 1}}, {"A"}});
    group.run_for(100ms);
    caller.die();
    group.run_for(100ms);
    before.release();
    CHECK(one_of(group, 2, 1).holding());
    CHECK(group.holder(2, "A").holding());
}

TEST_CASE("a semaphore's holder keeps its slot through a restart of its node") {
    Scenario group{3};
    group.start_group();
    const Client& holder = one_of(group, 0, 1);
    const Client& waiter = one_of(group, 1, 1);
    group.hand_over(0);
    group.start(0);
    CHECK(group.stays_out(waiter));
    CHECK((holder.holding() && !holder.warned));
}

TEST_CASE("locks that are named in opposite orders are taken in one") {
    Scenario group{3};
    group.start_group();
    Client& one = group.add_client(0);
    Client& other = group.add_client(1);
    one.ask(Compound{{.lock = "a"}, {"b"}});
    other.ask(Compound{{.lock = "b"}, {"a"}});
    group.await([&] { return one.holding() || other.holding(); });
    const Client& loser = one.holding() ? other : one;
    (one.holding() ? one : other).release();
    group.await([&] { return loser.holding(); });
}

}  // namespace
}  // namespace raa::sim
