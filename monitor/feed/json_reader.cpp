#include "monitor/feed/json_reader.hpp"

#include <charconv>

#include "common/text/text.hpp"
#include "monitor/feed/json_writer.hpp"

namespace raa::monitor::json {
namespace {

// simdjson does not say where a line goes wrong, or whether it only ends too soon. nlohmann/json does.
[[noreturn]] void explain_refusal(std::string_view line, simdjson::error_code error) {
    const auto check_depth = [](int depth, Json::parse_event_t event, Json& /*value*/) {
        const bool opens =
            event == Json::parse_event_t::object_start || event == Json::parse_event_t::array_start;
        if (opens && depth >= int{limits::nesting})
            throw Malformed{fmt::format("it is nested more than {} deep", limits::nesting)};
        return false;  // Keep none of the values.
    };
    try {
        std::ignore = Json::parse(line, check_depth);
    } catch (const Json::parse_error& fault) {
        if (fault.byte > line.size()) throw Unfinished{"it ends in the middle of a JSON value"};
        throw Malformed{fmt::format("it is not JSON from column {} on", fault.byte)};
    } catch (const Json::out_of_range&) {
        error = simdjson::NUMBER_ERROR;
    }
    throw Malformed{error == simdjson::NUMBER_ERROR ? "it has a number that does not fit in 64 bits"
                                                    : "it is not JSON"};
}

Incarnation parse_incarnation(std::string_view text) {
    const char* const end = text.end();
    std::uint8_t member = 0;
    std::uint64_t number = 0;
    const auto [dash, error] = std::from_chars(text.begin(), end, member);
    if (error == std::errc{} && member < limits::members && dash != end && *dash == '-') {
        const auto rest = std::from_chars(dash + 1, end, number, 16);
        if (rest.ec == std::errc{} && rest.ptr == end) return {Member{member}, number};
    }
    throw Malformed{fmt::format("{} is not an incarnation", quote(text))};
}

}  // namespace

Parser::Parser(std::size_t longest_line) {
    if (parser_.allocate(longest_line, limits::nesting + 1) != simdjson::SUCCESS) throw std::bad_alloc{};
}

Value Parser::parse(std::string_view line) {
    const std::string_view text = without_byte_order_mark(line);
    simdjson::dom::element root;
    if (const auto error = parser_.parse(text.data(), text.size()).get(root)) explain_refusal(line, error);
    return Value{root};
}

std::uint64_t Value::natural(std::uint64_t most) const {
    const auto value = as<std::uint64_t>("a whole number");
    if (value > most) throw Malformed{fmt::format("{} is above {}", value, most)};
    return value;
}

std::int64_t Value::integer(std::int64_t least, std::int64_t most) const {
    if (element_.is_uint64()) return static_cast<std::int64_t>(natural(static_cast<std::uint64_t>(most)));
    const auto value = as<std::int64_t>("a whole number");
    if (value < least) throw Malformed{fmt::format("{} is below {}", value, least)};
    return value;
}

std::optional<Value> Value::find(std::string_view key, std::size_t& /*next*/) const {
    simdjson::dom::element found;
    const bool absent = as<simdjson::dom::object>("an object").at_key(key).get(found) != simdjson::SUCCESS;
    return absent || found.is_null() ? std::nullopt : std::optional{Value{found}};
}

void read(Value in, Incarnation& who) {
    who = parse_incarnation(in.text());
}

void read(Value in, Stamp& stamp) {
    Fields field{in};
    field("time", stamp.time);
    field("by", stamp.by);
}

void read(Value in, VectorClock& vector) {
    in.each_pair([&](std::string_view key, Value entry) {
        if (vector.entries().size() == codec::longest_vector) throw Malformed{"it has too many entries"};
        vector.set(parse_incarnation(key), entry.natural(codec::largest_counter));
    });
}

void refuse_unknown(Value word) {
    throw Malformed{fmt::format("{} is not a word that a recording has", quote(word.text()))};
}

}  // namespace raa::monitor::json
