// The HTTP API on whole nodes, where the moment of a fault can be chosen.
#include <nlohmann/json.hpp>

#include "tests/scenarios/storing.hpp"
#include "tests/sim/http_caller.hpp"

namespace raa::sim {
namespace {

class Api : public Storing {
public:
    Api() : Storing{3} {}

    HttpCaller& begin(std::size_t host, const http::Request& request) {
        HttpCaller& caller = callers_.emplace_back(*this);
        caller.send(host, request);
        return caller;
    }
    http::Response answer(std::size_t host, const http::Request& request) {
        const HttpCaller& caller = begin(host, request);
        await([&] { return caller.response.has_value(); });
        return caller.response.value();
    }

    static http::Request take(const std::string& owner, Duration wait = 0s,
                              std::optional<Duration> ttl = {}) {
        return request_for({.lock = "a", .owner = owner, .wait = wait, .ttl = ttl}).value();
    }
    static http::Request on_hold(call::DurableOperation operation, Token token) {
        return request_for({.operation = operation, .lock = "a", .token = token}).value();
    }
    static Token token_in(const http::Response& response) {
        REQUIRE(response.status == 200);
        return hold_in(response, 0s).token;
    }

private:
    std::deque<HttpCaller> callers_;
};

constexpr auto renewing = call::DurableOperation::renew;
constexpr auto releasing = call::DurableOperation::release;

TEST_CASE_METHOD(Api, "HTTP waiters at any nodes are served in the order in which they asked") {
    Token token = token_in(answer(0, take("ann")));
    std::vector<HttpCaller*> waiters;
    for (const std::size_t host : {2U, 1U, 0U, 2U}) {
        waiters.push_back(&begin(host, take(fmt::format("w{}", waiters.size()), 20 * lease)));
        run_for(lease);  // so the first is open for several leases
    }
    for (const HttpCaller* next : waiters) {
        CHECK(!next->response);
        CHECK(answer(1, on_hold(releasing, token)).status == 200);
        await([&] { return next->response.has_value(); }, lease / 10);
        const Token earlier = std::exchange(token, token_in(next->response.value()));
        CHECK(token > earlier);
    }
}

TEST_CASE_METHOD(Api,
                 "an HTTP caller that hangs up at any moment leaves no hold that its owner cannot find") {
    bool taken_back = false;
    bool found = false;
    for (Duration after = 0us; after < 30ms; after += 500us) {
        CAPTURE(after.count());
        HttpCaller& caller = begin(0, take("ann"));
        caller.delay = [] { return 1ms; };
        const std::uint64_t before = coverage[Path::durable_cleaned_up];
        run_for(after);
        caller.give_up();
        run_for(lease / 10);
        taken_back |= coverage[Path::durable_cleaned_up] > before;
        found |= holds_at(1) == 1;
        const Token token = token_in(answer(1, take("ann")));
        CHECK(holds_at(1) == 1);
        CHECK(answer(2, on_hold(releasing, token)).status == 200);
    }
    CHECK((taken_back && found));
}

TEST_CASE_METHOD(Api, "hanging up on a repeated HTTP acquire does not end the hold that the first one got") {
    const Token token = token_in(answer(0, take("ann")));
    for (Duration after = 0us; after < 20ms; after += 500us) {
        HttpCaller& caller = begin(1, take("ann"));
        caller.delay = [] { return 1ms; };
        run_for(after);
        caller.give_up();
        run_for(lease / 10);
        CHECK(token_in(answer(2, on_hold(renewing, token))) == token);
    }
}

TEST_CASE_METHOD(Api, "a node that cannot tell answers 503, and never busy or gone") {
    const Token token = token_in(answer(0, take("ann")));
    const Duration cut_for = GENERATE(0 * lease, 2 * lease);  // before and after it has noticed
    const http::Request request =
        GENERATE_COPY(take("bob"), take("bob", lease), take("ann"), on_hold(renewing, token),
                      on_hold(releasing, token), on_hold(renewing, Token{7}), on_hold(releasing, Token{7}),
                      http::Request{"LOCK", "/v1/terraform/a", {}, R"({"ID": "run"})"},
                      http::Request{"UNLOCK", "/v1/terraform/a", {}, R"({"ID": "run"})"},
                      http::Request{"UNLOCK", "/v1/terraform/a"});
    CAPTURE(cut_for.count(), request.method, request.path, request.body);
    isolate(0);
    run_for(cut_for);
    CHECK(answer(0, request).status == 503);
    CHECK(token_in(answer(1, on_hold(renewing, token))) == token);
}

TEST_CASE_METHOD(Api, "a short wait for a free lock is not called busy when a member has just gone silent") {
    isolate(2);
    CHECK(answer(0, take("ann", GENERATE(5ms, 20ms, 50ms, 200ms))).status != 409);
}

TEST_CASE_METHOD(Api, "a waiting acquire finds its owner's hold at a node that has missed it") {
    keep_ignorant(2);
    const Token token = token_in(answer(0, take("ann")));
    begin(1, take("bob", 100 * lease));
    run_for(lease / 10);
    lose_nothing();
    CHECK(token_in(answer(2, take("ann", GENERATE(0 * lease, lease / 50, 2 * lease)))) == token);
}

const http::Request forced{"UNLOCK", "/v1/terraform/a"};
const http::Request first_run{"LOCK", "/v1/terraform/a", {}, R"({"ID": "first"})"};
const http::Request next_run{"LOCK", "/v1/terraform/a", {}, R"({"ID": "next"})"};

TEST_CASE_METHOD(Api, "a Terraform run is not kept out by another attempt of its own") {
    const HttpCaller& one = begin(0, first_run);
    CHECK(answer(1, first_run).status == 200);
    await([&] { return one.response.has_value(); });
    CHECK(one.response.value().status == 200);
}

TEST_CASE_METHOD(Api, "a forced UNLOCK that is repeated, or whose caller has gone, spares the next run") {
    REQUIRE(answer(0, first_run).status == 200);
    run_for(3 * lease);
    HttpCaller& impatient = begin(2, forced);
    impatient.give_up();
    run_for(lease / 10);
    CHECK(answer(1, next_run).status == 423);

    CHECK(answer(1, forced).status == 200);
    CHECK(answer(1, next_run).status == 200);
    CHECK(answer(2, forced).status == 423);
}

TEST_CASE_METHOD(Api, "an HTTP waiter is sent on when its node loses the group or is drained") {
    token_in(answer(1, take("ann")));
    const HttpCaller& waiter = begin(0, take("bob", 100 * lease));
    run_for(lease);
    if (GENERATE(true, false)) {
        isolate(0);
    } else {
        call(0, call::Drain{});
    }
    await([&] { return waiter.response.has_value(); }, 2 * lease);
    CHECK(waiter.response.value().status == 503);
}

TEST_CASE_METHOD(Api, "a caller with the slowest clock is out of an HTTP hold before the lock moves on") {
    for (const std::size_t host : {0U, 1U, 2U}) slew(host, 1.105);
    const Duration sent = now();
    const Duration valid = hold_in(answer(0, take("ann", 0s, lease)), 0s).span.value();
    token_in(answer(1, take("bob", 2 * lease)));
    CHECK(now() - sent > valid * 1000 / 895);
    CHECK(valid > lease * 89 / 100);
}

TEST_CASE_METHOD(Api, "an HTTP watch has one event for each change of holder, and none for a waiter") {
    const HttpCaller& watcher = begin(2, {"GET", "/v1/watch", {{"lock", "a"}}});
    run_for(lease / 10);
    const Token token = token_in(answer(0, take("ann")));
    run_for(lease / 10);
    CHECK(answer(1, take("bob", lease)).status == 409);
    CHECK(answer(1, on_hold(renewing, token)).status == 200);
    run_for(2 * lease);
    answer(1, on_hold(releasing, token));
    run_for(lease / 10);

    std::vector<std::string> holders;
    for (std::string_view rest = watcher.events; !rest.empty(); rest.remove_prefix(rest.find("\n\n") + 2)) {
        REQUIRE(rest.starts_with("data: "));
        const nlohmann::json all = nlohmann::json::parse(rest.substr(6, rest.find('\n') - 6)).at("holders");
        holders.push_back(all.empty() ? "" : all.at(0).at("token"));
    }
    CHECK(holders == std::vector<std::string>{"", std::to_string(raw(token)), ""});
}

}  // namespace
}  // namespace raa::sim
