// Rules 20 to 26. A title ends with the safeguard whose absence it shows.
#include "tests/scenarios/changing.hpp"

namespace raa::sim {
namespace {

// The operator's command ends once members 0 and 1 have voted to have member 2 leave, and before any knows.
void interrupt_after_the_votes(Changing& group) {
    group.lose<PaxosMessage>([](std::size_t from, std::size_t to, const PaxosMessage& message) {
        return message.verb == PaxosVerb::accepted || from == 2 || to == 2;
    });
    Client& terminal = group.begin(0, group.removing(2));
    group.await([&] { return group.hosts[1].disk->promise && group.hosts[1].disk->promise->vote; });
    group.run_for(10ms);
    terminal.die();
    group.crash(0);
    group.network = {};
    REQUIRE(group.epoch() == 0);
}

TEST_CASE("a node speaks of a list only once it is on its disk (adopt-before-storing)") {
    Changing group{3};
    group.hosts[2].disk_latency = lease / 10;
    const Client& terminal = group.begin(0, group.adding(group.applicant()));
    group.await([&] { return group.epoch_at(2) == 1; });
    CHECK(group.hosts[2].disk->list.has_value());
    CHECK(group.outcome(terminal) == "4");
}

TEST_CASE("a node that cannot follow the list is dropped (answer-earlier-epochs)") {
    Changing group{3};
    const Client& holder = group.holder(2);
    // With its clock stopped, its lease never ends, and its PINGs would keep it in every view.
    std::optional<PeerMessage> stale;
    group.network = [&](std::size_t from, std::size_t to, const PeerMessage& message) {
        if (from == 2 && body<Ping>(message) != nullptr) stale = message;
        return to == 2 ? Delays{} : Delays{1ms};
    };
    const Client& terminal = group.begin(0, group.adding(group.applicant()));
    group.await([&] { return stale.has_value(); });
    group.isolate(2);
    group.await([&] { return group.epoch_at(0) == 1 && group.epoch_at(1) == 1; });
    const Frame ping = std::get<Frame>(*stale);
    for (int round = 0; round < 40; ++round) {
        for (std::size_t host = 0; host < 2; ++host)
            group.input(host, group.hosts[host].process,
                        [ping](Node& node, Now now) { node.receive(now, ping); });
        group.run_for(lease / 10);
    }
    CHECK(terminal.value == 4);
    CHECK(holder.lost);
}

TEST_CASE("no second change is made while a holder may still work by the first list (propose-unsettled)") {
    Changing group{3};
    const Client& holder = group.holder(2);
    group.isolate(2);
    const Client& terminal = group.begin(0, group.adding(group.applicant()));
    group.await([&] { return holder.lost; });
    CHECK(group.epoch() == 1);
    CHECK(group.outcome(terminal) == "4");
}

TEST_CASE("a node settles only once it has every peer's earlier requests (settle-without-adopted)") {
    Changing group{3};
    group.stall(0, 2);
    group.holder(0);  // it has passed over member 2, which has no note of it
    const Client& terminal = group.begin(1, group.adding(group.applicant()));
    group.run_for(2 * lease);
    CHECK(group.epoch() == 1);
    group.flow(0, 2);
    CHECK(group.outcome(terminal) == "4");
}

TEST_CASE("a ceiling reaches the new majority before the old one goes (ceiling-not-carried)") {
    Changing group{3};
    // Members 0 and 2 confirm a ceiling for a node that then dies, and is in no view.
    const std::int64_t far_ahead = raw(group.holder(0).token) + 1'000'000'000;
    std::optional<Frame> ping;
    group.network = [&](std::size_t from, std::size_t, const PeerMessage& message) {
        if (from == 1 && body<Ping>(message) != nullptr) ping = std::get<Frame>(message);
        return Delays{1ms};
    };
    group.await([&] { return ping.has_value(); });
    group.network = {};
    ping->body = Ping{.from = {Member{1}, 7}, .round = 1, .ceiling = Token{far_ahead}};
    for (const std::size_t host : {0U, 2U})
        group.input(host, group.hosts[host].process, [&](Node& node, Now now) { node.receive(now, *ping); });

    const std::size_t newcomer = group.applicant();
    CHECK(group.change(0, group.removing(2)) == "2");
    CHECK(raw(group.hosts[1].disk->ceiling) > far_ahead);
    CHECK(group.change(0, group.adding(newcomer)) == "3");
    CHECK(raw(group.holder(1, "b").token) > far_ahead);
}

TEST_CASE("an incarnation that has not settled ends with its list (leaps)") {
    Changing group{3};
    CHECK(group.change(0, group.adding(group.applicant())) == "4");
    group.stop(2);
    group.run_for(1s);
    // It gets a lease, but nobody hears it claim that, so no change waits for it.
    group.network = [](std::size_t from, std::size_t, const PeerMessage& message) {
        const Ping* ping = body<Ping>(message);
        return from == 2 && ping != nullptr && ping->leased ? Delays{} : Delays{1ms};
    };
    group.start(2);
    group.run_for(100ms);
    std::size_t expiries = 0;
    group.on_event = [&](std::size_t host, const Event& event) {
        expiries += host == 2 && std::holds_alternative<event::LeaseExpired>(event.what) ? 1U : 0U;
    };
    const Client& terminal = group.begin(0, group.removing(3));
    group.await([&] { return group.epoch_at(2) > 2; }, lease / 2);
    CHECK(expiries == 1);
    group.network = {};
    CHECK(group.outcome(terminal) == "3");
}

TEST_CASE("two removed members that come back together grant nothing (frames-from-any-epoch)") {
    Changing group{3};
    group.crash(2);
    CHECK(group.change(0, group.replacing(2, group.applicant())) == "3");
    group.crash(1);
    CHECK(group.change(0, group.replacing(1, group.applicant())) == "3");
    const Client& holder = group.holder(0);
    // They are a majority of the founders' list, which member 2 still has.
    group.network = [](std::size_t from, std::size_t to, const PeerMessage& message) {
        const auto removed = [](std::size_t host) { return host == 1 || host == 2; };
        const bool lost =
            removed(from) != removed(to) || (removed(to) && std::holds_alternative<Introduce>(message));
        return lost ? Delays{} : Delays{1ms};
    };
    group.start(1);
    group.start(2);
    CHECK(group.stays_out(group.waiter(2)));
    CHECK(holder.holding());
    group.network = {};
    CHECK(group.exit_of(1) == 78);
    CHECK(group.exit_of(2) == 78);
}

TEST_CASE("the next command finishes a change that was chosen (ignore-found-vote)") {
    Changing group{3};
    interrupt_after_the_votes(group);
    group.start(0);
    CHECK(group.change(1, group.adding(group.applicant())) == "3");
    CHECK(group.members() == std::vector<std::size_t>{0, 1, 3});
}

TEST_CASE("a member that has lost its vote does not help to choose another list (forgetful-counts)") {
    Changing group{3};
    interrupt_after_the_votes(group);
    group.hosts[0].disk.reset();
    group.start(0);
    group.run_for(2 * lease);
    group.crash(0);  // it has a state by now, and must not take that for a memory
    group.start(0);
    group.crash(1);
    const Client& terminal = group.begin(0, group.adding(group.applicant()));
    group.run_for(4 * lease);
    CHECK(group.epoch() == 0);
    CHECK(std::ranges::any_of(terminal.progress, [](const std::string& line) {
        return line.find("n0 may have forgotten") != std::string::npos;
    }));
    group.start(1);
    CHECK(group.outcome(terminal) == "3");
    CHECK(group.exit_of(2) == 0);
}

TEST_CASE("no vote is asked for on the promise of a process that has gone (no-second-promise)") {
    Changing group{3};
    group.crash(2);
    group.run_for(2 * lease);
    group.hosts[0].disk_latency = lease / 10;  // so the proposer's own promise comes last
    group.begin(0, group.removing(2));
    group.await([&] { return group.hosts[1].disk->promise.has_value(); });
    group.run_for(10ms);
    group.crash(1);
    group.run_for(lease / 2);
    REQUIRE(group.hosts[0].disk->promise.has_value());
    CHECK_FALSE(group.hosts[0].disk->promise->vote.has_value());
}

TEST_CASE("two commands at once both get their way") {
    Changing group{3};
    const std::size_t one = group.applicant();
    const std::size_t other = group.applicant();
    group.run_for(1s);
    const Client& first = group.begin(0, group.adding(one));
    const Client& second = group.begin(1, group.replacing(2, other));
    group.await([&] { return first.value && second.value; }, 6 * lease);
    CHECK(group.members() == std::vector<std::size_t>{0, 1, one, other});
    CHECK(group.coverage[Path::proposer_outbid] > 0);
}

}  // namespace
}  // namespace raa::sim
