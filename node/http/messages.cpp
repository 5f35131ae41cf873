#include "node/http/messages.hpp"

#include <array>

#include "node/http/fields.hpp"

namespace raa::http {
namespace {

// By Code.
constexpr std::array<std::pair<unsigned, std::string_view>, names(Code{}).size()> statuses{{
    {400, "Bad Request"},
    {401, "Unauthorized"},
    {403, "Forbidden"},
    {404, "Not Found"},
    {405, "Method Not Allowed"},
    {409, "Conflict"},
    {409, "Conflict"},
    {410, "Gone"},
    {413, "Content Too Large"},
    {429, "Too Many Requests"},
    {503, "Service Unavailable"},
}};

}  // namespace

Problem problem_of(const call::Failed& failed) {
    switch (failed.error) {
    case call::Error::busy:
        return {Code::busy, failed.text};
    case call::Error::invalid:
        return {Code::invalid, failed.text};
    case call::Error::limit:
        return {Code::limit, failed.text};
    case call::Error::denied:
        return {Code::denied, failed.text};
    case call::Error::broken:
        return {Code::broken, failed.text};
    case call::Error::unavailable:
    case call::Error::value_lost:
        break;
    }
    return {Code::unavailable, failed.text};
}

Response response_of(const Problem& problem) {
    const auto [status, title] = statuses.at(raw(problem.code));
    Response response{status,
                      line_of({{"type", "about:blank"},
                               {"title", title},
                               {"status", status},
                               {"code", name_of(problem.code)},
                               {"detail", problem.detail}}),
                      "application/problem+json"};
    if (problem.code == Code::limit || problem.code == Code::unavailable)
        response.headers = {{"Retry-After", "1"}};
    // Basic is not offered. A browser would remember the password, and send it with any other site's forms.
    if (problem.code == Code::unauthorized)
        response.headers = {{"WWW-Authenticate", R"(Bearer realm="raa")"}};
    return response;
}

}  // namespace raa::http
