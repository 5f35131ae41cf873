// Clients on other hosts, which choose their node by themselves.
#include "tests/scenarios/scenario.hpp"

namespace raa::sim {
namespace {

// Each client is given n0 alone, and has the clock of a fourth host.
class Fleet : public Scenario {
public:
    Fleet() : Scenario{3} {
        start_group();
        add_host();
    }

    Client& remote(Session::Question question = call::Acquire{.lock = "a"}) {
        Client& client = add_client(clients_host);
        client.fail_over({0});
        client.ask(std::move(question));
        run_for(100ms);
        return client;
    }

    static constexpr std::size_t clients_host = 3;
};

TEST_CASE_METHOD(Fleet,
                 "a remote holder keeps its lock and token when its node fails it, and waiters follow") {
    const std::string fault =
        GENERATE("crash", "freeze", "cut from the client", "cut from the group", "drain", "stop");
    const int phase = GENERATE(range(0, 10));  // of the heartbeats, and of the renewals among them
    CAPTURE(fault, phase);
    run_for(phase * lease / 70);
    Client& holder = remote();
    Client& waiter = remote();
    REQUIRE(holder.holding());
    const Token token = holder.token;
    run_for(lease + phase * lease / 100);

    if (fault == "crash") crash(0);
    if (fault == "freeze") pause(0);
    if (fault == "cut from the client") holder.unreachable = waiter.unreachable = {0};
    if (fault == "cut from the group") isolate(0);
    if (fault == "drain") call(0, call::Drain{});
    if (fault == "stop") stop(0);
    CHECK(stays_out(waiter));
    CHECK((holder.holding() && !holder.warned && holder.token == token && holder.node() != 0));
    if (fault == "stop") CHECK(!hosts[0].node);

    holder.release();
    CHECK(await([&] { return waiter.holding(); }) < lease / 10);
}

TEST_CASE_METHOD(Fleet, "a remote holder that is cut off from every node is out before the lock moves on") {
    slew(clients_host, 0.895);
    for (const std::size_t host : {0U, 1U, 2U}) slew(host, 1.105);
    Client& cut_off = remote();
    cut_off.unreachable = {0, 1, 2};
    holder(1);
    CHECK((cut_off.warned && cut_off.lost));
}

TEST_CASE_METHOD(Fleet, "after a long wait, a remote deadline counts from the latest renewal") {
    const double rate = GENERATE(0.895, 1.105);
    slew(clients_host, rate);
    for (const std::size_t host : {0U, 1U, 2U}) slew(host, 2 - rate);
    Client& first = holder(1);
    Client& patient = remote();
    const Client& last = waiter(2);
    run_for(30 * lease);

    first.release();
    await([&] { return patient.holding() || last.holding(); });
    REQUIRE(patient.holding());  // the grant was long enough to use
    patient.fall_silent();
    await([&] { return last.holding(); });
}

TEST_CASE_METHOD(Fleet, "a waiter that has moved away is not granted the lock at its old node") {
    Client& first = holder(1);
    Client& moved = remote();
    moved.unreachable = {0};
    run_for(lease / 2);
    first.release();
    CHECK(await([&] { return moved.holding(); }) < lease / 10);
}

TEST_CASE_METHOD(Fleet, "a holder stays with its node while a dead member's waiter would block its reclaim") {
    const Client& holder = remote();
    waiter(1);
    run_for(lease);
    crash(1);
    run_for(lease * 3 / 10);
    if (GENERATE(true, false)) {
        call(0, call::Drain{});
    } else {
        pause(0);
        run_for(lease / 4);
        resume(0);
    }
    run_for(3 * lease);
    CHECK((holder.holding() && !holder.warned));
}

TEST_CASE_METHOD(Fleet, "a hold that was broken cannot be reclaimed by a client that missed the news") {
    Client& holder = remote();
    holder.unreachable = {0};
    call(2, call::Break{.lock = "a", .token = holder.token});
    await([&] { return holder.lost; }, lease);
}

TEST_CASE_METHOD(Fleet, "status shows a holder that has moved once, at its new node") {
    const Client& holder = remote();
    call(0, call::Drain{});
    run_for(lease / 5);
    const std::vector<Claim> claims = call(2, call::Inspect{}).status->claims;
    REQUIRE(claims.size() == 1);
    CHECK(raw(claims[0].member) == holder.node());
}

TEST_CASE_METHOD(Fleet, "a remote time-out ends a few seconds late at most, though every node is frozen") {
    Client& client = remote(call::Acquire{.lock = "a", .wait = 0s});
    client.release();
    for (const std::size_t host : {0U, 1U, 2U}) pause(host);
    client.acquire("a", Mode::exclusive, 1s);
    CHECK(await([&] { return client.failed.has_value(); }) < 5s);
}

TEST_CASE_METHOD(Fleet, "a try goes round a drained node, and fails if all are drained") {
    call(0, call::Drain{});
    CHECK(remote(call::Acquire{.lock = "a", .wait = 0s}).holding());
    call(1, call::Drain{});
    call(2, call::Drain{});
    const Client& refused = remote(call::Acquire{.lock = "b", .wait = 0s});
    REQUIRE(refused.failed);
    CHECK(refused.failed->error == call::Error::unavailable);
}

TEST_CASE_METHOD(Fleet, "a remote client waits through the loss of every node, unless it has never met one") {
    const Client& first = holder(1);
    const Client& old = remote();
    for (const std::size_t host : {0U, 1U, 2U}) crash(host);
    const Client& newcomer = remote();
    run_for(2 * lease);
    REQUIRE(newcomer.failed);
    CHECK(newcomer.failed->text ==
          "no node serves this client. " + hosts[0].config.address.text() + ": nothing answers");
    CHECK(first.lost);
    for (const std::size_t host : {0U, 1U, 2U}) start(host);
    await([&] { return old.holding(); });
}

TEST_CASE_METHOD(Fleet, "no key may drain a node, change the members or take a checkpoint") {
    const Client& client =
        remote(GENERATE(Session::Question{call::Drain{}}, Session::Question{call::Checkpoint{}},
                        Session::Question{call::Change{.remove = Address{"n1", 1}}}));
    REQUIRE(client.failed);
    CHECK(client.failed->error == call::Error::denied);
}

}  // namespace
}  // namespace raa::sim
