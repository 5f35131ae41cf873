// raa-sim ALGORITHM [SEEDS [FIRST_SEED]]   runs seeds, and reports the rare paths that they reached
// raa-sim ALGORITHM --seed SEED            replays one, with its whole trace
//
// Every fourth seed changes the members. From seed 1,000,000,000 on, every one does.
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <span>

#include "tests/sim/plan.hpp"
#include "tests/sim/run.hpp"

namespace raa::sim {
namespace {

constexpr std::uint64_t usual_seeds = 2'000;
constexpr std::size_t trace_tail = 60;

bool applies(Path path, Algorithm algorithm, std::uint64_t first_seed) {
    switch (path) {
    case Path::skew_measured:  // Only while the members stay.
    case Path::state_file_lost:
    case Path::first_group_again:
        return first_seed < only_changes_from || !allows_changes(algorithm);
    case Path::reentry:
    case Path::cancel:
        return algorithm == Algorithm::ricart_agrawala;
    case Path::holding:  // Under `central` it is too rare.
        return algorithm == Algorithm::maekawa;
    case Path::inquire:
    case Path::relinquish:
    case Path::hello_with_holds:
        return algorithm == Algorithm::maekawa || algorithm == Algorithm::central;
    default:
        if (path >= Path::member_added && path < Path::passed_over) return allows_changes(algorithm);
        return path < Path::passed_over || algorithm == Algorithm::ricart_agrawala;
    }
}

int replay(Algorithm algorithm, std::uint64_t seed, std::size_t lines) {
    std::vector<std::string> trace;
    std::optional<std::string> violation;
    try {
        run(algorithm, seed, &trace);
    } catch (const std::exception& error) {
        violation = error.what();
    }
    for (std::size_t i = 0; i < trace.size(); ++i) {
        if (i == 0 || trace.size() - i <= lines) fmt::print("{}\n", trace[i]);
    }
    if (!violation) return 0;
    fmt::print("seed {}: {}; replay with: raa-sim {} --seed {}\n", seed, *violation, name_of(algorithm),
               seed);
    return 1;
}

int sweep(Algorithm algorithm, std::uint64_t first, std::uint64_t seeds) {
    Coverage total;
    for (std::uint64_t seed = first; seed < first + seeds; ++seed) {
        try {
            const Coverage reached = run(algorithm, seed);
            std::ranges::transform(total.counts, reached.counts, total.counts.begin(), std::plus{});
        } catch (const std::exception&) {
            replay(algorithm, seed, trace_tail);
            return 1;
        }
    }
    fmt::print("{}: seeds {} to {} are clean\n", name_of(algorithm), first, first + seeds - 1);
    bool hollow = false;
    for (std::size_t index = 0; index < total.counts.size(); ++index) {
        const auto path = static_cast<Path>(index);
        if (!applies(path, algorithm, first)) continue;
        fmt::print("{:>12}  {}\n", total[path], name_of(path));
        hollow |= total[path] == 0;
    }
    if (!hollow || seeds < usual_seeds) return 0;
    fmt::print("a path was never reached, so these seeds prove less than they seem to\n");
    return 1;
}

int main(const std::vector<std::string>& arguments) {
    constexpr auto algorithms = names(Algorithm{});
    const auto named = std::ranges::find(algorithms, arguments.at(0));
    if (named == algorithms.end()) throw std::invalid_argument{"algorithm"};
    const auto algorithm = static_cast<Algorithm>(named - algorithms.begin());
    if (arguments.size() > 1 && arguments[1] == "--seed")
        return replay(algorithm, std::stoull(arguments.at(2)), SIZE_MAX);

    const char* preset = std::getenv("RAA_SIM_SEEDS");
    std::uint64_t seeds = preset != nullptr ? std::stoull(preset) : usual_seeds;
    if (arguments.size() > 1) seeds = std::stoull(arguments[1]);
    return sweep(algorithm, arguments.size() > 2 ? std::stoull(arguments[2]) : 1, seeds);
}

}  // namespace
}  // namespace raa::sim

int main(int argc, char** argv) {
    try {
        return raa::sim::main({argv + 1, argv + argc});
    } catch (const std::exception&) {
        std::fputs("usage: raa-sim ALGORITHM [SEEDS [FIRST_SEED]], or raa-sim ALGORITHM --seed SEED\n",
                   stderr);
        return 64;
    }
}
