#include "tests/sim/http_caller.hpp"

#include <nlohmann/json.hpp>

#include "common/protocol/timing.hpp"

namespace raa::sim {

void HttpCaller::send(std::size_t host, const http::Request& request) {
    give_up();
    response.reset();
    events.clear();
    responded_ = false;
    if (!world_.hosts[host].node) return deliver({.status = 0});
    host_ = host;
    process_ = world_.hosts[host].process;
    exchange_ = http::begin_exchange(request, fmt::format("anonymous-{}", world_.random.below(1'000'000)));
    id_ = world_.connect(host, *this, true);
    keep_alive();
    carry_on();
}

void HttpCaller::give_up() {
    ++requests_;
    if (!exchange_) return;
    if (!responded_) exchange_->hang_up();
    close();
}

void HttpCaller::pass_on_calls() {
    for (call::Request& request : exchange_->take_calls())
        to_node([id = id_, request = std::move(request)](Node& node, Now now) {
            node.receive(now, id, request);
        });
}

void HttpCaller::carry_on() {
    pass_on_calls();
    if (exchange_->response() && !std::exchange(responded_, true)) deliver(*exchange_->response());
    for (std::string event; !(event = exchange_->take_event()).empty();) events += event;
    if (exchange_->ended()) close();
}

void HttpCaller::close() {
    pass_on_calls();
    to_node([id = id_](Node& node, Now now) { node.disconnected(now, id); });
    world_.hosts[host_].clients.erase(id_);
    exchange_.reset();
}

void HttpCaller::hear(ClientId /*id*/, call::Reply reply) {
    in_order([this, reply = std::move(reply)] {
        if (!exchange_) return;
        exchange_->hear(reply);
        carry_on();
    });
}

void HttpCaller::hang_up(ClientId /*id*/) {
    exchange_.reset();
    if (!responded_) deliver({.status = 0});
}

void HttpCaller::deliver(http::Response answer) {
    in_order([this, answer = std::move(answer)] {
        response = answer;
        if (on_response) on_response();
    });
}

void HttpCaller::keep_alive() {
    const Duration interval = Timing{world_.hosts[host_].config.settings.lease}.renewal_interval();
    world_.after(interval, [this, request = requests_] {
        if (request != requests_ || !exchange_) return;
        exchange_->keep_alive();
        keep_alive();
        carry_on();
    });
}

void HttpCaller::to_node(std::function<void(Node&, Now)> give) {
    last_up_ = std::max(last_up_, world_.now() + delay());
    world_.after(last_up_ - world_.now(), [this, host = host_, process = process_, give = std::move(give)] {
        world_.input(host, process, give);
    });
}

void HttpCaller::in_order(Action action) {
    last_down_ = std::max(last_down_, world_.now() + delay());
    world_.after(last_down_ - world_.now(), [this, request = requests_, action = std::move(action)] {
        if (request == requests_) action();
    });
}

std::optional<http::Request> request_for(const call::Durable& asked) {
    nlohmann::json body{{"lock", asked.lock}};
    if (asked.operation == call::DurableOperation::acquire) {
        body.update({{"owner", asked.owner.value()},
                     {"ttl_ms", asked.ttl ? nlohmann::json(*asked.ttl / 1ms + 1) : nullptr},
                     {"wait_ms", asked.wait.value_or(24h) / 1ms},
                     {"shared", asked.mode == Mode::shared && !asked.remarks.limit}});
        if (asked.remarks.limit) body["limit"] = *asked.remarks.limit;
    } else if (asked.token) {
        body["token"] = std::to_string(raw(*asked.token));
    } else {
        return std::nullopt;
    }
    return http::Request{"POST", fmt::format("/v1/{}", name_of(asked.operation)), {}, body.dump()};
}

call::Stored hold_in(const http::Response& response, Duration ago) {
    const nlohmann::json body = nlohmann::json::parse(response.body);
    call::Stored hold{.token = Token{std::stoll(body.at("token").get<std::string>())},
                      .owner = body.at("owner")};
    if (const nlohmann::json& valid = body.at("valid_for_ms"); !valid.is_null())
        hold.span = std::max<Duration>(valid.get<std::int64_t>() * 1ms - ago, 0us);
    if (body.contains("slot")) hold.slot = body.at("slot").get<std::uint8_t>();
    return hold;
}

}  // namespace raa::sim
