// HTTP requests and responses as plain values.
#pragma once

#include <map>

#include "common/protocol/client.hpp"

namespace raa::http {

struct Request {
    std::string method;
    std::string path;  // these two have been unescaped
    std::map<std::string, std::string> query;
    std::string body;
};

struct Response {
    unsigned status = 200;
    std::string body;
    std::string_view type = "application/json";
    std::vector<std::pair<std::string, std::string>> headers;
    bool streams{};  // its body is the exchange's events
};

// Why a request is refused. Programs go by these names, which openapi.json lists.
enum class Code : std::uint8_t {
    invalid,
    unauthorized,
    denied,
    not_found,
    wrong_method,
    busy,
    broken,
    gone,
    too_large,
    limit,
    unavailable,
};
constexpr auto names(Code /*unused*/) {
    return name_list("invalid", "unauthorized", "denied", "not_found", "wrong_method", "busy", "broken",
                     "gone", "too_large", "limit", "unavailable");
}

// It is thrown for a request that cannot be understood.
struct Problem {
    Code code{};
    std::string detail;  // one printable line: the cause, and the fix
};

Problem problem_of(const call::Failed& failed);
Response response_of(const Problem& problem);  // RFC 9457

}  // namespace raa::http
