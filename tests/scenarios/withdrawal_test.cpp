// Rules 39 to 42, and clients that ask for a shorter lease.
#include "node/core/base/tokens.hpp"
#include "node/core/services/checkpoint/global_state.hpp"
#include "tests/scenarios/scenario.hpp"

namespace raa::sim {
namespace {

// Remote clients have the clock of a fourth host.
class Busy : public Scenario {
public:
    Busy() : Scenario{3} {
        give_disks();
        start_group();
        add_host();
    }

    // It moves only when it is told to.
    Client& at(std::size_t node) {
        Client& client = add_client(clients_host);
        client.remote = true;
        client.move_to(node);
        return client;
    }

    Client& asks(std::size_t node, call::Acquire question = {.lock = "a"}) {
        Client& client = at(node);
        client.ask(std::move(question));
        run_for(50ms);
        return client;
    }

    // Its connection is cut, so the old node hears nothing from it.
    void slip_away(Client& client, std::size_t to) {
        client.unreachable = {client.node()};
        client.move_to(to);
    }

    // Loses whatever `lost` picks, on top of what `stall` does.
    void lose(std::function<bool(std::size_t from, std::size_t to, const PeerMessage&)> lost) {
        network = [lost = std::move(lost), before = network](std::size_t from, std::size_t to,
                                                             const PeerMessage& it) {
            return lost(from, to, it) ? Delays{} : before ? before(from, to, it) : Delays{1ms};
        };
    }
    void keep_withdrawals_from(std::size_t node) {
        lose([node](std::size_t, std::size_t to, const PeerMessage& it) {
            return to == node && question<Withdrawal>(it) != nullptr;
        });
    }

    void check_monitor() {
        const monitor::Summary& summary = monitor_summary();
        CHECK((summary.overlaps == 0 && summary.token_faults == 0));
    }

