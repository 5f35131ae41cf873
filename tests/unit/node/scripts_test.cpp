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
    const std::string_view form =
        pick(name_list("request {0}", "request {0} shared", "request {0} try", "request {0} on other",
                       "cancel {0}", "reenter {0}", "overtake {0} {1}", "lose {0} {1}", "clock {0} 3",
                       "crash {0}", "evict {0} {1}", "restart {0}", "restart {0}", "meet {0} {1}",
                       "meet {0} {1}", "join {0}", "deliver all", "expect settled"));
    const std::string one = pick(cluster.setup().nodes);
    return fmt::format(fmt::runtime(form), one, pick(cluster.setup().nodes));
}

TEST_CASE("any sequence of steps is played or refused, and what was played can be saved and read again") {
    std::size_t steps = 0;
    for (unsigned seed = 0; seed < 25; ++seed) {
        INFO("seed " << seed);
        std::mt19937 random{seed};
        Script played{
            {.algorithm = static_cast<Algorithm>(seed % 5), .without = {static_cast<Rule>(seed % 4)}}};
        Cluster cluster{played.setup};
        for (int line = 0; line < 60; ++line) {
            try {
                const Command command = parse_command(played.setup, random_line(random, cluster));
                cluster.apply(command);
                contradiction(cluster, command);
                played.commands.push_back(command);
            } catch (const Failure& refusal) {
                REQUIRE(refusal.code() == ExitCode::damaged);
            }
        }
        const Script read = parse_script(played.text(), "saved");
        Cluster again{read.setup};
        for (const Command& command : read.commands) again.apply(command);
        const std::string page = html_page(cluster.trace());
        CHECK(page == html_page(again.trace()));
        CHECK(page.find("nan") == std::string::npos);
        steps += cluster.trace().steps.size();
    }
    CHECK(steps > 500);
}

}  // namespace
}  // namespace raa::lab
