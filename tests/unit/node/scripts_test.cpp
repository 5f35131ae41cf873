// Whatever a teacher types is done or refused. tests/e2e/test_lab.py plays the examples.
#include <fmt/format.h>

#include <random>

#include "node/lab/stage/expectation.hpp"
#include "node/lab/view/drawing.hpp"
#include "tests/unit/catch.hpp"

namespace raa::lab {
namespace {

std::string random_line(std::mt19937& random, const Cluster& cluster) {
    const auto pick = [&](const auto& from) { return from.at(random() % from.size()); };
    if (!cluster.choices().empty() && random() % 2 == 0) return pick(cluster.choices()).command;
    const std::string_view form = pick(
        name_list("request {0}", "request {0} shared", "request {0} try", "request {0} on other",
                  "cancel {0}", "reenter {0}", "overtake {0} {1}", "lose {0} {1}", "clock {0} 3", "crash {0}",
                  "evict {0} {1}", "restart {0}", "restart {0}", "meet {0} {1}", "meet {0} {1}", "join {0}",
                  "deliver all", "expect settled", "event {0} e{2}", "send {0} {1} m{2}",
                  "deliver {0} {1} as e{2}", "cut e{2}", "checkpoint {2}", "advance {0}", "read {0} x",
                  "await {0} {2}", "expect before e1 m{2}", "expect consistent"));
    const std::string one = pick(cluster.setup().nodes);
    return fmt::format(fmt::runtime(form), one, pick(cluster.setup().nodes), random() % 4);
}

TEST_CASE("any sequence of steps is played or refused, and what was played can be saved and read again") {
    std::size_t steps = 0;
    for (unsigned seed = 0; seed < 25; ++seed) {
        INFO("seed " << seed);
        std::mt19937 random{seed};
        Script played{{.algorithm = static_cast<Algorithm>(seed % 5),
                       .without = {static_cast<Rule>(seed % 4)},
                       .tick = static_cast<Tick>(seed % 2)}};
        Cluster cluster{played.setup};
        for (int line = 0; line < 60; ++line) {
            try {
                const Command command = parse_command(played.setup, random_line(random, cluster));
                perform(cluster, command);
                played.commands.push_back(command);
            } catch (const Failure& refusal) {
                REQUIRE(refusal.code() == ExitCode::damaged);
            }
        }
        const Script read = parse_script(played.text(), "saved");
        Cluster again{read.setup};
        for (Command command : read.commands) {
            command.line = 0;  // which a failure would name
            perform(again, command);
        }
        const std::string page = html_page(cluster.trace());
        CHECK(page == html_page(again.trace()));
        CHECK(page.find("nan") == std::string::npos);
        steps += cluster.trace().steps.size();
    }
    CHECK(steps > 500);
}

// The judge follows the arrows of the trace, and knows nothing of vectors.
TEST_CASE("an event happened before those that it reaches, and a checkpoint is always consistent") {
    for (unsigned seed = 0; seed < 20; ++seed) {
        INFO("seed " << seed);
        std::mt19937 random{seed};
        const Setup setup{.algorithm = Algorithm::none, .tick = static_cast<Tick>(seed % 2)};
        Cluster cluster{setup};
        const auto holds = [&](const std::string& line) {
            return perform(cluster, parse_command(setup, line)).empty();
        };
        constexpr std::size_t events = 16;
        for (std::size_t event = 0; event < events; ++event) {
            const std::size_t from = random() % 3;
            holds(cluster.in_flight() > 0 && random() % 2 == 0
                      ? fmt::format("{} as e{}", cluster.choices().front().command, event)
                      : fmt::format("send {} {} e{}", setup.nodes[from],
                                    setup.nodes[(from + 1 + random() % 2) % 3], event));
        }
        const Trace trace = cluster.trace();
        std::vector<std::set<std::size_t>> past(events);
        for (std::size_t later = 0; later < events; ++later) {
            for (std::size_t earlier = 0; earlier < later; ++earlier) {
                const auto joins = [&](const Trace::Arrow& it) {
                    return it.sent == earlier && it.ended == later;
                };
                if (trace.steps[earlier].node != trace.steps[later].node &&
                    std::ranges::none_of(trace.arrows, joins))
                    continue;
                past[later].insert(earlier);
                past[later].insert(past[earlier].begin(), past[earlier].end());
            }
            for (std::size_t earlier = 0; earlier < later; ++earlier) {
                const bool before = past[later].contains(earlier);
                REQUIRE(holds(fmt::format("expect before e{} e{}", earlier, later)) == before);
                REQUIRE(holds(fmt::format("expect concurrent e{} e{}", later, earlier)) != before);
                if (before)
                    REQUIRE(std::stoi(trace.steps[earlier].time) < std::stoi(trace.steps[later].time));
            }
        }
        for (std::size_t time = 0; time < events; ++time) {
            holds(fmt::format("checkpoint {}", time));
            REQUIRE(holds("expect consistent"));
        }
    }
}

}  // namespace
}  // namespace raa::lab
