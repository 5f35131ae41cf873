#include "node/server/http/gateway.hpp"

#include <fmt/format.h>

#include "common/clock/host.hpp"
#include "common/net/secret.hpp"
#include "common/protocol/timing.hpp"
#include "node/server/process.hpp"

namespace raa::server {
namespace {

using namespace std::chrono_literals;

constexpr Duration between_comments = 15s;  // in a quiet stream, so that no proxy closes it
constexpr Duration time_for_last_answers = 200ms;
constexpr std::size_t sure_changes = 4;  // that a key may have open, whatever the others do

const http::Problem stopping{http::Code::unavailable, "this node is stopping; ask another"};

}  // namespace

Gateway::Gateway(const net::Endpoint& endpoint, std::shared_ptr<const Certificate> certificate,
                 Duration lease, net::ClientList clients)
    : renewal_interval_{Timing{lease}.renewal_interval()},
      clients_{std::move(clients)},
      last_owner_{random_number()},
      daemon_{endpoint, std::move(certificate), poller_, *this} {
    from_loop.wake(poller_);
    thread_ = std::thread{[this] { run(); }};
}

Gateway::~Gateway() {
    from_loop.add(Stop{});
    from_loop.send();
    thread_.join();
}

void Gateway::run() {
    const auto is_open = [](const auto& entry) { return entry.second.call != nullptr; };
    while (!stop_at_ || (host_instant() < *stop_at_ && std::ranges::any_of(sessions_, is_open))) {
        poller_.wait(std::min({daemon_.next_due(), unheard_.empty() ? never : at_once,
                               sessions_.empty() ? never : keep_alive_at_, stop_at_.value_or(never)}),
                     false);
        for (FromLoop& mail : from_loop.take()) take(std::move(mail));
        // Writing a large status as JSON takes milliseconds, so the keys take turns.
        for (const Instant end = host_instant() + longest_turn;
             !unheard_.empty() && (stop_at_ || host_instant() < end);) {
            auto [client, reply] = unheard_.pop().second;
            const auto session = sessions_.find(client);
            if (session == sessions_.end() || session->second.call == nullptr) continue;
            session->second.call->exchange->hear(std::move(reply));
            carry_on(*session->second.call);
        }
        if (host_instant() >= keep_alive_at_) keep_alive();
        if (stop_at_) fail_all(stopping, [](const Session& /*any*/) { return true; });
        daemon_.run();
        to_loop.send();
    }
}

void Gateway::take(FromLoop&& mail) {
    std::visit(
        Overloaded{[&](Outbox::Reply& it) {
                       if (const auto session = sessions_.find(it.to); session != sessions_.end())
                           unheard_.push(session->second.key.name, std::move(it));
                   },
                   [&](Disconnected it) { count(sessions_.extract(it.client).mapped(), -1); },
                   [&](net::ClientList& list) {
                       clients_ = std::move(list);
                       fail_all(
                           {http::Code::unauthorized,
                            "the token has been taken out of the node's --clients file, or changed there"},
                           [&](const Session& it) {
                               const auto listed = clients_.find(it.listed_as);
                               return listed == clients_.end() || listed->second != it.key;
                           });
                   },
                   [&](std::shared_ptr<const Certificate>& it) { daemon_.set_certificate(std::move(it)); },
                   [&](Stop /*unused*/) { stop_at_ = host_instant() + time_for_last_answers; }},
        mail);
}

bool Gateway::admits(Call& call) {
    const std::string listed_as = net::listing_of_token(call.token);
    if (clients_.contains(listed_as)) {
        call.token = listed_as;
        return true;
    }
    call.refusal = http::response_of(
        {http::Code::unauthorized,
         call.token.empty()
             ? "send `Authorization: Bearer TOKEN`, with a token from `raa keygen --client NAME --http FILE`"
             : "this node does not know that token; send what `raa keygen --http` wrote to its file, and add "
               "the "
               "line that it printed to every node's --clients file"});
    return false;
}

void Gateway::begin(Call& call) {
    std::unique_ptr<http::Exchange> exchange =
        http::begin_exchange(call.request, fmt::format("anonymous-{:016x}", ++last_owner_));
    const Session session{&call, call.token, clients_.at(call.token), exchange->kind()};
    if (const std::optional<http::Problem> problem = exchange->ended() ? std::nullopt : excess(session))
        call.refusal = http::response_of(*problem);
    if (exchange->ended()) call.refusal = exchange->response();
    if (call.refusal) return;
    call.exchange = std::move(exchange);
    call.client = ClientId{++accepted_};
    count(sessions_[call.client] = session, +1);
    to_loop.add({call.client, session.key.name, Connected{call.host, session.key}});
    carry_on(call);
}

std::optional<http::Problem> Gateway::excess(const Session& session) {
    if (stop_at_) return stopping;
    // Together they leave more than half of the connections free.
    const auto [most, what] = session.kind == Kind::wait ? std::pair{room_ / 4, "acquires and watches"}
                              : session.kind == Kind::change
                                  ? std::pair{room_ / 8, "renewals and releases"}
                                  : std::pair{std::min<std::size_t>(room_ / 8, 128), "status calls"};
    const std::size_t own = open_[{session.kind, session.key.name}];
    if (session.kind == Kind::change && own < sure_changes) return std::nullopt;
    const bool alone = own >= most / 2;
    if (!alone && open_[{session.kind, ""}] < most) return std::nullopt;
    return http::Problem{
        http::Code::limit,
        fmt::format("{} {} {} open over HTTP, which is the limit; try again later, or at another node",
                    alone ? fmt::format("the key {} has", quote(session.key.name)) : "this node has",
                    alone ? most / 2 : most, what)};
}

void Gateway::count(const Session& session, int change) {
    for (const std::string& whose : {session.key.name, std::string{}}) open_[{session.kind, whose}] += change;
}

void Gateway::carry_on(Call& call) {
    const std::string& key = sessions_.at(call.client).key.name;
    for (call::Request& request : call.exchange->take_calls())
        to_loop.add({call.client, key, std::move(request)});
    if (call.exchange->response()) daemon_.wake(call);
}

void Gateway::end(Call& call) {
    if (!call.responded) call.exchange->hang_up();
    carry_on(call);
    Session& session = sessions_.at(call.client);
    session.call = nullptr;
    to_loop.add({call.client, session.key.name, Disconnected{call.client}}, false);
}

void Gateway::keep_alive() {
    const Instant now = host_instant();
    keep_alive_at_ = now + std::min(renewal_interval_, between_comments);
    const bool comments = now >= comment_at_;
    if (comments) comment_at_ = now + between_comments - std::min(renewal_interval_, between_comments);
    for (const auto& [client, session] : sessions_) {
        if (session.call == nullptr) continue;
        session.call->exchange->keep_alive();
        if (comments && session.call->responded && session.call->unsent.empty())
            session.call->unsent = ":\n\n";
        carry_on(*session.call);
    }
}

void Gateway::fail_all(const http::Problem& problem, const std::function<bool(const Session&)>& applies) {
    for (const auto& [client, session] : sessions_) {
        if (session.call == nullptr || !applies(session)) continue;
        session.call->exchange->fail(problem);
        carry_on(*session.call);
    }
}

}  // namespace raa::server
