#include "node/cli/node_values.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "common/error.hpp"
#include "common/protocol/timing.hpp"
#include "common/text/duration.hpp"
#include "common/text/text.hpp"
#include "node/core/base/config.hpp"

namespace raa::cli {
namespace {

using namespace std::chrono_literals;

constexpr double largest_drift_ppm = 500'000;

Failure bad_value(const std::string& text) {
    return {ExitCode::usage, text};
}

template <class Number>
std::optional<Number> number_in(std::string_view text) {
    text = trim(text);
    if (text.starts_with('+')) text.remove_prefix(1);
    Number number{};
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    if (error != std::errc{} || end != text.end()) return std::nullopt;
    return number;
}

}  // namespace

Duration parse_lease(std::string_view text) {
    const Duration lease = parse_duration(text);
    if (lease >= shortest_lease && lease <= longest_lease) return lease;
    throw bad_value(fmt::format("{} is out of range; give a lease from {} to {}h", quote(text),
                                exactly(shortest_lease), longest_lease / 1h));
}

Duration parse_patience(std::string_view text) {
    if (lower_case(trim(text)) == "never") return endless_patience;
    try {
        return parse_duration(text);
    } catch (const Failure& failure) {
        throw bad_value(fmt::format("{}; or give never, to wait for every reply", failure.what()));
    }
}

double parse_drift(std::string_view text) {
    const std::optional<double> drift = number_in<double>(text);
    if (drift && std::abs(*drift) <= largest_drift_ppm) return *drift;
    throw bad_value(fmt::format("{} is not a drift; give parts per million from -{} to {}", quote(text),
                                largest_drift_ppm, largest_drift_ppm));
}

std::string parse_name(const std::string& text) {
    check_name(text, "a name");
    return text;
}

std::string parse_path(const std::string& text) {
    if (text.empty()) throw bad_value("the path is empty; give one, or leave the option out");
    return text;
}

std::uint64_t parse_history_size(std::string_view text) {
    constexpr std::uint64_t least = 64 * limits::kib;
    constexpr std::uint64_t most = 1024 * limits::mib;
    const std::string size = lower_case(trim(text));
    const std::size_t digits = std::min(size.find_first_not_of("0123456789"), size.size());
    const std::optional<std::uint32_t> number = number_in<std::uint32_t>(size.substr(0, digits));
    const std::string_view unit = trim(std::string_view{size}.substr(digits));
    std::uint64_t factor = 1;
    for (const std::string prefix : {"", "k", "m", "g"}) {
        if (number && (unit == prefix || unit == prefix + "b" || unit == prefix + "ib")) {
            const std::uint64_t bytes = *number * factor;
            if (bytes == 0 || (bytes >= least && bytes <= most)) return bytes;
        }
        factor *= limits::kib;
    }
    throw bad_value(
        fmt::format("{} is not a size from 64K to 1G; give one like 32M, or 0 for none", quote(text)));
}

}  // namespace raa::cli
