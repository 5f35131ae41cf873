#include "node/http/fields.hpp"

#include <fmt/ranges.h>

#include <charconv>
#include <cmath>

#include "common/error.hpp"

namespace raa::http {
namespace {

Problem misfit(std::string_view key, std::string_view wanted) {
    return {Code::invalid, fmt::format("'{}' must be {}", key, wanted)};
}

}  // namespace

std::string line_of(const Json& json) {
    return json.dump(-1, ' ', true, Json::error_handler_t::replace) + '\n';
}

std::string checked_name(std::string text, std::string_view what) try {
    check_name(text, what);
    if (text.find('\0') == std::string::npos) return text;
    throw Problem{Code::invalid, fmt::format("{} may have no NUL; choose another", what)};
} catch (const Failure& failure) {
    throw Problem{Code::invalid, failure.what()};
}

Fields Fields::of_body(const Request& request) {
    nlohmann::json object = nlohmann::json::parse(request.body, nullptr, false);
    if (object.is_object()) return Fields{std::move(object)};
    throw Problem{
        Code::invalid,
        fmt::format(R"(the body {}; send one JSON object in UTF-8, such as {{"lock": "orders", ...}})",
                    request.body.empty() ? "is empty" : "is " + quote(request.body))};
}

Fields Fields::of_query(const Request& request) {
    return Fields{nlohmann::json(request.query)};
}

void Fields::allow_only(std::initializer_list<std::string_view> keys) const {
    for (const auto& [key, value] : object_.items()) {
        if (std::ranges::count(keys, key) > 0) continue;
        throw Problem{Code::invalid,
                      fmt::format("this call takes no {}; it takes {}", quote(key), fmt::join(keys, ", "))};
    }
}

void Fields::require(std::string_view key, std::string_view advice) const {
    if (!object_.contains(key)) throw Problem{Code::invalid, fmt::format("'{}' is missing; {}", key, advice)};
}

const nlohmann::json* Fields::find(std::string_view key) const {
    const auto found = object_.find(key);
    return found == object_.end() || found->is_null() ? nullptr : &*found;
}

std::optional<std::string> Fields::text(std::string_view key) const {
    const nlohmann::json* value = find(key);
    if (value == nullptr) return std::nullopt;
    if (!value->is_string()) throw misfit(key, "a string");
    return value->get<std::string>();
}

std::optional<std::string> Fields::name(std::string_view key) const {
    std::optional<std::string> value = text(key);
    if (!value) return std::nullopt;
    return checked_name(std::move(*value), fmt::format("'{}'", key));
}

std::string Fields::required_name(std::string_view key) const {
    require(key, "add it");
    if (std::optional<std::string> value = name(key)) return std::move(*value);
    throw misfit(key, "a string");
}

std::optional<std::int64_t> Fields::number(std::string_view key, std::int64_t least,
                                           std::int64_t most) const {
    const nlohmann::json* value = find(key);
    if (value == nullptr) return std::nullopt;
    const double number = value->is_number() ? value->get<double>() : -1;
    if (number < static_cast<double>(least) || number > static_cast<double>(most) ||
        std::trunc(number) != number)
        throw misfit(key, fmt::format("a whole number from {} to {}, with no quotes", least, most));
    return static_cast<std::int64_t>(number);
}

bool Fields::flag(std::string_view key) const {
    const nlohmann::json* value = find(key);
    if (value != nullptr && !value->is_boolean()) throw misfit(key, "true or false, with no quotes");
    return value != nullptr && value->get<bool>();
}

// `raa status --json` has it as a number, so that is taken too.
Token Fields::token() const {
    require("token", "give the one that /v1/acquire answered with");
    const nlohmann::json& value = object_.at("token");
    const std::string digits = value.is_number_unsigned() ? value.dump()
                               : value.is_string()        ? std::string{trim(value.get<std::string>())}
                                                          : "";
    std::int64_t number = 0;
    const char* end = digits.data() + digits.size();
    if (std::from_chars(digits.data(), end, number).ptr != end || number < 1 || number > limits::token)
        throw misfit("token", "the string of digits that /v1/acquire answered with");
    return Token{number};
}

}  // namespace raa::http
