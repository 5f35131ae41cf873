// What watching and looking for deadlocks cost, and what they make of a bad network.
#include "common/protocol/lock_names.hpp"
#include "tests/scenarios/scenario.hpp"

namespace raa::sim {
namespace {

// A client that keeps the tokens of each status that it is sent; 0 stands for a free lock.
struct Watch {
    Watch(Scenario& scenario, std::size_t host) {
        Client& client = scenario.add_client(host);
        client.on_notice = [this](const Notice& notice) {
            const auto& status = std::get<call::Status>(notice.what);
            const Token token = status.claims.empty() ? Token{} : *status.claims.back().token;
            skips += status.skipped.value_or(false) ? 1U : 0U;
            if (seen.empty() || seen.back() != token) seen.push_back(token);
        };
        client.ask(call::Inspect{.lock = "a", .watch = true});
        scenario.await([&] { return !seen.empty(); });
    }

    std::vector<Token> seen;
    std::size_t skips{};
};

// Takes and releases the lock through one host, and gives the tokens.
std::vector<Token> take_turns(Scenario& scenario, std::size_t host, std::size_t turns, Duration pause) {
    Client& client = scenario.add_client(host);
    std::vector<Token> tokens;
    while (tokens.size() < turns) {
        client.acquire("a");
        scenario.await([&] { return client.holding(); });
        tokens.push_back(client.token);
        scenario.run_for(pause);
        client.release();
        scenario.run_for(pause);
    }
    return tokens;
}

Client& nested_waiter(Scenario& scenario, std::size_t host, const std::string& lock, std::uint64_t within) {
    Client& client = scenario.add_client(host);
    client.tamper = [](call::Request& request) {
        if (auto* hello = std::get_if<call::Hello>(&request)) hello->deadlocks = true;
    };
    client.ask(call::Acquire{.lock = lock, .remarks = {.within = std::vector{within}}});
    return client;
}

TEST_CASE("a watch shows holders in their order, though the first one's report is overtaken") {
    Scenario scenario{3};
    scenario.start_group();
    const Watch watch{scenario, 2};
    scenario.network = [](std::size_t from, std::size_t, const PeerMessage& message) {
        return Delays{from == 0 && body<HolderReport>(message) != nullptr ? 15ms : 1ms};
    };
    Client& first = scenario.holder(0);
    first.release();
    const Client& second = scenario.holder(1);
    scenario.await([&] { return watch.seen.back() == second.token; }, 100ms);
    CHECK(watch.seen == std::vector{Token{}, first.token, second.token});
    CHECK(watch.skips == 0);
}

TEST_CASE("a watch makes up for a lost report") {
    Scenario scenario{3};
    scenario.start_group();
    const Watch watch{scenario, 2};
    scenario.network = [](std::size_t, std::size_t, const PeerMessage& message) {
        return body<HolderReport>(message) != nullptr ? Delays{} : Delays{1ms};
    };
    const Client& holder = scenario.holder(0);
    CHECK_FALSE(scenario.run_until([&] { return watch.seen.size() > 1; }, 3s));
    scenario.network = [](std::size_t, std::size_t, const PeerMessage&) { return Delays{1ms}; };
    scenario.await([&] { return watch.seen.back() == holder.token; }, 3s);
}

TEST_CASE("a watch says that it skipped a hold whose reports were lost") {
    Scenario scenario{3};
    scenario.start_group();
    const Watch watch{scenario, 2};
    scenario.network = [](std::size_t, std::size_t, const PeerMessage& message) {
        return body<HolderReport>(message) != nullptr ? Delays{} : Delays{1ms};
    };
    take_turns(scenario, 0, 1, 50ms);
    scenario.network = [](std::size_t, std::size_t, const PeerMessage&) { return Delays{1ms}; };
    scenario.await([&] { return watch.skips > 0; }, 3s);
    CHECK(watch.seen == std::vector{Token{}});
}

TEST_CASE("a watch shows every holder of a lock that changes a hundred times a second") {
    Scenario scenario{3};
    scenario.start_group();
    const Watch watch{scenario, GENERATE(0U, 2U)};
    const std::vector<Token> tokens = take_turns(scenario, 0, 300, 10ms);
    scenario.run_for(100ms);
    std::vector<Token> holders = watch.seen;
    std::erase(holders, Token{});
    CHECK(holders == tokens);
    CHECK(watch.skips == 0);
}

TEST_CASE("reports of a busy lock have a bounded rate, and its watch ends with the present holder") {
    Scenario scenario{3};
    scenario.start_group();
    const Watch watch{scenario, 2};
    std::size_t reports = 0;
    scenario.network = [&](std::size_t from, std::size_t, const PeerMessage& message) {
        reports += from == 0 && body<HolderReport>(message) != nullptr ? 1U : 0U;
        return Delays{20us};
    };
    const Duration began = scenario.now();
    take_turns(scenario, 0, 2'000, 100us);
    const Client& last = scenario.holder(0);
    scenario.await([&] { return watch.seen.back() == last.token; }, 100ms);
    CHECK(std::cmp_less(reports, 130 + (scenario.now() - began) / 4ms));
    CHECK(reports < 1'000);
    CHECK(watch.skips > 0);
}

TEST_CASE("a congested client's watch is sent nothing, and then only the latest state") {
    Scenario scenario{3};
    scenario.start_group();
    const Watch slow{scenario, 2};
    const ClientId client = scenario.hosts[2].clients.begin()->first;
    const auto set_congested = [&](bool congested) {
        scenario.input(2, scenario.hosts[2].process,
                       [=](Node& node, Now) { node.set_congested(client, congested); });
    };
    const Watch quick{scenario, 2};
    set_congested(true);
    take_turns(scenario, 0, 40, 50ms);
    const Client& last = scenario.holder(1);
    scenario.await([&] { return quick.seen.back() == last.token; }, 100ms);
    CHECK(slow.seen == std::vector{Token{}});

    set_congested(false);
    scenario.run_for(100ms);
    CHECK(slow.seen == std::vector{Token{}, last.token});
    CHECK(slow.skips == 1);
    CHECK(quick.skips == 0);
}

TEST_CASE("only a nested waiter makes its node survey the group, and only a cycle is told, once") {
    Scenario scenario{3};
    scenario.start_group();
    std::size_t surveys = 0;
    scenario.network = [&](std::size_t, std::size_t, const PeerMessage& message) {
        surveys += body<SurveyQuestion>(message) != nullptr ? 1U : 0U;
        return Delays{1ms};
    };
    const Token a = scenario.holder(0, "a").token;
    const Token b = scenario.holder(1, "b").token;
    for (std::size_t waiter = 0; waiter < 30; ++waiter) scenario.waiter(waiter % 3, "a");
    CHECK_FALSE(scenario.run_until([&] { return surveys > 0; }, lease));

    Client& one = nested_waiter(scenario, 0, "b", hold_id("a", a));
    CHECK_FALSE(scenario.run_until([&] { return !one.progress.empty(); }, lease));
    CHECK((surveys > 0 && surveys <= 12));

    Client& other = nested_waiter(scenario, 1, "a", hold_id("b", b));
    scenario.await([&] { return !one.progress.empty() && !other.progress.empty(); }, 2s);
    CHECK_FALSE(scenario.run_until([&] { return one.progress.size() + other.progress.size() > 2; }, lease));
    CHECK(one.progress == other.progress);

    one.release();
    other.release();
    scenario.run_until([] { return false; }, lease);
    surveys = 0;
    CHECK_FALSE(scenario.run_until([&] { return surveys > 0; }, lease));
}

}  // namespace
}  // namespace raa::sim
