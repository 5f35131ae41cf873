// What `-v` says of real exchanges.
#include "common/protocol/narration.hpp"

#include <regex>

#include "common/protocol/replies.hpp"
#include "tests/scenarios/scenario.hpp"

namespace raa::sim {
namespace {

class Narrated : public Scenario {
public:
    explicit Narrated(std::uint8_t size, Algorithm algorithm = Algorithm::ricart_agrawala)
        : Scenario{size, algorithm} {
        tracing = true;
        on_event = [this](std::size_t host, const Event& event) {
            const std::optional<std::string> count = replies_.note(event);
            text += fmt::format("n{} {}{}\n", host,
                                tell(event, [](Member it) { return fmt::format("n{}", raw(it)); }),
                                count ? ": " + *count : "");
            if (const auto* decide = std::get_if<event::Decide>(&event.what)) reasons.insert(decide->why);
        };
        start_group();
    }

    [[nodiscard]] bool told(const std::string& pattern) const {
        UNSCOPED_INFO(text);
        return std::regex_search(text, std::regex{pattern});
    }

    std::string text;
    std::set<std::string> reasons;

private:
    Replies replies_;
};

TEST_CASE("narration: a deferral names both nodes, and replies are counted as they come") {
    Narrated run{4};
    Client& holder = run.holder(0);
    run.text.clear();
    const Client& waiter = run.waiter(1);
    run.run_for(50ms);
    CHECK(run.told(R"(n1 sends REQUEST for a \(request t=\d+\) to n0, message timestamp \d+)"));
    CHECK(run.told(R"(n0 defers the request of n1 for a \(t=\d+\): n0 holds a)"));
    CHECK(run.told("n2 answers the request of n1 .*: n2 does not want a"));
    CHECK(run.told("n1 receives REPLY .*: 1 of 3\n(.*\n)*n1 receives REPLY .*: 2 of 3"));
    CHECK_FALSE(run.told("3 of 3"));
    run.text.clear();
    holder.release();
    run.await([&] { return waiter.holding(); });
    CHECK(run.told("n0 had deferred n1(.*\n)*n1 receives REPLY .* from n0.*: 3 of 3\n(.*\n)*n1 enters a"));
}

TEST_CASE("narration: every reason that an algorithm gives is told with the node's name") {
    Narrated run{3, GENERATE(Algorithm::ricart_agrawala, Algorithm::lamport, Algorithm::maekawa)};
    for (const Mode mode : {Mode::exclusive, Mode::shared}) {
        for (std::size_t host = 0; host < 6; ++host) {
            Client& client = run.add_client(host % 3);
            client.acquire("a", mode);
            run.after(100ms * (host + 1), [&client] { client.release(); });
        }
        run.run_for(1s);
    }
    REQUIRE_FALSE(run.reasons.empty());
    for (const std::string& why : run.reasons)
        CHECK_THAT(
            reason_for({.why = why}, Member{1}, [](Member it) { return raw(it) == 1 ? "Ann" : "Bob"; }),
            Catch::Contains("Ann"));
}

TEST_CASE("narration: a tie names its winner, from either side") {
    const NameOf names = [](Member it) { return raw(it) == 0 ? "A" : "{B}"; };
    CHECK(reason_for({"x", {{}, {Member{1}}}, true, "a tie, and this is the lower member"}, Member{0},
                     names) == "A and {B} tie for x, and A is the lower member");
    CHECK(reason_for({"x", {{}, {Member{0}}}, false, "a tie, and it is the lower member"}, Member{1},
                     names) == "{B} and A tie for x, and A is the lower member");
    CHECK(reason_for({.why = "{of a later release}"}, Member{0}, names) == "{of a later release}");
}

TEST_CASE("narration: only an entry that asks nobody is by retention") {
    Narrated run{3};
    run.text.clear();
    Client& client = run.holder(0);
    CHECK_FALSE(run.told("retention"));
    client.release();
    run.run_for(1ms);
    run.text.clear();
    client.acquire("a");
    run.await([&] { return client.holding(); });
    CHECK(run.told("n0 enters a .*by retention"));
    CHECK_FALSE(run.told("sends"));
}

TEST_CASE("narration: an eventcount's messages have its name, the value and the call") {
    Narrated run{3};
    run.text.clear();
    // Whoever owns it, two of them must ask by message.
    for (std::size_t host = 0; host < 3; ++host)
        run.add_client(host).ask(
            call::Count{.operation = call::Operation::await, .name = "FULL", .value = 1});
    run.run_for(50ms);
    run.call(0,
             call::Count{.operation = call::Operation::advance, .name = "FULL", .advance = AdvanceId{1, 1}});
    run.run_for(50ms);
    CHECK(run.told(R"(sends AWAIT FULL >= 1 \(call 1\) to)"));
    CHECK(run.told(R"(receives VALUE FULL = 1 \(call 1\) from)"));
}

}  // namespace
}  // namespace raa::sim
