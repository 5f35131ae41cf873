#include "node/server/demo_loop.hpp"

#include <utility>

#include "common/clock/host.hpp"

namespace raa::server {
namespace {

constexpr ClientId own_id{UINT64_MAX};  // connections count from 1

}  // namespace

DemoLoop::DemoLoop(Node& node, LoopTimes times, Requester process) : node_{node}, times_{times} {
    node_.connected(host_now(), own_id, std::move(process));
    session_.connected(host_instant());
}

void DemoLoop::hear(const std::vector<Outbox::Reply>& replies) {
    for (const auto& [to, reply] : replies) {
        if (to != own_id) continue;
        session_.receive(host_instant(), reply);
        has_news_ = true;
    }
}

void DemoLoop::step() {
    const Instant now = host_instant();
    has_news_ = false;
    session_.step(now);
    for (const Notice& notice : std::exchange(session_.output().notices, {})) {
        if (notice.call != turn_) continue;
        if (std::holds_alternative<notice::Held>(notice.what)) {
            until_ = now + times_.hold;
        } else {  // ending, lost or refused
            leave(now, std::max<Duration>(times_.rest, std::chrono::milliseconds{10}));
        }
    }
    if (turn_ && now >= until_) leave(now, times_.rest);
    // Its waits are shown as the algorithm's, so they leave out the time that the group takes to start.
    if (!turn_ && now >= until_ && node_.ready()) {
        turn_ = session_.ask(now, call::Acquire{.lock = "demo"});
        until_ = never;
    }
    for (const call::Request& request : std::exchange(session_.output().requests, {})) {
        node_.receive(host_now(), own_id, request);
    }
}

void DemoLoop::leave(Instant now, Duration rest) {
    session_.release(*std::exchange(turn_, std::nullopt));
    until_ = now + rest;
}

Instant DemoLoop::next_step() const {
    if (has_news_) return Instant{};
    return std::min(session_.next_step(), turn_ || node_.ready() ? until_ : never);
}

}  // namespace raa::server
