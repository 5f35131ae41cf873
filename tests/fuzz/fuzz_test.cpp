// Keeps the fuzz targets working in the ordinary build, and runs what the fuzzer once found.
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
    for (const std::string& seed : seeds) CHECK(target.run(seed));
    CHECK_FALSE(target.run("?" + std::string{separator(target.syntax)} + "\xff\xff\xff\xff"));

    for (std::uint32_t seed = 0; seed < 100; ++seed) {
        CAPTURE(seed);
        const std::string& input = seeds[seed % seeds.size()];
        CHECK_NOTHROW(target.run(mutate(mutate(input, target.syntax, seed), target.syntax, ~seed)));
    }
}

TEST_CASE("no finding comes back") {
    for (const Target* target : targets) {
        const std::filesystem::path findings = std::filesystem::path{RAA_FINDINGS} / target->name;
        if (!exists(findings)) continue;
        for (const auto& entry : std::filesystem::directory_iterator{findings}) {
            CAPTURE(entry.path());
            std::ifstream file{entry.path()};
            CHECK_NOTHROW(target->run(std::string{std::istreambuf_iterator<char>{file}, {}}));
        }
    }
}
