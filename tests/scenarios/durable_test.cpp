// Durable holds as their owners see them, and rules 36 and 37.
#include "common/protocol/lock_names.hpp"
#include "tests/scenarios/storing.hpp"

namespace raa::sim {
namespace {

call::Durable by_owner(call::DurableOperation operation, const std::string& owner = "ann") {
    return {.operation = operation, .lock = "a", .owner = owner};
}

TEST_CASE("a durable hold outlives a restart of every node, and the next token is higher") {
    Storing group{GENERATE(std::uint8_t{1}, std::uint8_t{2}, std::uint8_t{3})};
    const Token token = group.acquire(0);
    for (std::size_t host = 0; host < group.hosts.size(); ++host) group.crash(host);
    for (Host& host : group.hosts) host.wall_error = -1h;
    group.start_all();
    const Client& rival = group.waiter(group.hosts.size() - 1);
    CHECK(group.stays_out(rival));
    CHECK(group.call(0, by_owner(call::DurableOperation::release)).value == 1);
    group.await([&] { return rival.holding(); });
    CHECK(rival.token > token);
}

TEST_CASE("a durable hold outlives every disk and every member that first had it") {
    Storing group{3};
    const Token token = group.acquire(0);
    for (std::size_t host = 0; host < 3; ++host) {
        group.replace_disk(host);
        group.await_safe_to_restart();
    }
    for (std::size_t old = 0; old < 3; ++old)
        group.change(old == 0 ? 1 : 3, group.replacing(old, group.applicant()));
    REQUIRE(group.members().front() == 3);
    CHECK(group.stays_out(group.waiter(4)));
    CHECK(group.call(5, call::Inspect{}).status.value().claims.at(0).durable.value().owner == "ann");
    CHECK(group.renew(5, token));
}

TEST_CASE("durable and ordinary requests share one queue") {
    Storing group{3};
    Client& first = group.holder(0);
    const Client& second = group.begin_call(1, Storing::acquiring("ann"));
    group.run_for(100ms);
    Client& third = group.waiter(2);
    group.run_for(100ms);
    const Client& fourth = group.begin_call(0, Storing::acquiring("bob"));
    group.run_for(100ms);
    first.release();
    group.await([&] { return second.stored.has_value(); });
    CHECK(group.stays_out(third));
    REQUIRE(group.release(0, second.stored->token));
    group.await([&] { return third.holding(); });
    CHECK(fourth.busy());
    third.release();
    group.await([&] { return fourth.stored.has_value(); });
}

TEST_CASE("an owner's second call gets the hold of its first, even from behind another waiter") {
    Storing group{3};
    Client& before = group.holder(0);
    const Client& first = group.begin_call(0, Storing::acquiring("ann"));
    group.run_for(100ms);
    const Client& between = group.waiter(1);
    group.run_for(100ms);
    const Client& second = group.begin_call(2, Storing::acquiring("ann"));
    group.run_for(100ms);
    before.release();
    CHECK(group.await([&] { return first.stored && second.stored; }) < 100ms);
    CHECK(first.stored->token == second.stored->token);

    call::Durable third = Storing::acquiring("ann");
    third.wait = 0s;
    CHECK(group.call(1, third).stored.value().token == first.stored->token);
    third.mode = Mode::shared;
    CHECK(group.call(1, third).failed.value().error == call::Error::invalid);
    CHECK_FALSE(between.holding());
}

TEST_CASE("durable and ordinary callers of a semaphore get different slots [slot-unchecked]") {
    Storing group{3};
    group.keep_ignorant(2);
    call::Durable durable = Storing::acquiring("ann");
    durable.remarks.limit = 2;
    const call::Stored first = group.call(0, durable).stored.value();
    const call::Acquire trying{.lock = "a", .wait = 0s, .remarks = {.limit = 2}};
    Client& ordinary = group.begin_call(2, trying);
    group.await([&] { return ordinary.holding(); });
    CHECK((first.slot == 1 && ordinary.slot == 2));
    CHECK(group.call(1, trying).failed.value().error == call::Error::busy);
    CHECK(group.call(1, call::Acquire{.lock = slot_of("a", 1), .wait = 0s}).failed);

    // Member 2 misses the release too, and its try still finds the slot.
    REQUIRE(group.release(0, first.token));
    const Client& next = group.begin_call(2, trying);
    group.await([&] { return next.holding(); });
    CHECK(next.slot == 1);
}

TEST_CASE("rule 36: a hold lasts for its TTL on the fastest clocks, and little longer [no-margin]") {
    Storing group{3};
    const double rate = GENERATE(1.105, 1.0);
    for (std::size_t host = 0; host < 3; ++host) group.slew(host, rate);
    const Duration asked = group.now();
    const call::Stored hold = group.call(0, Storing::acquiring("ann", 100s)).stored.value();
    CHECK(hold.span <= 89'500ms);
    const Client& rival = group.waiter(1);
    group.await([&] { return rival.holding(); }, 120s);
    CHECK(group.now() - asked >= 100s);
    CHECK(group.now() - asked < 110'600ms / rate);
    CHECK_FALSE(group.renew(2, hold.token));
}

TEST_CASE("rule 36: a member that has missed a renewal does not end the hold [expire-any-renewal]") {
    Storing group{3};
    const Token token = group.acquire(0, "ann", 20s);
    group.run_for(15s);
    group.keep_ignorant(0);
    REQUIRE(group.renew(1, token));
    group.run_for(15s);
    CHECK(group.renew(1, token));
}

TEST_CASE("rule 36: a repeated acquire never shortens the TTL [ttl-shortened]") {
    Storing group{3};
    const Token token =
        group.acquire(0, "ann", GENERATE(std::optional<Duration>{1h}, std::optional<Duration>{}));
    CHECK(group.acquire(1, "ann", 1s) == token);
    CHECK(group.stays_out(group.waiter(2)));
}

TEST_CASE("rule 36: restarts and reboots do not keep a hold for ever [age-not-stored]") {
    Storing group{3};
    const bool reboots = GENERATE(true, false);
    const Duration asked = group.now();
    group.acquire(0, "ann", 200s);
    while (group.holds_at(0) > 0 && group.now() - asked < 500s) {
        for (std::size_t host = 0; host < 3; ++host) {
            group.crash(host);
            if (reboots) group.hosts[host].config.boot += '+';
        }
        group.run_for(5s);
        group.start_all();
        group.run_until([&] { return group.holds_at(0) == 0; }, 45s);
    }
    CHECK(group.now() - asked >= 200s);
    CHECK(group.now() - asked < (reboots ? 300s : 222s));
}

TEST_CASE("rule 36: the clock of another boot says nothing about a hold's age [any-boot]") {
    Storing group{1};
    const Token token = group.acquire(0, "ann", 1h);
    group.crash(0);
    group.hosts[0].config.boot = "a host that has been up for longer";
    group.hosts[0].stood_still = -24h;
    group.start(0);
    group.run_for(2 * lease);
    CHECK(group.renew(0, token));
}

TEST_CASE("a wait that is shorter than the disks need gets a free lock") {
    Storing group{3};
    for (Host& host : group.hosts) host.disk_latency = 100ms;
    call::Durable hasty = Storing::acquiring("ann");
    hasty.wait = 20ms;
    CHECK(group.call(0, hasty).stored);
    hasty.owner = "bob";
    CHECK(group.call(1, hasty).failed.value().error == call::Error::busy);
}

TEST_CASE("a caller that gives up while its grant is on the way leaves no hold") {
    Storing group{3};
    Client& caller = group.add_client(0);
    caller.socket_delay = [] { return 1s; };
    caller.ask(Storing::acquiring("ann"));
    group.run_for(1500ms);
    REQUIRE((group.holds_at(0) == 1 && caller.busy()));
    caller.release();
    CHECK(group.holder(1).holding());
}

TEST_CASE("after a long wait, the caller may rely on most of the TTL") {
    Storing group{3};
    Client& before = group.holder(0);
    const Client& caller = group.begin_call(1, Storing::acquiring("ann", 5s));
    group.run_for(lease);
    before.release();
    group.await([&] { return !caller.busy(); });
    CHECK(caller.stored.value().span > 4s);
}

TEST_CASE("rule 37: a release that comes late leaves the owner's next hold [release-by-owner]") {
    Storing group{3};
    group.acquire(0);
    Client& slow = group.add_client(1);
    slow.socket_delay = [] { return 1s; };
    slow.ask(by_owner(call::DurableOperation::release));
    group.run_for(2500ms);  // it has looked the token up, and its release is on the way
    REQUIRE(group.call(0, by_owner(call::DurableOperation::release)).value == 1);
    const Token next = group.acquire(0);
    group.await([&] { return !slow.busy(); });
    CHECK(slow.value == 0);
    CHECK(group.renew(2, next));
}

TEST_CASE(
    "rule 37: the next shared hold has another token, even with no message on a link "
    "[round-without-counter]") {
    Storing group{3};
    call::Durable shared = Storing::acquiring("ann");
    shared.mode = Mode::shared;
    // Once member 0 has its REPLYs, only its rounds say how far it has counted.
    group.on_event = [&](std::size_t host, const Event& event) {
        if (host != 0 || !std::holds_alternative<event::Stored>(event.what)) return;
        group.lose_link(0, 1);
        group.lose_link(0, 2);
    };
    const Token first = group.call(0, shared).stored.value().token;
    REQUIRE(group.release(0, first));
    CHECK(group.call(1, shared).stored.value().token > first);
}

TEST_CASE(
    "rule 37: a caller that hangs up leaves no hold, unless its owner has found that [clean-up-renewed]") {
    Storing group{3};
    // Member 0 hears nothing more of the register once the hold is stored.
    group.hold_back_if([&](std::size_t, std::size_t to, const PeerMessage& it) {
        return to == 0 && group.holds_at(1) + group.holds_at(2) > 0 &&
               (body<SurveyAnswer>(it) != nullptr || body<SurveyQuestion>(it) != nullptr);
    });
    Client& first = group.begin_call(0, Storing::acquiring("ann"));
    group.await([&] { return group.holds_at(1) == 1; });
    const bool found = GENERATE(true, false);
    if (found) group.acquire(1);
    REQUIRE(first.busy());
    first.die();
    group.run_for(10ms);
    group.deliver_held_back();
    const Client& rival = group.waiter(2);
    CHECK(group.stays_out(rival) == found);
}

TEST_CASE("a break stops the renewals of a durable hold, and only a forced one ends it early") {
    Storing group{3};
    const Token token = group.acquire(0, "ann", 30s);
    CHECK(group.call(1, call::Break{.lock = "a", .token = token}).value == 1);
    CHECK(group.call(2, by_owner(call::DurableOperation::renew)).failed.value().error == call::Error::broken);
    CHECK(group.call(2, Storing::acquiring("ann")).failed.value().error == call::Error::broken);
    Client& rival = group.waiter(2);
    CHECK(group.await([&] { return rival.holding(); }, 40s) > 29s);
    rival.release();

    const Token endless = group.acquire(0, "bob");
    CHECK_THAT(group.call(1, call::Break{.lock = "a", .token = endless}).failed.value().text,
               Catch::Contains("--force"));
    CHECK(group.renew(2, endless));
    CHECK(group.call(1, call::Break{.lock = "a", .token = endless, .force = true}).value == 1);
    CHECK_FALSE(group.renew(2, endless));
}

TEST_CASE("--at-least outlives a restart of every node, and ends on time") {
    Storing group{3};
    Client& job = group.begin_call(0, call::Acquire{.lock = "a", .at_least = 60s});
    group.await([&] { return job.holding(); });
    const Duration granted = group.now();
    job.release();
    group.run_for(1s);
    for (std::size_t host = 0; host < 3; ++host) group.restart(host);
    const Client& rival = group.waiter(1);
    group.await([&] { return rival.holding(); }, 70s);
    CHECK(std::chrono::abs(group.now() - granted - 60s) < 50ms);
}

TEST_CASE("a job whose grant was lost with its node does not wait for its own --at-least") {
    Storing group{3};
    const Client& job = group.begin_call(0, call::Acquire{.lock = "a", .at_least = 1h, .caller = 7});
    group.await([&] { return group.holds_at(1) == 1; });
    group.restart(0);
    REQUIRE_FALSE(job.holding());
    group.await([&] { return job.holding(); });
}

TEST_CASE("a watch shows a durable hold from its grant to its release") {
    Storing group{3};
    const Client& watcher = group.begin_call(2, call::Inspect{.lock = "a", .watch = true});
    group.await([&] { return watcher.status.has_value(); });
    const Token token = group.acquire(0, "ann", 1h);
    group.await([&] { return watcher.status->claims.size() == 1; });
    CHECK(watcher.status->claims[0].durable.value().left > 59min);
    group.release(1, token);
    CHECK(group.await([&] { return watcher.status->claims.empty(); }) < 50ms);
}

TEST_CASE("other algorithms refuse durable holds, but honour those that their disks have") {
    Changing group{3, Algorithm::lamport};
    CHECK_THAT(group.call(0, Storing::acquiring("ann")).failed.value().text, Catch::Contains("runs lamport"));
    CHECK_THAT(group.call(0, call::Acquire{.lock = "a", .at_least = 1s}).failed.value().text,
               Catch::Contains("--at-least"));

    group.crash(0);
    const DurableHold hold{.token = Token{1}, .owner = "ann", .client = std::make_shared<const Requester>()};
    group.hosts[0].registers["La"] = {"La", {1}, {1}, {.holds = {hold}}};
    group.start(0);
    group.run_for(2 * lease);
    CHECK(group.stays_out(group.waiter(1)));
}

}  // namespace
}  // namespace raa::sim
