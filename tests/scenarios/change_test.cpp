// What an operator sees of a change of members. change_safety_test.cpp has the safeguards.
#include "common/text/text.hpp"
#include "node/core/services/checkpoint/global_state.hpp"
#include "tests/scenarios/changing.hpp"

namespace raa::sim {
namespace {

using Catch::Contains;

std::int64_t advance_at(Scenario& group, std::size_t host, const std::string& name, AdvanceId id) {
    const Client& client =
        group.call(host, call::Count{.operation = call::Operation::advance, .name = name, .advance = id});
    return client.value.value_or(-1);
}

TEST_CASE("a group grows from 1 to 5 and shrinks again, under a holder and a waiter") {
    Changing group{1, GENERATE(Algorithm::ricart_agrawala, Algorithm::lamport)};
    group.through_codec = true;
    Client& holder = group.holder(0);
    CHECK(group.change(0, group.adding(group.applicant())) == "2");
    const Client& waiter = group.waiter(1);
    for (std::size_t host = 2; host < 5; ++host)
        CHECK(group.change(host - 1, group.adding(group.applicant())) == std::to_string(host + 1));
    for (std::size_t host = 4; host > 1; --host) {
        CHECK(group.change(host % 2 == 0 ? host : 0, group.removing(host)) == std::to_string(host));
        CHECK(group.exit_of(host) == 0);
    }
    CHECK((holder.holding() && !holder.warned && !waiter.holding()));
    holder.release();
    CHECK(group.await([&] { return waiter.holding(); }) < 10ms);
    CHECK_THAT(group.change(0, call::Change{.remove = Address{"typo", 1}}), Contains("typo:1 is no member"));
}

TEST_CASE("a new node takes the group's settings, and may start after the command") {
    Changing group{3};
    group.add_host().config.settings = {.group = "other", .lease = 1s};
    const Client& terminal = group.begin(2, group.adding(3));
    group.run_for(lease);
    CHECK(terminal.progress == std::vector<std::string>{"waiting for host:4 to be started with --join"});
    group.make_applicant(3);
    group.hosts[3].config.peers.resize(1);  // not the member that runs the command
    group.start(3);
    CHECK(group.outcome(terminal) == "4");
    CHECK(group.hosts[3].config.settings.lease == lease);
    CHECK(group.holder(3).holding());
}

TEST_CASE("a typing mistake, or a node that cannot be reached, costs a group of one nothing") {
    Changing group{1};
    const Client& holder = group.holder(0);
    const std::size_t newcomer = group.applicant();
    const Client& typo = group.begin(0, call::Change{.add = Address{"hots", 2}});
    group.await([&] { return !typo.busy(); }, 3min);
    CHECK_THAT(typo.failed.value().text, Contains("those that have called are host:2"));
    CHECK(group.epoch() == 0);

    group.set_link(0, newcomer, false);
    CHECK_THAT(group.change(0, group.adding(newcomer)), Contains("did not take part"));
    CHECK(group.members() == std::vector<std::size_t>{0});
    CHECK((holder.holding() && !holder.warned));
}

TEST_CASE("a change that would leave no live majority is refused, or undone") {
    Changing group{3};
    group.crash(2);
    if (GENERATE(true, false)) group.run_for(lease / 2);  // otherwise nobody has noticed yet
    CHECK_THAT(group.change(0, group.removing(1)), Contains("no live majority") && Contains("host:3"));
    CHECK(group.holder(1).holding());

    CHECK(group.change(0, group.removing(2)) == "2");
    group.crash(1);
    group.run_for(lease / 2);
    CHECK_THAT(group.change(0, group.removing(1)), Contains("no majority") && Contains("--new-group"));
}

TEST_CASE("a live member is drained before it is removed, and adding it calls that off") {
    Changing group{3};
    Client& holder = group.holder(2);
    call::Change impatient = group.removing(2);
    impatient.wait = lease;
    CHECK_THAT(group.change(0, impatient), Contains("not done after 10s") && Contains("holds on host:3"));
    Client& waiter = group.waiter(2, "b");
    CHECK(group.stays_out(waiter));
    CHECK(group.change(1, group.adding(2)) == "3");
    CHECK(group.await([&] { return waiter.holding(); }) < 10ms);
    waiter.release();

    const Client& terminal = group.begin(0, group.removing(2));
    group.run_for(lease);
    const Client& too_late = group.waiter(2, "b");
    CHECK((terminal.busy() && holder.holding() && !holder.warned));
    holder.release();
    CHECK(group.outcome(terminal) == "2");
    CHECK(group.exit_of(2) == 0);
    CHECK_THAT(too_late.failed.value().text, Contains("was removed"));
}

TEST_CASE("a removed member's eventcounts move if it is alive, and are reported lost if not") {
    Changing group{3};
    std::map<std::size_t, std::string> owned;
    group.on_event = [&](std::size_t host, const Event& event) {
        if (const auto* advance = std::get_if<event::Advance>(&event.what))
            owned.try_emplace(host, advance->eventcount);
    };
    for (std::uint64_t caller = 0; caller < 9; ++caller)
        advance_at(group, 0, fmt::format("count {}", caller), {caller, 1});
    REQUIRE(owned.size() == 3);
    CHECK(advance_at(group, 0, owned[1], {100, 1}) == 2);
    Client& awaiter = group.add_client(0);
    awaiter.ask(call::Count{.operation = call::Operation::await, .name = owned[1], .value = 3});

    CHECK(group.change(0, group.replacing(1, group.applicant())) == "3");
    CHECK(advance_at(group, 2, owned[1], {100, 1}) == 2);  // a retry counts once
    group.crash(3);
    group.start(3);
    CHECK(advance_at(group, 2, owned[1], {100, 2}) == 3);
    group.await([&] { return awaiter.value == 3; });

    group.crash(2);
    call::Change replacement = group.replacing(2, group.applicant());
    group.run_for(lease);
    const std::uint64_t epoch = group.epoch();
    CHECK(group.change(0, replacement).find("add --force") != std::string::npos);
    CHECK(group.epoch() == epoch);
    replacement.force = true;
    CHECK(group.change(0, replacement) == "3");
    const Client& reader = group.call(4, call::Count{.operation = call::Operation::read, .name = owned[2]});
    CHECK(reader.failed.value().error == call::Error::value_lost);
    CHECK(advance_at(group, 4, owned[0], {100, 3}) == 2);
}

TEST_CASE("an heir that never heard of an eventcount learns of it from the others, and reports it lost") {
    Changing group{3};
    std::string name = "n";
    while (digest(name) % 3 != 2) name += 'n';
    group.network = [](std::size_t, std::size_t, const PeerMessage& message) {
        const auto* segment = body<Segment>(message);
        const bool to_heir =
            segment != nullptr && raw(segment->from.member) == 2 && raw(segment->to.member) == 0;
        return to_heir ? Delays{} : Delays{1ms};
    };
    REQUIRE(advance_at(group, 1, name, {1, 1}) == 1);
    group.crash(2);
    REQUIRE(group.hosts[0].disk->eventcounts.empty());
    group.run_for(lease);

    call::Change removal = group.removing(2);
    removal.force = true;
    REQUIRE(group.change(1, removal) == "2");
    const Client& reader = group.call(0, call::Count{.operation = call::Operation::read, .name = name});
    REQUIRE(reader.failed);
    CHECK_THAT(reader.failed->text, Contains("is lost: its owner, n0"));
}

TEST_CASE("a member that dies while it is leaving keeps its eventcounts, unless its removal is forced") {
    Changing group{3};
    for (std::uint64_t caller = 0; caller < 9; ++caller)
        advance_at(group, 0, fmt::format("count {}", caller), {caller, 1});
    group.holder(2);  // so that it hands nothing over
    Client& terminal = group.begin(0, group.removing(2));
    group.await([&] { return group.list().find(Role::leaving).has_value(); });
    group.crash(2);
    SECTION("under the command that began it") {
        CHECK(group.outcome(terminal).find("add --force") != std::string::npos);
    }
    SECTION("under a forced command about another member") {
        terminal.die();
        call::Change other = group.adding(group.applicant());
        other.force = true;
        CHECK(group.change(1, other) == "4");
    }
    group.start(2);
    for (std::uint64_t caller = 0; caller < 9; ++caller)
        CHECK(advance_at(group, 0, fmt::format("count {}", caller), {caller, 2}) == 2);
}

TEST_CASE("a node with its old command line follows the present list") {
    const bool disks = GENERATE(true, false);  // or else one member has lost its own
    Changing group{3};
    CHECK(group.change(0, group.replacing(2, group.applicant())) == "3");
    CHECK(group.change(0, group.adding(group.applicant())) == "4");
    for (const std::size_t host : group.members()) {
        if (disks || host == 1) group.crash(host);
    }
    if (!disks) group.hosts[1].disk.reset();
    group.hosts[1].log_lines.clear();
    for (const std::size_t host : group.members()) group.start(host);
    group.await([&] { return group.all_ready(); });
    CHECK(group.said(1, "command line is out of date"));
    CHECK(group.call(1, call::Inspect{}).status.value().settings.size == 4);

    group.start(2);
    CHECK(group.exit_of(2) == 78);
}

TEST_CASE("a lone founder that has lost its disk finds the group that it has grown into") {
    Changing group{1};
    for (const char* size : {"2", "3"}) CHECK(group.change(0, group.adding(group.applicant())) == size);
    const Client& holder = group.holder(1);
    group.crash(0);
    group.hosts[0].disk.reset();
    group.start(0);
    CHECK(group.stays_out(group.waiter(0)));
    CHECK(holder.holding());
}

TEST_CASE("no change starts under an algorithm that votes, or beside a full disk") {
    Changing voting{3, GENERATE(Algorithm::maekawa, Algorithm::central)};
    CHECK_THAT(voting.change(0, voting.removing(2)), Contains("the members cannot change"));

    Changing group{3};
    group.crash(2);
    group.hosts[2].disk.reset();
    group.hosts[2].disk_full = true;
    group.start(2);
    group.run_for(2 * lease);
    CHECK_THAT(group.change(0, group.adding(group.applicant())),
               Contains("n2 cannot write its state directory"));
    CHECK(group.epoch() == 0);
}

TEST_CASE("--new-group re-forms a changed group, and a survivor of the old one cannot win it back") {
    Changing group{3};
    for (const char* size : {"4", "5"}) CHECK(group.change(0, group.adding(group.applicant())) == size);
    group.holder(4).release();
    for (std::size_t host = 0; host < 5; ++host) group.crash(host);
    for (std::size_t host = 0; host < 3; ++host) {
        group.hosts[host].config.new_group = true;
        group.hosts[host].config.peers = group.list().founders;
        group.start(host);
    }
    group.start(4);
    group.holder(0).release();
    CHECK(group.call(1, call::Inspect{}).status.value().epoch == Epoch{});
    CHECK(group.said(0, "host:5 still runs the old group"));
    CHECK(group.stays_out(group.waiter(4)));
}

TEST_CASE(
    "rule 0: a member of a new group that loses its disk does not rejoin the changed group that it left") {
    Changing group{3};
    for (const char* size : {"4", "5"}) CHECK(group.change(0, group.adding(group.applicant())) == size);
    group.add_host();
    // n2 and n3 run on, and are no majority. n4 is lost for good, or is a member of both groups.
    group.crash(4);
    const std::size_t third = GENERATE(5U, 4U);
    const std::vector<std::size_t> members{0, 1, third};
    for (const std::size_t host : members) {
        group.crash(host);
        NodeConfig& config = group.hosts[host].config;
        config.new_group = true;
        config.join = false;
        config.peers.clear();
        for (const std::size_t peer : members) config.peers.push_back(group.hosts[peer].config.address);
        group.start(host);
    }
    const Client& holder = group.holder(0);

    group.crash(1);
    group.hosts[1].disk.reset();
    group.cut(1, 0);
    group.cut(1, third);
    group.start(1);
    CHECK(group.stays_out(group.waiter(2)));
    group.heal();
    group.await([&] { return group.ready(1); });
    CHECK(holder.holding());
}

TEST_CASE("a removed host brings neither its group nor its eventcounts into a new one") {
    Changing group{3};
    for (std::uint64_t caller = 0; caller < 9; ++caller)
        advance_at(group, 0, fmt::format("count {}", caller), {caller, 1});
    CHECK(group.change(0, group.removing(2)) == "2");
    CHECK(group.exit_of(2) == 0);
    for (std::uint64_t caller = 0; caller < 9; ++caller)
        advance_at(group, 0, fmt::format("count {}", caller), {caller, 2});
    for (std::size_t host = 0; host < 3; ++host) {
        group.crash(host);
        group.hosts[host].config.new_group = true;
        group.hosts[host].config.peers = group.list().founders;
    }
    group.start_all();
    group.run_for(2 * lease);
    for (std::uint64_t caller = 0; caller < 9; ++caller)
        CHECK(advance_at(group, 2, fmt::format("count {}", caller), {caller, 3}) == 3);
}

TEST_CASE("a host that takes a founder's place with --join votes as the founder did") {
    Changing group{5, Algorithm::maekawa};
    group.stop(0);
    group.run_for(1s);
    group.hosts[0].disk.reset();
    group.make_applicant(0);
    group.hosts[0].config.settings.size = 3;
    group.start(0);
    group.await([&] { return group.all_ready(); });
    group.holder(2);
    CHECK(group.stays_out(group.waiter(0)));
}

TEST_CASE("a disk that is found full only by the change stops it") {
    Changing group{3};
    const Client& holder = group.holder(2);
    group.hosts[2].disk_full = true;
    CHECK_THAT(group.change(0, group.adding(group.applicant())), Contains("n2 cannot write"));
    CHECK((group.stays_out(group.waiter(0)) && holder.holding()));
}

TEST_CASE("a job on a member that is leaving may use its eventcounts, through a restart too") {
    Changing group{3};
    Client& holder = group.holder(2);
    const Client& terminal = group.begin(0, group.removing(2));
    group.run_for(1s);
    group.hand_over(2);
    group.start(2);
    for (std::uint64_t caller = 0; caller < 9; ++caller)
        CHECK(advance_at(group, 2, fmt::format("count {}", caller), {caller, 1}) == 1);
    CHECK(holder.holding());
    holder.release();
    CHECK(group.outcome(terminal) == "2");
}

TEST_CASE("status and checkpoints show no removed member") {
    Changing group{3};
    CHECK(group.change(1, group.replacing(0, group.applicant())) == "3");
    group.holder(3);
    const call::Status status = group.call(2, call::Inspect{}).status.value();
    REQUIRE(status.members.size() == 3);
    CHECK(status.members.at(raw(status.self.value())).name == "n2");
    CHECK(status.members.at(raw(status.claims.at(0).member)).name == "n3");

    std::vector<LocalState> states;
    const auto at = static_cast<LamportTime>(group.call(1, call::Checkpoint{}).value.value());
    for (const auto& [host, state] : group.checkpoints[at]) states.push_back(state);
    const GlobalState global = assemble(states);
    CHECK(global.problems.empty());
    CHECK(global.names == std::vector<std::string>{"n1", "n2", "n3"});
    CHECK(global.names.at(raw(global.claims.at(0).member)) == "n3");
}

TEST_CASE("seats are used again once all 64 have been") {
    Changing group{3};
    const Client& holder = group.holder(0);
    for (std::size_t old = 2; old < 70; ++old) {
        REQUIRE(group.change(0, group.replacing(old, group.applicant())) == "3");
        REQUIRE(group.exit_of(old) == 0);
    }
    CHECK(group.list().seats.size() == limits::members);
    CHECK(group.stays_out(group.waiter(70)));
    CHECK((holder.holding() && !holder.warned));
    group.start(2);  // whose seat is now another's
    CHECK(group.exit_of(2) == 78);
}

}  // namespace
}  // namespace raa::sim