    static constexpr std::size_t clients_host = 3;
};

TEST_CASE_METHOD(Busy,
                 "a lock that remote clients contend for through all nodes hardly pauses when one fails") {
    const std::string fault = GENERATE("crash", "freeze", "partition", "cut from the group");
    const int phase = GENERATE(range(0, 6));
    const bool leaves = GENERATE(false, true);  // each client says goodbye after each hold, as a command does
    CAPTURE(fault, phase, leaves);
    Duration last_entry = now();
    Duration longest{};
    std::vector<Client*> clients;
    for (std::size_t nth = 0; nth < 6; ++nth) {
        Client& client = *clients.emplace_back(&add_client(clients_host));
        client.fail_over({nth % 3});
        client.on_notice = [&, it = &client](const Notice& /*notice*/) {
            REQUIRE((it->holding() && !it->warned));
            longest = std::max(longest, now() - std::exchange(last_entry, now()));
            after(20ms, [it, leaves] {
                it->release();
                if (leaves) it->say_goodbye();
                it->acquire("a");
            });
        };
        client.acquire("a");
    }
    run_for(lease / 5 + phase * 173ms);

    if (fault == "crash") crash(0);
    if (fault == "freeze") pause(0);
    if (fault == "partition" || fault == "cut from the group") isolate(0);
    for (Client* client : clients) {
        if (fault == "partition") client->unreachable = {0};
    }
    run_for(lease / 2);
    CHECK(std::max(longest, now() - last_entry) < (fault == "crash" ? 300ms : lease * 3 / 10));
    check_monitor();
}

TEST_CASE_METHOD(Busy,
                 "a lock that a dead node's local client awaited waits for its lease [only-that-request]") {
    Client& first = holder(1);
    Client& local = waiter(0);
    run_for(50ms);
    Client& remote = asks(0);
    // The node is alive, and gives its local client the lock. The others hear nothing of it.
    stall(0, 1);
    stall(0, 2);
    keep_withdrawals_from(0);
    first.release();
    await([&] { return local.holding(); });
    slip_away(remote, 2);
    CHECK(stays_out(remote));
}

TEST_CASE_METHOD(Busy,
                 "rule 39: a hold is not withdrawn until it has been reclaimed [withdrawn-before-reclaim]") {
    Client& inside = asks(0);
    const Client& other = asks(2);
    crash(0);
    inside.tamper = [](call::Request& request) {
        if (auto* reclaim = std::get_if<call::Reclaim>(&request)) ++reclaim->ticket.mac;
    };
    inside.move_to(1);
    // It is not withdrawn at its deadline either, since the client has not said that it has stopped.
    CHECK(await([&] { return other.holding(); }) > lease);
    CHECK(inside.lost);
}

TEST_CASE_METHOD(
    Busy, "rule 39: a grant from a node that the client has left is not used [grant-used-after-withdrawal]") {
    Client& first = holder(1);
    Client& mover = asks(0);
    stall(0, 1);
    stall(0, 2);
    keep_withdrawals_from(0);
    Client& second = waiter(2);
    slip_away(mover, 2);
    run_for(50ms);
    first.release();
    await([&] { return second.holding(); }, 1s);
    CHECK((coverage[Path::withdrawn_grant] == 1 && !mover.holding()));
    check_monitor();
}

TEST_CASE_METHOD(Busy, "rule 39: only the client's own secret withdraws a request [withdrawal-by-anybody]") {
    asks(0);
    const Client& other = asks(1);
    crash(0);
    CHECK(call(2, call::Withdraw{.secret = "a guess"}).value == 0);
    Client& careless = at(2);
    careless.tamper = [](call::Request& request) {
        if (auto* acquire = std::get_if<call::Acquire>(&request)) acquire->secret = "a guess";
    };
    careless.acquire("b");
    await([&] { return careless.failed.has_value(); });
    CHECK(await([&] { return other.holding(); }) > lease);
}

TEST_CASE_METHOD(Busy, "rule 39: tokens rise past those of a withdrawn request [withdrawal-without-token]") {
    Client& client = asks(0);
    for (int turn = 0; turn < 5; ++turn) {  // by retention, so the other nodes' counters stay behind
        client.release();
        client.acquire("a");
        await([&] { return client.holding(); });
    }
    crash(0);
    client.release();
    client.move_to(1);
    const Client& next = waiter(2);
    CHECK(await([&] { return next.holding(); }) < 300ms);
    CHECK(next.token > client.token);
    check_monitor();
}

TEST_CASE_METHOD(Busy, "rule 39: a client cannot use up the tokens [any-token-believed]") {
    const Token before = holder(0, "b").token;
    CHECK(call(0, call::Withdraw{.secret = "s", .token = Token{limits::token - 1}, .wait = 0us}).failed);
    CHECK(raw(holder(0).token) < raw(before) + Tokens::stride);
}

TEST_CASE_METHOD(Busy,
                 "rule 40: a node that has only another's word for a request hears of its end [lists-stay]") {
    stall(0, 2);
    Client& gone = asks(0);
    await([&] { return gone.holding(); });
    crash(0);
    const Client& next = waiter(2);
    run_for(lease / 20);
    REQUIRE(!next.holding());
    gone.release();
    gone.move_to(1);
    CHECK(await([&] { return next.holding(); }) < 300ms);
}

TEST_CASE_METHOD(Busy, "rule 40: a listed stamp also stands for earlier requests [receiver-strikes-listed]") {
    stall(0, 2);
    const Client& local = holder(0);
    Client& remote = asks(0);
    stall(0, 1);
    keep_withdrawals_from(0);
    slip_away(remote, 2);
    CHECK(stays_out(remote));
    CHECK(local.holding());
}

TEST_CASE_METHOD(
    Busy, "rule 40: a request that comes after its withdrawal is set aside too [late-request-stands]") {
    stall(0, 1);
    stall(0, 2);
    keep_withdrawals_from(0);
    Client& mover = asks(0);
    slip_away(mover, 1);
    await([&] { return mover.holding(); });
    flow(0, 1);
    flow(0, 2);
    run_for(lease / 10);
    crash(0);
    mover.release();
    const Client& next = waiter(2);
    CHECK(await([&] { return next.holding(); }) < 300ms);
}

TEST_CASE_METHOD(
    Busy, "rule 40: a withdrawn request is still answered after a reclaim [withdrawal-erases-the-note]") {
    hosts[0].config.patience = endless_patience;  // so that it cannot do without a REPLY
    crash(0);
    start(0);
    run_for(2 * lease);
    keep_withdrawals_from(0);
    Client& inside = asks(2);
    Client& mover = asks(0);
    slip_away(mover, 1);
    mover.release();
    run_for(50ms);
    inside.move_to(1);  // the reclaim takes back the REPLY that n1 has given to n0
    run_for(lease / 20);
    inside.release();
    const Client& behind = waiter(0);
    CHECK(await([&] { return behind.holding(); }) < lease / 10 + lease);
    CHECK(coverage[Path::withdrawn_grant] == 1);
}

TEST_CASE_METHOD(Busy,
                 "rule 41: nobody else re-enters a permission that can be withdrawn [another-re-enters]") {
    Client& remote = at(0);
    // With no ticket, nothing but its seal keeps the permission for this client.
    remote.tamper = [](call::Request& request) {
        if (auto* hello = std::get_if<call::Hello>(&request)) hello->reclaims = false;
    };
    remote.acquire("a");
    await([&] { return remote.holding(); });
    remote.release();
    run_for(1ms);
    const Client& local = holder(0);
    stall(0, 1);
    stall(0, 2);
    keep_withdrawals_from(0);
    slip_away(remote, 1);
    CHECK(stays_out(waiter(2)));
    CHECK(local.holding());
}

TEST_CASE_METHOD(Busy, "rule 41: a request that stores a hold cannot be withdrawn [durable-withdrawn]") {
    Client& first = holder(1);
    Client& remote = asks(0, {.lock = "a", .at_least = 1s, .caller = 1});
    crash(0);
    remote.move_to(2);
    first.release();
    CHECK(await([&] { return remote.holding(); }) > lease);
}

TEST_CASE_METHOD(
    Busy,
    "rule 42: the old node ends a withdrawn claim, and its waiters ask again [withdrawal-is-a-release]") {
    Client& inside = asks(0);
    const Client& local = waiter(0);
    run_for(50ms);
    stall(1, 0);  // n0 does not hear of the reclaim
    slip_away(inside, 1);
    CHECK(stays_out(local));
    CHECK((inside.holding() && !inside.warned));
    flow(1, 0);
    inside.release();
    CHECK(await([&] { return local.holding(); }) < lease / 5);
}

TEST_CASE_METHOD(Busy,
                 "a watch shows the true holder although a dead node's unused grant had a higher token") {
    Client& first = holder(1);
    Client& mover = asks(0);
    Client& watcher = add_client(1);
    watcher.ask(call::Inspect{.lock = "a", .watch = true});
    Client& other = holder(0, "b");
    stall(0, 1);
    stall(0, 2);
    for (int turn = 0; turn < 5; ++turn) {  // by retention, so only the counter of n0 rises
        other.release();
        other.acquire("b");
        await([&] { return other.holding(); });
    }
    mover.unreachable = {0};
    first.release();
    run_for(lease / 20);
    const Token unused = watcher.status.value().claims.at(0).token.value();
    crash(0);
    mover.move_to(2);
    await([&] { return mover.holding(); });
    REQUIRE(mover.token < unused);
    run_for(100ms);
    REQUIRE(watcher.status->claims.size() == 1);
    CHECK(watcher.status->claims[0].token == mover.token);
}

TEST_CASE_METHOD(Busy, "a checkpoint that has a withdrawn hold beside the next is sound") {
    keep_withdrawals_from(0);
    Client& gone = asks(0);
    gone.unreachable = {0};
    gone.release();
    gone.move_to(1);
    holder(2);
    const auto at = static_cast<LamportTime>(call(1, call::Checkpoint{}).value.value());
    std::vector<LocalState> states;
    for (const auto& [host, state] : checkpoints[at]) states.push_back(state);
    const GlobalState global = assemble(states);
    CHECK((global.claims.size() == 2 && global.problems.empty()));
}

TEST_CASE_METHOD(Busy, "a withdrawn caller of a semaphore frees its slot") {
    const call::Acquire slot{.lock = "a", .remarks = {.limit = 1}};
    Client& gone = asks(0, slot);
    const Client& next = asks(1, slot);
    crash(0);
    gone.release();
    gone.move_to(2);
    CHECK(await([&] { return next.holding(); }) < 500ms);
}

TEST_CASE_METHOD(Busy,
                 "a release that a node never read is told on the next connection, if its ticket is good") {
    const bool forged = GENERATE(false, true);
    const std::size_t next = GENERATE(0U, 1U);
    Client& client = asks(0);
    client.tamper = [forged](call::Request& request) {
        auto* withdrawal = std::get_if<call::Withdraw>(&request);
        if (withdrawal != nullptr && forged) withdrawal->released->at(0).lock = "b";
    };
    client.unreachable = {0};
    client.release();
    client.unreachable.clear();
    client.move_to(next);
    run_for(50ms);
    CHECK(coverage[Path::release_told_elsewhere] == (forged ? 0 : 1));
}

TEST_CASE_METHOD(Busy, "a client that asks for a shorter lease is replaced within it") {
    const int phase = GENERATE(range(0, 5));
    Client& leader = at(0);
    leader.lease = 2s;
    leader.acquire("a");
    await([&] { return leader.holding(); });
    const Client& standby = asks(1);
    run_for(2 * lease + phase * 70ms);
    REQUIRE((leader.holding() && !leader.warned));
    leader.fall_silent();
    CHECK(await([&] { return standby.holding(); }) < 2010ms);
}

TEST_CASE_METHOD(Busy, "a hold with a shorter lease outlives a frozen node") {
    const Duration own = GENERATE(500ms, 2s);
    Client& leader = add_client(clients_host);
    leader.fail_over({0});
    leader.lease = own;
    leader.acquire("a");
    await([&] { return leader.holding(); });
    const Client& standby = asks(1);
    pause(0);
    CHECK(stays_out(standby));
    CHECK((leader.holding() && !leader.warned));
}

}  // namespace
}  // namespace raa::sim
