// The search through every order, checked by the cluster that plays scripts, which has an oracle of its own.
#include <map>
#include <random>

#include "node/lab/search/search.hpp"
#include "node/lab/search/shipped.hpp"
#include "node/lab/search/stamp_orders.hpp"
#include "node/lab/stage/expectation.hpp"
#include "tests/unit/catch.hpp"

namespace raa::lab {
namespace {

constexpr std::size_t no_bound = 100'000'000;

// Tells the search no state, so that it merges none, and notes where one state led to two outcomes.
class Unmerged final : public Nodes {
public:
    Unmerged(const Setup& setup, std::vector<Member> order) : shipped_{setup, std::move(order)} {}

    [[nodiscard]] std::size_t size() const override { return shipped_.size(); }
    Answer tell(const Input& input) override {
        const bool begins = input.type == Stimulus::init;
        if (begins) requests_[input.to] = 0;
        // The search itself counts a node's requests, beside its state.
        const std::string before =
            begins ? "" : shipped_.state(input.to) + std::to_string(requests_[input.to]);
        if (input.type == Stimulus::request) ++requests_[input.to];
        Answer answer = shipped_.tell(input);
        const std::pair outcome{answer, shipped_.state(input.to)};
        const auto known = outcomes_.try_emplace({before, input}, outcome);
        if (known.first->second != outcome) ambiguous.insert(before);
        return answer;
    }

