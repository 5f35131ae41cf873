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
    const int phase = GENERATE(range(0, 10));  // of the rounds of PINGs, and of the renewals among them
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

TEST_CASE_METHOD(Fleet, "a hold follows its members to new addresses, whatever the name server does") {
    const std::string server = GENERATE("prompt", "slow", "down just then", "answers with old and new");
    CAPTURE(server);
    std::array<int, 3> generation{};
    bool down = false;
    Client& holder = add_client(clients_host);
    // Here it is the port that tells the hosts apart.
    const auto home_of = [&](const Address& it) { return *holder.host_at({"host", it.port}); };
    const auto numbers_of = [&](const Address& name, int age) {
        return Address{std::to_string(generation.at(home_of(name)) - age), name.port};
    };
    holder.name_server = [&](const Address& name) -> std::vector<Address> {
        if (down) return {};
        if (server == "answers with old and new") return {numbers_of(name, 1), numbers_of(name, 0)};
        return {numbers_of(name, 0)};
    };
    holder.route = [&](const Address& numbers) {
        return numbers == numbers_of(numbers, 0) ? std::optional{home_of(numbers)} : std::nullopt;
    };
    holder.fail_over({0, 1, 2});
    holder.acquire("a");
    run_for(lease);
    if (server == "slow") holder.look_up_time = lease;

    for (int turn = 0; turn < 7; ++turn) {
        const std::size_t host = holder.node();
        down = server == "down just then";
        crash(host);
        ++generation.at(host);
        start(host);
        run_for(lease);
        down = false;
        run_for(server == "prompt" ? lease : 4 * lease);
        REQUIRE((holder.holding() && !holder.warned));
    }
    if (server == "prompt") CHECK(holder.dialled.size() == 8);  // and so never an old address
}

TEST_CASE("members whose names do not resolve keep a client from no other") {
    const std::size_t known = GENERATE(range(1U, 7U));
    Scenario world{7};
    world.start_group();
    world.add_host();
    Client& holder = world.add_client(7);
    holder.name_server = [&](const Address& name) {
        const std::size_t host = *holder.host_at(name);
        return host == 0 || host == known ? std::vector{name} : std::vector<Address>{};
    };
    holder.fail_over({0});
    holder.acquire("a");
    world.run_for(2 * lease);
    world.crash(0);
    world.run_for(2 * lease);
    CHECK((holder.holding() && !holder.warned && holder.node() == known));
}

// It is given one address, and reaches no other. That leads to these hosts in turn, and then to the last.
Client& behind_balancer(Fleet& fleet, std::deque<std::size_t> backends) {
    const Address balancer{"balancer", 1};
    Client& client = fleet.add_client(Fleet::clients_host);
    client.route = [balancer, backends](const Address& numbers) mutable -> std::optional<std::size_t> {
        if (numbers != balancer) return std::nullopt;
        const std::size_t next = backends.front();
        if (backends.size() > 1) backends.pop_front();
        return next;
    };
    client.fail_over_among({balancer});
    client.acquire("a");
    fleet.await([&] { return client.holding(); });
    return client;
}

TEST_CASE_METHOD(Fleet, "behind a load balancer a holder moves, though it is led back to its node at first") {
    const std::string fault = GENERATE("reset", "crash", "freeze", "cut from the group", "drain", "stop");
    const int phase = GENERATE(range(0, 10));
    CAPTURE(fault, phase);
    Client& holder = behind_balancer(*this, {0, 0, 1});
    run_for(lease + phase * lease / 100);
    if (fault == "reset") holder.reset_connections();
    if (fault == "crash") crash(0);
    if (fault == "freeze") pause(0);
    if (fault == "cut from the group") isolate(0);
    if (fault == "drain") call(0, call::Drain{});
    if (fault == "stop") stop(0);
    CHECK(stays_out(waiter(2)));
    CHECK((holder.holding() && !holder.warned));
    CHECK(holder.node() == (fault == "reset" ? 0 : 1));
}

TEST_CASE_METHOD(Fleet,
                 "a client that finds no better node keeps its connection, and looks ever less often") {
    const Client& holder = behind_balancer(*this, {0});
    const Ticket ticket = *holder.ticket;
    call(0, call::Drain{});
    run_for(10 * lease);
    CHECK((holder.holding() && !holder.warned && holder.ticket->claim == ticket.claim));
    CHECK(std::ranges::count(holder.dialled, holder.dialled.front()) < 20);
}

TEST_CASE_METHOD(Fleet, "a handshake that a crowd makes slow is not abandoned") {
    Client& holder = remote();
    run_for(lease);
    holder.handshake_time = lease * 35 / 100;
    crash(0);
    run_for(2 * lease);
    CHECK((holder.holding() && !holder.warned));
    CHECK(holder.dialled.at(2) == hosts[holder.node()].config.address);  // the first after its own node
    CHECK(holder.dialled.size() == 4);  // and one other, shortly before that answered
}

TEST_CASE_METHOD(Fleet,
                 "a client that is too busy to notice its connections at once does not dial on and on") {
    Client& holder = remote();
    run_for(lease);
    const Duration busy_until = now() + lease / 5;
    crash(0);
    holder.socket_delay = [&] { return std::max<Duration>(busy_until - now(), 50us); };
    run_for(2 * lease);
    CHECK((holder.holding() && !holder.warned));
    for (const std::size_t host : {1U, 2U})
        CHECK(std::ranges::count(holder.dialled, hosts[host].config.address) == 1);
}

TEST_CASE("a holder whose node fails gets past a second one that is frozen") {
    const bool crashes = GENERATE(true, false);
    const int phase = GENERATE(range(0, 10));
    CAPTURE(crashes, phase);
    Scenario world{5};
    world.start_group();
    world.add_host();
    Client& holder = world.add_client(5);
    holder.fail_over({0, 1, 2});
    world.run_for(phase * lease / 70);
    holder.acquire("a");
    world.run_for(2 * lease + phase * lease / 100);
    world.pause(1);
    crashes ? world.crash(0) : world.pause(0);
    world.run_for(2 * lease);
    CHECK((holder.holding() && !holder.warned));
}

TEST_CASE_METHOD(Fleet, "a slow handshake is not pushed out by attempts at addresses that are silent") {
    Client& client = behind_balancer(*this, {0});
    client.release();
    client.unreachable = {0};
    client.reset_connections();
    client.acquire("a");
    run_for(2 * lease);
    client.handshake_time = lease / 3;
    client.unreachable.clear();
    await([&] { return client.holding(); }, lease);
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
