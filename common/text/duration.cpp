#include "common/text/duration.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

#include "common/error.hpp"
#include "common/text/text.hpp"

namespace raa {
namespace {

using namespace std::chrono_literals;

std::optional<Duration> unit_named(std::string_view name) {
    if (name == "us") return 1us;
    if (name == "ms") return 1ms;
    if (name.empty() || name == "s" || name == "sec") return 1s;
    if (name == "m" || name == "min") return 1min;
    if (name == "h") return 1h;
    if (name == "d") return 24h;
    return std::nullopt;
}

}  // namespace

Duration parse_signed_duration(std::string_view text) {
    const std::string lower = lower_case(trim(text));
    const std::string_view plain = std::string_view{lower}.substr(lower.starts_with('+') ? 1 : 0);
    double count = 0;
    const auto [end, error] = std::from_chars(plain.begin(), plain.end(), count, std::chars_format::fixed);
    const std::optional<Duration> unit = unit_named(trim({end, plain.end()}));
    if (error != std::errc{} || !std::isfinite(count) || !unit) {
        throw Failure{ExitCode::usage,
                      fmt::format("{} is not a duration; write one like 500ms, 2s, 1.5m or 1h", quote(text))};
    }
    const auto duration = *unit * count;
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
