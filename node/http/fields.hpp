// Reads a request's JSON body or query. Everything here throws Problem.
#pragma once

#include <nlohmann/json.hpp>

#include "node/http/messages.hpp"

namespace raa::http {

using Json = nlohmann::ordered_json;

std::string line_of(const Json& json);  // ASCII only, so that no name can steer a terminal

std::string checked_name(std::string text, std::string_view what);

// An optional field that is null counts as left out.
class Fields {
public:
    static Fields of_body(const Request& request);
    static Fields of_query(const Request& request);

    // A mistyped "shared" must not be overlooked.
    void allow_only(std::initializer_list<std::string_view> keys) const;
    void require(std::string_view key, std::string_view advice) const;  // it may be null

    [[nodiscard]] std::optional<std::string> text(std::string_view key) const;
    [[nodiscard]] std::optional<std::string> name(std::string_view key) const;
    [[nodiscard]] std::string required_name(std::string_view key) const;
    [[nodiscard]] std::optional<std::int64_t> number(std::string_view key, std::int64_t least,
                                                     std::int64_t most) const;
    [[nodiscard]] bool flag(std::string_view key) const;
    [[nodiscard]] Token token() const;

private:
    explicit Fields(nlohmann::json object) : object_(std::move(object)) {}
    [[nodiscard]] const nlohmann::json* find(std::string_view key) const;

    nlohmann::json object_;  // unordered, as an ordered one takes quadratic time to read
};

}  // namespace raa::http
