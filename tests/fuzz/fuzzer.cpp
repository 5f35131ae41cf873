// libFuzzer's entry points. RAA_FUZZ_TARGET picks the target, whose seeds go into RAA_FUZZ_CORPUS.
#include <algorithm>
#include <clocale>
#include <cstdlib>
#include <fstream>

#include "tests/fuzz/targets.hpp"

namespace {

using namespace raa::fuzz;

const Target& target() {
    static const Target* const chosen = [] {
        const char* name = std::getenv("RAA_FUZZ_TARGET");
        const auto found = std::ranges::find(targets, name == nullptr ? "" : name, &Target::name);
        expect(found != targets.end(), "RAA_FUZZ_TARGET names a target; tests/fuzz/run sets it");
        return *found;
    }();
    return *chosen;
}

}  // namespace

extern "C" {

std::size_t LLVMFuzzerMutate(char* data, std::size_t size, std::size_t room);

[[gnu::visibility("default")]] int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
    std::setlocale(LC_CTYPE, "C.UTF-8");
    if (const char* corpus = std::getenv("RAA_FUZZ_CORPUS"); corpus != nullptr) {
        for (int number = 0; const std::string& seed : target().seeds()) {
            std::ofstream{std::string{corpus} + "/seed-" + std::to_string(++number)} << seed;
        }
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    target().run({data, size});
    return 0;
}

[[gnu::visibility("default")]] std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size,
                                                                   std::size_t room, unsigned seed) {
    if (target().syntax == Syntax::text || seed % 5 == 0) return LLVMFuzzerMutate(data, size, room);
    return mutate({data, size}, target().syntax, seed).copy(data, room);
}
}
