#include "common/text/duration.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "common/error.hpp"
#include "common/text/text.hpp"

namespace raa {
namespace {

using namespace std::chrono_literals;

using FractionalDuration = std::chrono::duration<double, Duration::period>;

std::optional<Duration> unit_named(std::string_view name) {
    const auto is = [&](std::initializer_list<std::string_view> spellings) {
        return std::ranges::find(spellings, name) != spellings.end();
    };
    if (is({"us", "\u00b5s", "usec", "microsecond", "microseconds"})) return 1us;
    if (is({"ms", "msec", "millisecond", "milliseconds"})) return 1ms;
    if (is({"s", "sec", "secs", "second", "seconds"})) return 1s;
    if (is({"m", "min", "mins", "minute", "minutes"})) return 1min;
    if (is({"h", "hr", "hrs", "hour", "hours"})) return 1h;
    if (is({"d", "day", "days"})) return 24h;
    if (is({"w", "week", "weeks"})) return 7 * 24h;
    return std::nullopt;
}

std::string_view take_until(std::string_view& text, std::size_t end) {
    const std::string_view taken = text.substr(0, end);
    text.remove_prefix(taken.size());
    return taken;
}

// Digits with at most one point. Not strtod, which follows the locale of a program that uses the library.
std::optional<double> decimal(std::string_view text) {
    if (text.empty() || text == "." || std::ranges::count(text, '.') > 1) return std::nullopt;
    double whole = 0;
    for (const char digit : take_until(text, text.find('.'))) whole = whole * 10 + (digit - '0');
    double fraction = 0;
    for (; text.size() > 1; text.remove_suffix(1)) fraction = (fraction + (text.back() - '0')) / 10;
    return whole + fraction;
}

// Numbers with ever smaller units, or one number alone.
std::optional<FractionalDuration> sum_of_parts(std::string_view text) {
    constexpr std::string_view numerals = "0123456789.";
    FractionalDuration sum{};
    std::optional<Duration> previous;
    do {
        const std::optional<double> count = decimal(take_until(text, text.find_first_not_of(numerals)));
        const bool bare = text.empty() && !previous;
        const std::optional<Duration> unit =
            unit_named(bare ? "s" : trim(take_until(text, text.find_first_of(numerals))));
        if (!count || !unit || (previous && *unit >= *previous)) return std::nullopt;
        sum += *unit * *count;
        previous = unit;
    } while (!text.empty());
    return sum;
}

}  // namespace

Duration parse_signed_duration(std::string_view text) {
    const std::string lower = lower_case(trim(text));
    const bool negative = lower.starts_with('-');
    const auto size =
        sum_of_parts(std::string_view{lower}.substr(negative || lower.starts_with('+') ? 1 : 0));
    if (!size) {
        throw Failure{
            ExitCode::usage,
            fmt::format("{} is not a duration; write one like 500ms, 2s, 1m30s or 1.5h", quote(text))};
    }
    const FractionalDuration duration = negative ? -*size : *size;
    if (std::chrono::abs(duration) > longest_duration) {
        throw Failure{ExitCode::usage,
                      fmt::format("{} is more than ten years; give a shorter duration", quote(text))};
    }
    return std::chrono::round<Duration>(duration);
}

Duration parse_duration(std::string_view text) {
    const Duration duration = parse_signed_duration(text);
    if (duration < 0s) {
        throw Failure{ExitCode::usage,
                      fmt::format("{} is negative; give a duration of 0 or more", quote(text))};
    }
    return duration;
}

std::string approximately(Duration duration) {
    const std::string_view sign = duration < 0s ? "-" : "";
    const Duration size = std::chrono::abs(duration);
    // As doubles, because fmt 9 ignores the precision for a small long double.
    if (size < 10ms) return fmt::format("{}{:.1f} ms", sign, static_cast<double>(size / 1.0ms));
    if (size < 1s) return fmt::format("{}{} ms", sign, size / 1ms);
    if (size < 1min) return fmt::format("{}{:.1f} s", sign, static_cast<double>(size / 1.0s));
    if (size < 1h) return fmt::format("{}{} min {:02} s", sign, size / 1min, size % 1min / 1s);
    return fmt::format("{}{} h {:02} min", sign, size / 1h, size % 1h / 1min);
}

std::string exactly(Duration duration) {
    if (duration % 1s == 0s) return fmt::format("{}s", duration / 1s);
    if (duration % 1ms == 0s) return fmt::format("{}ms", duration / 1ms);
    return fmt::format("{}us", duration.count());
}

}  // namespace raa
