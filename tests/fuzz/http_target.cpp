// Bodies of HTTP requests, into a node of a running group.
//
// Each line is a body, and goes to every call that takes one. Its fields are also the query of a GET.
#include <nlohmann/json.hpp>

#include "node/http/exchange.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/fuzz/trio.hpp"

namespace raa::fuzz {
namespace {

using namespace std::chrono_literals;

// Returns whether the request was understood.
bool serve(Trio& trio, ClientId client, const http::Request& request) {
    const std::unique_ptr<http::Exchange> exchange = http::begin_exchange(request, "anonymous");
    const bool understood = !exchange->ended();
    Node& node = *trio.nodes[1];
    node.connected(trio.now, client, {.host = "far", .user = "web", .remote = true}, {.remote = true});
    for (int turn = 0; turn < 4; ++turn) {
        if (turn == 3 && !exchange->response()) exchange->hang_up();
        const std::vector<call::Request> calls = exchange->take_calls();
        if (calls.empty()) continue;
        trio.replies.clear();
        for (const call::Request& call : calls) node.receive(trio.now, client, call);
        trio.run_for(20ms);
        for (const call::Reply& reply : trio.replies) exchange->hear(reply);
    }
    node.disconnected(trio.now, client);
    if (const std::optional<http::Response>& response = exchange->response();
        response && !response->streams) {
        expect(nlohmann::json::accept(response->body), "the answer is JSON");
        expect_printable(trim(response->body));
    }
    exchange->take_event();
    return understood;
}

bool run_http(std::string_view input) {
    Trio trio{Algorithm::ricart_agrawala};
    std::uint64_t clients = raw(Trio::resident);
    bool understood = false;
    std::vector<std::string> bodies = split(input, Syntax::json_lines);
    bodies.resize(std::min<std::size_t>(bodies.size(), 8));
    for (const std::string& body : bodies) {
        std::map<std::string, std::string> query;
        const nlohmann::json fields = nlohmann::json::parse(body, nullptr, false);
        if (fields.contains("lock") && fields["lock"].is_string()) query["lock"] = fields["lock"];
        for (const auto& [method, path] : {std::pair{"POST", "acquire"},
                                           {"GET", "status"},
                                           {"GET", "watch"},
                                           {"POST", "renew"},
                                           {"POST", "release"},
                                           {"LOCK", "terraform/b"},
                                           {"UNLOCK", "terraform/b"}}) {
            const http::Request request{method, std::string{"/v1/"} + path, query, body};
            understood |= serve(trio, ClientId{++clients}, request) && request.method != "GET";
        }
    }
    const std::vector<Claim> claims = trio.nodes[0]->own_status(trio.now).claims;
    expect(std::ranges::any_of(claims,
                               [](const Claim& it) { return it.lock == "a" && it.token && !it.durable; }),
           "no request ends the hold of a local user");
    return understood;
}

std::vector<std::string> http_seeds() {
    return {R"({"lock": "b", "ttl_ms": 50, "owner": "ann", "wait_ms": 10, "label": "x", "shared": true})",
            R"({"lock": "a", "ttl_ms": null, "limit": 2})",
            "{\"lock\": \"b\", \"ttl_ms\": null}\n{\"lock\": \"b\", \"token\": \"17\"}\n{\"ID\": \"run\"}",
            R"({"ID": "run", "Operation": "OperationTypeApply", "Who": "ann@web1", "Version": "1.8.0"})"};
}

}  // namespace

const Target api{"http", Syntax::json_lines, run_http, http_seeds};

}  // namespace raa::fuzz
