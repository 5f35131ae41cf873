// What people type: addresses, durations and names.
#include <optional>

#include "common/error.hpp"
#include "common/protocol/address.hpp"
#include "common/text/duration.hpp"
#include "common/text/text.hpp"
#include "tests/fuzz/targets.hpp"

namespace raa::fuzz {
namespace {

// Returns what `parse` made, unless it refused in the proper way.
template <class Parse>
auto attempt(Parse parse) -> std::optional<decltype(parse())> {
    try {
        return parse();
    } catch (const Failure& failure) {
        expect(failure.code() == ExitCode::usage, "a wrong value is wrong usage");
        expect_printable(failure.what());
        return std::nullopt;
    }
}

bool run_words(std::string_view input) {
    const auto addresses = attempt([&] { return parse_addresses({std::string{input}}); });
    for (const Address& address : addresses.value_or(std::vector<Address>{})) {
        expect(parse_address(address.text()) == address, "an address reads back");
    }
    const auto duration = attempt([&] { return parse_signed_duration(input); });
    if (duration) {
        expect(parse_signed_duration(exactly(*duration)) == *duration, "a duration reads back");
        expect_printable(approximately(*duration));
    }
    const std::string shown = printable(input);
    expect_printable(shown);
    expect(is_utf8(shown) && is_utf8(clip(input, input.size() / 2)), "shown text is UTF-8");
    return addresses || duration;
}

std::vector<std::string> words_seeds() {
    return {"1234", "TCP://Host-1.example:80", "[::ffff:10.0.0.1]:9, 10.0.0.1:65535 *:1", "500ms", "-1.5 min",
            "3653d"};
}

}  // namespace

const Target words{"words", Syntax::text, run_words, words_seeds};

}  // namespace raa::fuzz
