#include "node/server/metrics.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/eventfd.h>

#include "common/clock/host.hpp"
#include "common/protocol/lock_names.hpp"
#include "common/text/text.hpp"
#include "node/show/claims.hpp"

namespace raa::server {
namespace {

using Response = metrics::HttpServer::Response;

constexpr Duration patience_with_event_loop = std::chrono::seconds{2};
// Connections count from 1, and the demo loop has the last id.
constexpr ClientId readiness_client{UINT64_MAX - 1};

Response liveness(const Sample& /*that there is one is enough*/) {
    return {"alive\n"};
}

Response health(const Sample& sample) {
    return {printable(sample.status.summary) + '\n', grants(sample.status)};
}

Response scrape(const Sample& sample) {
    return {page_of(sample).text()};
}

}  // namespace

NodeMetrics::NodeMetrics(const net::Endpoint& endpoint, Node& node, const History& history, Poller& poller)
    : bell_{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)} {
    poller.watch(bell_.get(), [this, &node, &history] { take_sample(node, history); });
    node.connected(host_now(), readiness_client, {});
    node.receive(host_now(), readiness_client, call::Hello{});
    const auto answer_readyz = [this] {
        return answer(ready_ ? Scope::node : Scope::group, std::bind_front(&NodeMetrics::readiness, this));
    };
    server_.emplace(endpoint, most_connections,
                    metrics::HttpServer::Pages{{"/metrics", [this] { return answer(Scope::node, scrape); }},
                                               {"/healthz", [this] { return answer(Scope::node, health); }},
                                               {"/livez", [this] { return answer(Scope::node, liveness); }},
                                               {"/readyz", answer_readyz}});
}

NodeMetrics::~NodeMetrics() {
    const std::lock_guard guard{mutex_};
    closed_ = true;
    changed_.notify_all();
}

Response NodeMetrics::answer(Scope scope, const std::function<Response(const Sample&)>& render) {
    std::unique_lock guard{mutex_};
    // However many ask, the loop rests ten times as long as it worked.
    changed_.wait_for(guard, rest_until_ - std::min(rest_until_, host_instant()), [this] { return closed_; });
    latest_.reset();
    wanted_ = scope;
    eventfd_write(bell_.get(), 1);
    changed_.wait_for(guard, patience_with_event_loop, [this] { return closed_ || latest_; });
    const std::optional<Sample> sample = std::exchange(latest_, std::nullopt);
    guard.unlock();
    return sample ? render(*sample) : Response{"the node is stopping, frozen or overloaded\n", false};
}

// A node turns ready only when any member may be restarted, and then stays ready while it grants. If it
// stopped being ready with each member that is down, nobody could tell which member that is.
Response NodeMetrics::readiness(const Sample& sample) {
    const call::Status& status = sample.status;
    const auto obstacles =
        status.restart_obstacles.value_or(std::vector<std::string>{"nobody has answered yet"});
    const bool never_safe = status.settings.size < 3;  // so no wait would help
    ready_ = grants(status) && (ready_ || obstacles.empty() || never_safe);
    if (ready_ || !grants(status)) return health(sample);
    return {printable(fmt::format("not safe to restart a member: {}", fmt::join(obstacles, "; "))) + '\n',
            false};
}

void NodeMetrics::take_sample(Node& node, const History& history) {
    constexpr Duration longest_rest = std::chrono::milliseconds{250};  // the process may have been frozen
    eventfd_t rings = 0;
    if (eventfd_read(bell_.get(), &rings) != 0) return;
    const Now now = host_now();
    Sample sample{node.own_status(now), history.faulty(), waits_.Collect(),
                  holds_.Collect(),     counts_,          node.jobs()};
    const std::lock_guard guard{mutex_};
    const Instant done = host_instant();
    rest_until_ = done + std::min(10 * (done - now.steady), longest_rest);
    if (wanted_ == Scope::group && grants(sample.status)) {
        awaiting_group_ = std::move(sample);
        // It names a lock only so that the members do not list all their claims.
        node.receive(now, readiness_client, call::Inspect{.id = ++latest_call_, .lock = "readyz"});
        return;
    }
    awaiting_group_.reset();
    latest_ = std::move(sample);
    changed_.notify_all();
}

void NodeMetrics::hear(const std::vector<Outbox::Reply>& replies) {
    if (!awaiting_group_) return;
    for (const auto& [to, reply] : replies) {
        const auto* status = std::get_if<call::Status>(&reply);
        if (to != readiness_client || status == nullptr || status->id != latest_call_) continue;
        awaiting_group_->status.restart_obstacles = status->restart_obstacles;
        const std::lock_guard guard{mutex_};
        latest_ = std::exchange(awaiting_group_, std::nullopt);
        return changed_.notify_all();
    }
}

void NodeMetrics::note(const std::vector<EventPtr>& events) {
    for (const EventPtr& event : events) {
        if (const auto* enter = std::get_if<event::Enter>(&event->what)) {
            if (!LockName{enter->subject.lock}.internal()) waits_.Observe(metrics::seconds(enter->waited));
        } else if (const auto* exit = std::get_if<event::Exit>(&event->what)) {
            if (!LockName{exit->subject.lock}.internal() && !exit->owner)
                holds_.Observe(metrics::seconds(exit->held));
        } else if (const auto* request = std::get_if<event::Request>(&event->what)) {
            const bool resumed = request->reclaim && request->reclaim->resumed;
            if (resumed && !LockName{request->subject.lock}.internal()) ++counts_.reclaims;
        } else if (std::holds_alternative<event::LeaseExpired>(event->what)) {
            ++counts_.lost_leases;
        }
    }
}

}  // namespace raa::server
