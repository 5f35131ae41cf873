#include "node/server/metrics.hpp"

#include <sys/eventfd.h>

#include "common/clock/host.hpp"
#include "common/protocol/lock_names.hpp"
#include "common/text/text.hpp"
#include "node/show/claims.hpp"

namespace raa::server {
namespace {

using Response = metrics::HttpServer::Response;

constexpr Duration patience_with_event_loop = std::chrono::seconds{2};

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
    server_.emplace(endpoint, most_connections,
                    metrics::HttpServer::Pages{{"/metrics", [this] { return answer(scrape); }},
                                               {"/healthz", [this] { return answer(health); }}});
}

NodeMetrics::~NodeMetrics() {
    const std::lock_guard guard{mutex_};
    closed_ = true;
    changed_.notify_all();
}

Response NodeMetrics::answer(Response (*render)(const Sample&)) {
    std::unique_lock guard{mutex_};
    // However many ask, the loop rests ten times as long as it worked.
    changed_.wait_for(guard, rest_until_ - std::min(rest_until_, host_instant()), [this] { return closed_; });
    latest_.reset();
    eventfd_write(bell_.get(), 1);
    changed_.wait_for(guard, patience_with_event_loop, [this] { return closed_ || latest_; });
    const std::optional<Sample> sample = std::exchange(latest_, std::nullopt);
    guard.unlock();
    return sample ? render(*sample) : Response{"the node is stopping, frozen or overloaded\n", false};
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
    latest_ = std::move(sample);
    changed_.notify_all();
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
