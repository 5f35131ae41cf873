// What the fuzzer attacks: everything that raa parses itself, and the code that then trusts the result.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace raa::fuzz {

// How an input divides into values, so that a mutation can change one and leave the rest readable.
enum class Syntax : std::uint8_t { msgpack, json_lines, text };

struct Target {
    std::string_view name;
    Syntax syntax;
    // Says whether the input got past the parser. Any exception is a finding.
    bool (*run)(std::string_view input);
    std::vector<std::string> (*seeds)();
};

extern const Target peer;
extern const Target client;
extern const Target remote;
extern const Target api;
extern const Target keys;
extern const Target stored;
extern const Target recording;
extern const Target words;
inline const std::vector<const Target*> targets{&peer, &client, &remote,    &api,
                                                &keys, &stored, &recording, &words};

// msgpack leaves the byte 0xc1 unused.
constexpr std::string_view separator(Syntax syntax) {
    return syntax == Syntax::msgpack ? "\xc1\xc1\xc1" : "\n";
}

std::vector<std::string> split(std::string_view input, Syntax syntax);
std::string join(const std::vector<std::string>& parts, Syntax syntax);

// Changes one field of one value, or moves whole values. Mutating bytes alone seldom gets past a decoder.
std::string mutate(std::string_view input, Syntax syntax, std::uint32_t seed);

inline void expect(bool holds, const char* claim) {
    if (!holds) throw std::logic_error{claim};
}

// Text for a terminal or a log has no control characters.
inline void expect_printable(std::string_view text) {
    for (const char byte : text) {
        expect(static_cast<unsigned char>(byte) >= 0x20 && byte != 0x7f, "the text is printable");
    }
}

}  // namespace raa::fuzz
