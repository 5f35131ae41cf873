#include <fmt/format.h>

#include "node/http/calls.hpp"
#include "node/http/fields.hpp"

namespace raa::http {
namespace {

constexpr std::string_view openapi_document{
#include "openapi.inc"
};
constexpr std::string_view terraform_path = "/v1/terraform/";

class Answered final : public Exchange {
public:
    explicit Answered(Response response) : Exchange{Kind::look} {
        take_calls();  // it needs no node
        answer(std::move(response));
    }
};

std::unique_ptr<Exchange> wrong_method(const Request& request, const std::string& allowed) {
    Response response =
        response_of({Code::wrong_method, fmt::format("{} takes no {}; use {}", quote(request.path),
                                                     quote(request.method), allowed)});
    response.headers = {{"Allow", allowed}};
    return std::make_unique<Answered>(std::move(response));
}

std::unique_ptr<Exchange> route(const Request& request, const std::string& new_owner) {
    std::string_view path = request.path;
    if (path.starts_with(terraform_path)) {
        const std::string lock = checked_name(request.path.substr(terraform_path.size()), "a lock's name");
        if (request.method == "LOCK") return terraform_lock(request, lock);
        if (request.method == "UNLOCK") return terraform_unlock(request, lock);
        return wrong_method(request, "LOCK, UNLOCK");
    }
    if (path.ends_with('/')) path.remove_suffix(1);
    if (path == "/v1/acquire" || path == "/v1/renew" || path == "/v1/release") {
        if (request.method != "POST") return wrong_method(request, "POST");
        if (path == "/v1/acquire") return acquire(request, new_owner);
        return renew_or_release(
            request, path == "/v1/renew" ? call::DurableOperation::renew : call::DurableOperation::release);
    }
    if (path == "/v1/status" || path == "/v1/watch" || path == "/v1/openapi.json") {
        if (request.method != "GET") return wrong_method(request, "GET");
        if (path == "/v1/status") return status(request);
        if (path == "/v1/watch") return watch(request);
        return std::make_unique<Answered>(Response{.body = std::string{openapi_document}});
    }
    throw Problem{Code::not_found,
                  fmt::format("there is no {}; /v1/openapi.json lists the calls", quote(path))};
}

}  // namespace

std::unique_ptr<Exchange> begin_exchange(const Request& request, const std::string& new_owner) try {
    return route(request, new_owner);
} catch (const Problem& problem) {
    return std::make_unique<Answered>(response_of(problem));
}

}  // namespace raa::http
