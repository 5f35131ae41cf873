#include "tests/scenarios/scenario.hpp"

namespace raa::sim {
namespace {

TEST_CASE("a broken hold lasts until its client has left, or has passed its deadline") {
    Scenario group{3};
    group.start_group();
    Client& holder = group.holder(0);
    const Client& bystander = group.holder(0, "b");
    const Client& waiter = group.waiter(1);
    const std::string fault = GENERATE("none", "frozen client", "cut off", "deaf");
    if (fault == "frozen client") holder.fall_silent();
    if (fault == "cut off") group.isolate(0);

    CHECK(group.call(2, call::Break{.lock = "a", .token = Token{raw(holder.token) + 7}}).value == 0);
    CHECK(group.call(2, call::Break{.lock = "a", .token = holder.token, .reason = "stuck"}).value ==
          (fault == "cut off" ? 0 : 1));
    if (fault == "none") {
        CHECK(holder.broken.value().ends_with(": stuck"));
        CHECK(!waiter.holding());
        holder.release();
    }
    // The oracle would throw if the holder were still inside.
    const Duration waited = group.await([&] { return waiter.holding(); });
    CHECK((fault == "none" ? waited < 10ms : fault == "cut off" || waited > lease / 2));
    CHECK(bystander.holding() == (fault != "cut off"));
}

TEST_CASE("a hold that is broken with a grace is kept for that long, also through a restart") {
    Scenario group{3};
    group.give_disks();
    group.start_group();
    Client& holder = group.holder(0);
    const Client& waiter = group.waiter(1);
    call::Break order{.lock = "a", .token = holder.token, .grace = 3 * lease};
    CHECK(group.call(2, order).value == 1);
    CHECK((holder.broken && holder.holding()));
    const std::string then = GENERATE("finishes", "goes on", "is broken at once", "is given longer", "moves");
    CAPTURE(then);
    if (then == "moves") {
        group.crash(0);
        holder.move_to(2);
    }
    CHECK(group.stays_out(waiter));  // for two leases
    CHECK(holder.holding());

    if (then == "finishes") holder.release();
    order.grace = then == "is given longer" ? 9 * lease : 0s;
    if (then.starts_with("is ")) group.call(2, order);
    const Duration waited = group.await([&] { return waiter.holding(); });
    if (then == "finishes") CHECK(waited < 10ms);
    if (then == "is broken at once") CHECK(waited <= lease);
    if (then != "finishes" && then != "is broken at once") CHECK((waited > lease && waited <= 2 * lease));
}

TEST_CASE("a client that renews its other holds does not renew a broken one") {
    Scenario group{3};
    group.start_group();
    Client& holder = group.add_client(0);
    holder.ask(Compound{{.lock = "a"}, {"b"}});
    group.await([&] { return holder.holding(); });
    const Token token = group.call(1, call::Inspect{.lock = "a"}).status.value().claims.at(0).token.value();
    holder.tamper = [](call::Request& request) {
        if (std::holds_alternative<call::Release>(request)) request = call::Release{};
    };
    CHECK(group.call(1, call::Break{.lock = "a", .token = token}).value == 1);
    const Client& waiter = group.waiter(1);
    CHECK(group.await([&] { return waiter.holding(); }) <= lease);
}

TEST_CASE("a break ends what is left of --at-least, and a semaphore's slot with it") {
    Scenario group{3};
    group.give_disks();
    group.start_group();
    const Compound request{{.lock = "a", .at_least = 24h, .remarks = {.limit = 1}}};
    Client& holder = group.add_client(0);
    holder.ask(request);
    group.await([&] { return holder.holding(); });
    holder.release();
    Client& waiter = group.add_client(1);
    waiter.ask(request);
    CHECK(group.stays_out(waiter));
    CHECK(group.call(2, call::Break{.lock = "a", .token = holder.token}).value == 1);
    CHECK(group.await([&] { return waiter.holding(); }) < 20ms);
}

}  // namespace
}  // namespace raa::sim