    std::set<std::string> ambiguous;

private:
    Shipped shipped_;
    std::map<Member, std::size_t> requests_;
    std::map<std::pair<std::string, Input>, std::pair<Answer, std::string>> outcomes_;
};

void replay(Cluster& cluster, const Schedule& schedule) {
    for (const Command& command : script_of(cluster.setup(), schedule).commands) cluster.apply(command);
}

bool bears_out(const Cluster& cluster, std::string_view expectation) {
    return contradiction(cluster, parse_command(cluster.setup(), expectation)).empty();
}

// With no memory of states, and no Automaton.
bool fails_within(const Setup& setup, std::vector<std::string>& lines, std::size_t steps) {
    Cluster cluster{setup};
    for (const std::string& line : lines) cluster.apply(parse_command(setup, line));
    if (!lines.empty() && !cluster.trace().steps.back().alarm.empty()) return true;
    if (lines.size() == steps) return false;
    for (const Cluster::Choice& choice : cluster.choices()) {
        if (choice.command.starts_with("request") && std::ranges::count(lines, choice.command) > 0) continue;
        lines.push_back(choice.command);
        const bool fails = fails_within(setup, lines, steps);
        lines.pop_back();
        if (fails) return true;
    }
    return false;
}

TEST_CASE("in every order of delivery, three nodes enter one at a time", "[.orders]") {
    const Setup setup{.algorithm = GENERATE(Algorithm::ricart_agrawala, Algorithm::lamport,
                                            Algorithm::maekawa, Algorithm::central)};
    INFO(setup.describe());
    std::set<std::size_t> costs;
    std::set<std::vector<Member>> sequences;
    std::size_t unsettled = 0;
    const auto on_end = [&](const Schedule& schedule) {
        Cluster cluster{setup};
        replay(cluster, schedule);
        unsettled += bears_out(cluster, "expect settled") ? 0U : 1U;
        costs.insert(cluster.trace().arrows.size());
        std::vector<Member> sequence;
        for (const LockRequest& entry : cluster.oracle().entries()) sequence.push_back(entry.stamp.by.member);
        sequences.insert(sequence);
    };
    Shipped nodes{setup};
    CHECK(explore(nodes, {.max_states = no_bound, .on_end = on_end}).coverage.complete);
    CHECK(unsettled == 0);
    CHECK(sequences.size() == 6);
    if (setup.grants_in_stamp_order())
        CHECK(costs == std::set<std::size_t>{setup.algorithm == Algorithm::lamport ? 18U : 12U});
}

TEST_CASE("the state by which the search merges decides all that a node does next", "[.orders]") {
    const Algorithm algorithm =
        GENERATE(Algorithm::ricart_agrawala, Algorithm::lamport, Algorithm::maekawa, Algorithm::central);
    const auto [size, requests] =
        GENERATE(Catch::Generators::table<std::size_t, std::size_t>({{2, 3}, {3, 1}, {4, 1}}));
    const Setup setup{lettered_nodes(size), algorithm};
    INFO(setup.describe());
    // With the clocks, and without them for one order of the stamps.
    std::vector<Member> order;
    if (GENERATE(false, true)) {
        for (std::size_t round = 0; round < requests; ++round)
            std::ranges::copy(setup.members(), std::back_inserter(order));
    }
    Unmerged nodes{setup, order};
    CHECK_FALSE(explore(nodes, {.requests = requests, .max_states = 50'000}).fault.has_value());
    CAPTURE(nodes.ambiguous);
    CHECK(nodes.ambiguous.empty());
}

TEST_CASE("the search without clocks finds a fault wherever the search with them does", "[.orders]") {
    const Algorithm algorithm = GENERATE(Algorithm::ricart_agrawala, Algorithm::lamport, Algorithm::maekawa,
                                         Algorithm::central, Algorithm::none);
    const auto without = GENERATE(std::set<Rule>{}, std::set{Rule::fifo}, std::set{Rule::inquire});
    const auto [size, requests] =
        GENERATE(Catch::Generators::table<std::size_t, std::size_t>({{2, 2}, {3, 1}}));
    const Setup setup{lettered_nodes(size), algorithm, without};
    INFO(setup.describe());
    const Scope scope{.requests = requests, .fifo = setup.has(Rule::fifo), .max_states = no_bound};
    Shipped nodes{setup};
    CHECK(explore_stamp_orders(setup, scope).fault.has_value() == explore(nodes, scope).fault.has_value());
}

TEST_CASE("every run with clocks is a run of the search without them") {
    const Setup setup{.algorithm = GENERATE(Algorithm::ricart_agrawala, Algorithm::lamport,
                                            Algorithm::maekawa, Algorithm::central)};
    for (unsigned seed = 0; seed < 50; ++seed) {
        INFO(setup.describe() << ", seed " << seed);
        // A random run, in which each node requests twice.
        std::mt19937 random{seed};
        Cluster cluster{setup};
        std::vector<Command> run;
        std::map<std::string, int> taken;
        for (;;) {
            std::vector<Cluster::Choice> choices = cluster.choices();
            std::erase_if(choices, [&](const auto& it) {
                return it.command.starts_with("request") && taken[it.command] == 2;
            });
            if (choices.empty()) break;
            const std::string line = choices[random() % choices.size()].command;
            ++taken[line];
            cluster.apply(run.emplace_back(parse_command(setup, line)));
        }
        std::vector<LockRequest> by_stamp = cluster.oracle().entries();
        std::ranges::sort(by_stamp, {}, &LockRequest::stamp);
        std::vector<Member> order;
        order.reserve(by_stamp.size());
        for (const LockRequest& request : by_stamp) order.push_back(request.stamp.by.member);

        Shipped nodes{setup, order};
        for (const Member node : setup.members()) nodes.tell({Stimulus::init, node});
        std::map<std::pair<Member, Member>, std::deque<Input>> links;
        for (std::size_t step = 0; const Command& command : run) {
            Input input{command.action == Action::request ? Stimulus::request : Stimulus::release,
                        command.nodes[0]};
            if (command.action == Action::deliver) {
                std::deque<Input>& link = links[{command.nodes[0], command.nodes[1]}];
                input = link.at(0);
                link.pop_front();
            }
            const Answer answer = nodes.tell(input);
            for (const Input& sent : answer.sends) links[{sent.from, sent.to}].push_back(sent);
            REQUIRE_FALSE(answer.out_of_scope);
            REQUIRE((answer.entries > 0) == cluster.trace().steps.at(step++).label.ends_with("enters"));
        }
    }
}

TEST_CASE("a counterexample replays, and trying every shorter script finds none") {
    const auto [algorithm, rule, fault] = GENERATE(Catch::Generators::table<Algorithm, Rule, Fault>({
        {Algorithm::none, Rule::fifo, Fault::overlap},
        {Algorithm::ricart_agrawala, Rule::tie_break, Fault::deadlock},
        {Algorithm::ricart_agrawala, Rule::clock_update, Fault::disorder},
        {Algorithm::lamport, Rule::fifo, Fault::overlap},
        {Algorithm::maekawa, Rule::inquire, Fault::deadlock},
    }));
    const Setup setup{lettered_nodes(2), algorithm, {rule}};
    INFO(setup.describe());

    Shipped nodes{setup};
    const Exploration found = explore(nodes, {.fifo = setup.has(Rule::fifo), .max_states = no_bound});
    REQUIRE(found.fault == fault);

    Cluster cluster{setup};
    replay(cluster, found.schedule);
    CHECK(cluster.oracle().overlap() == (fault == Fault::overlap));
    CHECK(bears_out(cluster, "expect progress") == (fault != Fault::deadlock));
    if (fault == Fault::disorder) CHECK_FALSE(bears_out(cluster, "expect order"));

    std::vector<std::string> lines;
    CHECK_FALSE(fails_within(setup, lines, found.schedule.size() - 1));
    CHECK(fails_within(setup, lines, found.schedule.size()));
}

}  // namespace
}  // namespace raa::lab
