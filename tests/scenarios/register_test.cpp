// Rules 28 to 32, shown with the register of the lock "a".
#include "tests/scenarios/storing.hpp"

namespace raa::sim {
namespace {

// Only member 0 accepts the hold, and then it crashes.
void leave_half_stored(Storing& group) {
    group.lose_sweeps();
    for (std::size_t host = 1; host < group.hosts.size(); ++host) group.lose_accepts_to(host);
    Client& caller = group.begin_call(0, Storing::acquiring("ann"));
    group.await([&] { return group.holds_at(0) == 1; });
    group.crash(0);
    caller.die();
    group.lose_nothing();
}

TEST_CASE("rule 29: a half-stored hold is discarded before anybody enters [read-ignores-promises]") {
    Storing group{3};
    leave_half_stored(group);
    group.holder(1);
    group.start(0);
    const Client& again = group.begin_call(0, Storing::acquiring("ann"));
    group.run_for(3 * lease);
    CHECK_FALSE(again.stored);
}

TEST_CASE("rule 28: a register that is on the disks is changed with one write at each") {
    Storing group{3};
    const Token token = group.acquire(0);
    group.run_for(1s);
    for (Host& host : group.hosts) host.disk_latency = 100ms;
    const Duration before = group.now();
    CHECK(group.renew(1, token));
    CHECK(group.now() - before < 150ms);
}

TEST_CASE("rule 28: a promise that was only reserved survives a restart") {
    Storing group{3};
    group.release(0, group.acquire(0));
    group.run_for(100ms);
    group.keep_ignorant(2);
    leave_half_stored(group);
    group.lose_sweeps();
    group.restart(1);
    group.lose_sweeps_of(0);
    const call::Durable look_up{.operation = call::DurableOperation::renew, .lock = "a", .owner = "ann"};
    REQUIRE(group.call(2, look_up).value == 0);

    group.start(0);
    group.keep_ignorant(1);
    CHECK(group.call(2, look_up).value == 0);
}

TEST_CASE("rule 28: one member's restart makes no other write its registers again") {
    Storing group{3};
    group.acquire(0);
    group.run_for(1s);
    const Ballot before = group.hosts[1].registers.at("La").promised;
    group.restart(2);
    group.await_safe_to_restart();
    group.run_for(lease);
    CHECK(group.hosts[1].registers.at("La").promised == before);
}

TEST_CASE("rule 29: a value that one reader has found is found by every later one [read-ignores-ballots]") {
    Storing group{5};
    const Token token = group.acquire(0);
    group.run_for(1s);
    // The release is promised by 0, 3 and 4, and accepted by 0 alone.
    group.lose_sweeps();
    for (const std::size_t host : {1U, 2U}) group.keep_ignorant(host);
    for (const std::size_t host : {3U, 4U}) group.lose_accepts_to(host);
    Client& caller = group.begin_call(
        0, call::Durable{.operation = call::DurableOperation::release, .lock = "a", .token = token});
    group.await([&] { return group.holds_at(0) == 0; });
    caller.die();
    group.restart(0);
    group.lose_nothing();
    group.lose_sweeps();
    for (const std::size_t host : {3U, 4U}) group.keep_ignorant(host);
    const call::Durable look_up{.operation = call::DurableOperation::renew, .lock = "a", .owner = "ann"};
    REQUIRE(group.call(1, look_up).value == 0);

    group.crash(0);
    group.crash(1);
    group.lose_nothing();
    CHECK_FALSE(group.renew(2, token));
}

TEST_CASE("rule 28: nodes that change one register at the same time all finish, however slow their disks") {
    Storing group{5};
    for (Host& host : group.hosts) host.disk_latency = GENERATE(1ms, 300ms);
    std::vector<const Client*> callers;
    for (std::size_t owner = 0; owner < 40; ++owner) {
        call::Durable asked = Storing::acquiring(std::to_string(owner));
        asked.mode = Mode::shared;
        callers.push_back(&group.begin_call(owner % 5, asked));
    }
    group.await([&] { return std::ranges::none_of(callers, &Client::busy); }, 6 * lease);
    std::set<Token> tokens;
    for (const Client* caller : callers) tokens.insert(caller->stored.value().token);
    CHECK(tokens.size() == callers.size());
}

TEST_CASE("rule 28: a round that one member refuses succeeds if a majority accepts it") {
    Storing group{5};
    const Token token = group.acquire(0);
    group.run_for(1s);
    for (Host& host : group.hosts) host.disk_latency = 100ms;
    // Only member 4 hears of its own ballot, which is the higher one.
    group.lose_sweeps();
    group.hold_back_prepares_from(4);
    const call::Durable renewal{.operation = call::DurableOperation::renew, .lock = "a", .token = token};
    const Client& caller = group.begin_call(0, renewal);
    group.run_for(50ms);
    group.begin_call(4, renewal);
    CHECK(group.await([&] { return caller.stored.has_value(); }) < 200ms);
}

TEST_CASE("rule 29: a read lets a round that is under way finish") {
    Storing group{3};
    const Token token = group.acquire(0);
    group.run_for(1s);
    for (Host& host : group.hosts) host.disk_latency = 100ms;
    const std::uint64_t before = group.hosts[2].registers.at("La").accepted.number;
    const Client& caller = group.begin_call(
        0, call::Durable{.operation = call::DurableOperation::renew, .lock = "a", .token = token});
    group.run_for(2ms);
    const Client& reader = group.begin_call(
        1, call::Durable{.operation = call::DurableOperation::renew, .lock = "a", .owner = "bob"});
    group.await([&] { return caller.stored && reader.value; });
    group.run_for(1s);
    CHECK(group.hosts[2].registers.at("La").accepted.number == before + 1);  // the only round
}

TEST_CASE("rule 29: a read mends an abandoned round even if its caller has given up") {
    Storing group{3};
    leave_half_stored(group);
    group.run_for(2 * lease);
    group.hold_back_if(
        [](std::size_t, std::size_t, const PeerMessage& it) { return Storing::is(RoundVerb::read, it); });
    Client& reader = group.begin_call(
        1, call::Durable{.operation = call::DurableOperation::renew, .lock = "a", .owner = "ann"});
    group.run_for(100ms);
    group.deliver_held_back();
    group.run_for(2ms);
    reader.die();
    const Register& copy = group.hosts[2].registers.at("La");
    REQUIRE(copy.accepted == Ballot{});
    group.await([&] { return copy.accepted != Ballot{}; }, lease);
}

TEST_CASE("rule 30: a round counts on no member that has lost its disk since [no-wait] [endless-round]") {
    Storing group{5};
    // The register is never empty, so no floor refuses the slow round.
    call::Durable shared = Storing::acquiring("bob");
    shared.mode = Mode::shared;
    group.call(0, shared);
    group.run_for(2s);
    shared.owner = "ann";
    // Members 0 and 1 accept, and the third ACCEPT is slow. Meanwhile 1 loses its disk, and cannot copy from
    // 0.
    group.lose_sweeps_of(0);
    for (const std::size_t host : {3U, 4U}) group.lose_accepts_to(host);
    group.hold_back_if([](std::size_t, std::size_t to, const PeerMessage& it) {
        return to == 2 && Storing::is(RoundVerb::accept, it);
    });
    const Client& caller = group.begin_call(0, shared);
    group.await([&] { return group.holds_at(1) == 2; });
    group.run_for(10ms);
    group.lose_accepts_to(1);
    group.replace_disk(1);
    group.run_for(GENERATE(lease / 2, 2 * lease));
    group.deliver_held_back();
    group.run_for(10ms);
    const bool told = caller.stored.has_value();

    group.crash(0);
    group.crash(2);
    group.lose_nothing();
    const call::Durable look_up{
        .operation = call::DurableOperation::renew, .lock = "a", .owner = "ann", .wait = 2 * lease};
    const bool gone = group.call(3, look_up).value == 0;
    CHECK(told != gone);
}

TEST_CASE(
    "rule 30: during a change, a lost disk is copied only from members that have carried over "
    "[stale-source]") {
    Storing group{3};
    // A fourth member gets its vote, but nobody can make the copy for that list.
    group.lose_if([](std::size_t, std::size_t to, const PeerMessage& it) {
        return to == 1 && question<SweepQuery>(it) != nullptr && std::get<Frame>(it).epoch > Epoch{1};
    });
    group.hold_back_if([](std::size_t, std::size_t, const PeerMessage& it) {
        const auto* segment = body<Segment>(it);
        return segment != nullptr && std::get<Frame>(it).epoch == Epoch{1} &&
               std::ranges::any_of(segment->messages, [](const auto& one) {
                   return std::holds_alternative<PaxosMessage>(one->payload);
               });
    });
    group.begin(0, group.adding(group.applicant()));
    group.await(
        [&] { return group.epoch() == 1 && group.hosts[3].disk && !group.hosts[3].disk->lacks_records; });
    group.run_for(2s);
    // Members 0 and 1 are still a majority, and they alone get the record.
    for (const std::size_t host : {2U, 3U}) {
        group.lose_if([host](std::size_t from, std::size_t to, const PeerMessage& it) {
            return (to == host && question<RoundQuery>(it) != nullptr) ||
                   (from == host && to < 2 && question<SweepQuery>(it) != nullptr);
        });
    }
    const call::Record record{.record = {"job", "monday"}, .write = true, .wait = lease};
    REQUIRE(group.call(0, record).value == 1);
    group.deliver_held_back();
    group.await([&] { return group.epoch() == 2; });

    group.run_for(1s);
    group.replace_disk(0);
    group.run_for(3 * lease);
    group.crash(1);
    group.lose_nothing();
    CHECK(group.call(2, call::Record{.record = record.record, .wait = lease}).value != 0);
}

TEST_CASE(
    "rule 31: the members do not change again until they have copied the registers [no-copy-for-list]") {
    Storing group{3};
    group.keep_ignorant(2);
    group.acquire(0);
    group.begin(2, group.removing(0));
    group.run_for(4 * lease);
    CHECK(group.is_member(0));
    group.lose_nothing();
    group.await([&] { return !group.is_member(0); });
    CHECK(group.holds_at(2) == 1);
}

TEST_CASE(
    "a member that has missed a hold is not safe to restart until it has copied that [no-catching-up]") {
    Storing group{3};
    group.keep_ignorant(2);
    group.acquire(0);
    group.run_for(lease);
    CHECK_THAT(group.call(0, call::Inspect{}).status.value().restart_obstacles.value().at(0),
               Catch::StartsWith("n2 has yet to copy"));
    group.lose_nothing();
    group.await([&] { return group.holds_at(2) == 1; });
    group.await_safe_to_restart();
}

TEST_CASE("rule 32: a member passes on only what it has stored [unstored-page]") {
    Storing group{3};
    for (std::size_t host = 1; host < 3; ++host) group.lose_accepts_to(host);
    group.hosts[0].disk_full = true;
    group.begin_call(0, Storing::acquiring("ann"));
    group.run_for(lease / 2);
    CHECK(group.holds_at(1) == 0);
    group.hosts[0].disk_full = false;
    group.await([&] { return group.holds_at(1) == 1; });
}

TEST_CASE(
    "rule 32: a release is not erased while a member lacks it [erase-at-majority] [erase-before-complete]") {
    Storing group{3};
    const Token token = group.acquire(0);
    group.run_for(1s);
    group.keep_ignorant(2);
    if (GENERATE(true, false)) group.crash(2);
    REQUIRE(group.release(0, token));
    group.run_for(5 * lease);
    CHECK(group.hosts[0].registers.contains("La"));

    group.start(2);
    group.lose_nothing();
    group.await(
        [&] { return std::ranges::all_of(group.hosts, [](const Host& it) { return it.registers.empty(); }); },
        7 * lease);
    CHECK_FALSE(group.renew(2, token));
}

TEST_CASE("rule 32: nothing is erased on the word of a member that has only just started [young-counts]") {
    Storing group{3};
    group.run_for(2 * lease);
    group.replace_disk(2);
    REQUIRE(group.release(0, group.acquire(0)));
    CHECK(group.await([&] { return group.hosts[0].registers.empty(); }, 4 * lease) > lease * 24 / 10);
}

TEST_CASE("a member that cannot write does not slow down another's copying") {
    Storing group{5};
    group.hosts[4].disk_full = true;
    group.acquire(0);
    group.crash(3);
    for (std::size_t host = 0; host < 3; ++host) {
        group.crash(host);
        for (int key = 0; key < 20'000; ++key) {
            const std::string name = fmt::format("K03job{}", key);
            group.hosts[host].registers[name] = {name, {1}, {1}, {.done = true}};
        }
        group.start(host);
    }
    group.start(3);
    CHECK(group.await([&] { return group.hosts[3].registers.size() > 20'000; }) < lease / 2);
}

TEST_CASE("rule 32: an ACCEPT that comes after its register was erased is refused [no-floor]") {
    Storing group{3};
    group.hold_back_if([](std::size_t, std::size_t to, const PeerMessage& it) {
        return to == 2 && Storing::is(RoundVerb::accept, it) && !question<RoundQuery>(it)->value.empty();
    });
    REQUIRE(group.release(0, group.acquire(0)));
    group.await([&] {
        return std::ranges::all_of(group.hosts, [](const Host& it) { return it.registers.empty(); });
    });
    group.restart(2);
    group.deliver_held_back();
    group.run_for(100ms);
    CHECK(group.hosts[2].registers.empty());
}

TEST_CASE("a database that is removed under its node is written again with every register") {
    Storing group{1};
    const Token token = group.acquire(0);
    group.hosts[0].disk.reset();
    group.hosts[0].registers.clear();
    group.input(0, group.hosts[0].process, [](Node& node, Now now) { node.state_lost(now); });
    group.run_for(1s);
    group.restart(0);
    CHECK(group.renew(0, token));
}

}  // namespace
}  // namespace raa::sim
