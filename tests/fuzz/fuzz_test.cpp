// Keeps the fuzz targets working in the ordinary build, and runs the inputs that are kept in corpus/.
#include <clocale>
#include <filesystem>
#include <fstream>

#include "tests/fuzz/targets.hpp"
#include "tests/unit/catch.hpp"

using namespace raa::fuzz;

TEST_CASE("each target accepts its seeds, and survives seeded mutations of them") {
    std::setlocale(LC_CTYPE, "C.UTF-8");
    const Target& target = *GENERATE(from_range(targets));
    const std::vector<std::string> seeds = target.seeds();
    CAPTURE(target.name);
    REQUIRE_FALSE(seeds.empty());
    for (const std::string& seed : seeds) CHECK(target.run(seed));
    CHECK_FALSE(target.run("?" + std::string{separator(target.syntax)} + "\xff\xff\xff\xff"));

    int parsed = 0;
    for (std::uint32_t seed = 0; seed < 100; ++seed) {
        CAPTURE(seed);
        const std::string& input = seeds[seed % seeds.size()];
        CHECK_NOTHROW(parsed += target.run(mutate(mutate(input, target.syntax, seed), target.syntax, ~seed)));
    }
    // Otherwise only the parser's refusals were tested.
    CHECK(parsed >= 10);
}

TEST_CASE("each target survives its kept inputs") {
    std::setlocale(LC_CTYPE, "C.UTF-8");
    const Target& target = *GENERATE(from_range(targets));
    const std::filesystem::path corpus = std::filesystem::path{RAA_CORPUS} / target.name;
    CAPTURE(corpus);
    REQUIRE_FALSE(is_empty(corpus));
    for (const auto& entry : std::filesystem::directory_iterator{corpus}) {
        CAPTURE(entry.path());
        std::ifstream file{entry.path()};
        const std::string input{std::istreambuf_iterator<char>{file}, {}};
        REQUIRE_FALSE(input.empty());
        CHECK_NOTHROW(target.run(input));
    }
}
