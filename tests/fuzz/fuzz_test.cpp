// Keeps the fuzz targets working in the ordinary build, and runs the inputs that are kept in corpus/.
#include <clocale>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "common/codec/codec.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/unit/catch.hpp"

using namespace raa;
using namespace raa::fuzz;

namespace {

// The messages about locks in an input of the target `peer`. Throws Malformed if a part is junk.
std::vector<LockMessage> lock_messages_in(const std::string& input) {
    std::vector<LockMessage> found;
    for (const std::string& part : split(input, peer.syntax)) {
        if (part.size() <= 1) continue;  // the algorithm, or a pause
        const codec::Inbound inbound = codec::decode_inbound(part).at(0);
        const auto* frame = std::get_if<Frame>(std::get_if<PeerMessage>(&inbound));
        const auto* segment = frame == nullptr ? nullptr : std::get_if<Segment>(&frame->body);
        if (segment == nullptr) continue;
        for (const auto& message : segment->messages) {
            if (const auto* lock = std::get_if<LockMessage>(&message->payload)) found.push_back(*lock);
        }
    }
    return found;
}

}  // namespace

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
    const std::vector<LockMessage> messages = lock_messages_in(join(peer.seeds(), peer.syntax));
    CHECK(std::ranges::count(messages, Verb::reclaim, &LockMessage::verb) > 0);
    CHECK(std::ranges::count(messages, Verb::finished, &LockMessage::verb) > 0);
    CHECK(std::ranges::any_of(messages, &LockMessage::vouches));
    CHECK(std::ranges::any_of(messages, &LockMessage::honours));
    CHECK(std::ranges::any_of(messages, [](const LockMessage& it) { return it.noted.has_value(); }));

    const std::string calls = join(client.seeds(), client.syntax);
    for (const char* word : {"ticket", "resumed", "drain"}) {
        CAPTURE(word);
        CHECK(calls.find(word) != std::string::npos);
    }
}

TEST_CASE("most mutations of a node's messages still decode") {
    const std::string input = peer.seeds().front();
    int decoded = 0;
    for (std::uint32_t seed = 0; seed < 200; ++seed) {
        try {
            lock_messages_in(mutate(input, peer.syntax, seed));
            ++decoded;
        } catch (const codec::Malformed&) {
            continue;
        }
    }
    CHECK(decoded >= 120);  // a third only move whole messages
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
