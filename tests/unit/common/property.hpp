// Properties on random input. The seed is Catch2's --rng-seed, and a failure prints it.
#pragma once

#include <random>
#include <string>

#include "common/error.hpp"
#include "tests/unit/catch.hpp"

namespace raa::test {

class Dice {
public:
    explicit Dice(std::uint64_t seed) : engine_{seed} {}

    std::uint64_t next() { return engine_(); }
    std::uint64_t below(std::uint64_t bound) { return next() % bound; }
    bool coin() { return below(2) == 0; }

    // Of any magnitude, and often the last one allowed.
    std::uint64_t up_to(std::uint64_t most) {
        if (below(8) == 0) return most;
        const std::uint64_t shift = below(64);
        return std::min(most, next() >> shift);
    }

    // Up to `most` of the pieces, one after another.
    std::string from(std::initializer_list<std::string_view> pieces, std::size_t most) {
        std::string text;
        for (std::uint64_t n = below(most + 1); n > 0; --n) text += pieces.begin()[below(pieces.size())];
        return text;
    }

    std::string text() {
        return from({"a",
                     "Z",
                     " ",
                     "\"",
                     "'",
                     "\\",
                     "n",
                     "\n",
                     "\r",
                     "\x1b",
                     "\x7f",
                     {"\0", 1},
                     "é",
                     "\u009b",
                     "鍵",
                     "🔒"},
                    12);
    }

    std::string bytes(std::size_t most) {
        std::string text(below(most + 1), '\0');
        for (char& byte : text) byte = static_cast<char>(next());
        return text;
    }

    // The same words, as somebody else might type them.
    std::string retyped(std::string text) {
        for (char& letter : text) {
            if (letter >= 'a' && letter <= 'z' && coin()) letter = static_cast<char>(letter - 'a' + 'A');
        }
        text.insert(0, from({" ", "\t"}, 2));
        return text + from({" ", "\r\n"}, 2);
    }

private:
    std::mt19937_64 engine_;
};

inline void for_all(int rounds, const auto& property) {
    const std::uint64_t seed = Catch::getCurrentContext().getConfig()->rngSeed();
    Dice dice{seed};
    for (int round = 0; round < rounds; ++round) {
        INFO("round " << round << " of --rng-seed " << seed);
        property(dice);
    }
}

// What `action` complains of, or nothing.
template <class Error = Failure>
std::string refusal(const auto& action) {
    try {
        action();
        return "";
    } catch (const Error& error) {
        if constexpr (std::same_as<Error, Failure>) CHECK(error.code() == ExitCode::usage);
        return error.what();
    }
}

inline bool mentions(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

}  // namespace raa::test
