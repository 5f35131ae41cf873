// Keeps the fuzz targets working in the ordinary build, and runs the inputs that are kept in corpus/.
#include <clocale>
#include <cstdlib>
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

    const char* wanted = std::getenv("RAA_MUTATIONS");
    const unsigned long mutations = wanted != nullptr ? std::stoul(wanted) : 100;
    int parsed = 0;
    for (std::uint32_t seed = 0; seed < mutations; ++seed) {
        CAPTURE(seed);
        const std::string& input = seeds[seed % seeds.size()];
        CHECK_NOTHROW(parsed += target.run(mutate(mutate(input, target.syntax, seed), target.syntax, ~seed)));
    }
    // Otherwise only the parser's refusals were tested.
    CHECK(parsed >= 10);
}

TEST_CASE("the seeds reach passing over, reclaiming and draining") {
    const auto expect_words = [](const Target& target, std::initializer_list<const char*> wanted) {
        const std::string all = join(target.seeds(), target.syntax);
        for (const char* word : wanted) {
            CAPTURE(target.name, word);
            CHECK(all.find(word) != std::string::npos);
        }
    };
    expect_words(peer, {"RECLAIM", "FINISHED", "vouches", "noted", "honours"});
    expect_words(client, {"ticket", "resumed", "drain"});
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
