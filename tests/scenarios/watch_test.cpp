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
            const std::vector<Claim>& claims = std::get<call::Status>(notice.what).claims;
            const Token token = claims.empty() ? Token{} : *claims.back().token;
            if (seen.empty() || seen.back() != token) seen.push_back(token);
        };
        client.ask(call::Inspect{.lock = "a", .watch = true});
        scenario.await([&] { return !seen.empty(); });
    }

    std::vector<Token> seen;
};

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
        return Delays{from == 0 && body<StatusReport>(message) != nullptr ? 15ms : 1ms};
    };
    Client& first = scenario.holder(0);
    first.release();
    const Client& second = scenario.holder(1);
    scenario.await([&] { return watch.seen.back() == second.token; }, 100ms);
    CHECK(watch.seen == std::vector{Token{}, first.token, second.token});
}

TEST_CASE("a watch makes up for a lost report") {
    Scenario scenario{3};
    scenario.start_group();
    const Watch watch{scenario, 2};
    scenario.network = [](std::size_t, std::size_t, const PeerMessage& message) {
        return body<StatusReport>(message) != nullptr ? Delays{} : Delays{1ms};
    };
    const Client& holder = scenario.holder(0);
    CHECK_FALSE(scenario.run_until([&] { return watch.seen.size() > 1; }, 3s));
    scenario.network = [](std::size_t, std::size_t, const PeerMessage&) { return Delays{1ms}; };
    scenario.await([&] { return watch.seen.back() == holder.token; }, 3s);
}

TEST_CASE("only a nested waiter makes its node survey the group, and only a cycle is told, once") {
    Scenario scenario{3};
    scenario.start_group();
    std::size_t surveys = 0;
    scenario.network = [&](std::size_t, std::size_t, const PeerMessage& message) {
        surveys += body<StatusQuery>(message) != nullptr ? 1U : 0U;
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
