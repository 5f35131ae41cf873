#include "node/server/metrics.hpp"

#include <sys/eventfd.h>

#include <condition_variable>
#include <mutex>

#include "common/clock/host.hpp"
#include "common/metrics/http.hpp"
#include "common/protocol/lock_names.hpp"
#include "common/text/text.hpp"
#include "node/server/metrics_page.hpp"

namespace raa::server {
namespace {

using Response = metrics::HttpServer::Response;

constexpr Duration patience_with_event_loop = std::chrono::seconds{2};

Response health(const Sample& sample) {
    return {printable(sample.status.summary) + '\n', sample.grants()};
}

Response scrape(const Sample& sample) {
    return {page_of(sample).text()};
}

}  // namespace

struct NodeMetrics::Parts {
    // On the HTTP thread.
    Response answer(Response (*render)(const Sample&)) {
        std::unique_lock guard{mutex};
        // However many ask, the loop rests ten times as long as it worked.
        changed.wait_for(guard, rest_until - std::min(rest_until, host_instant()), [this] { return closed; });
        latest.reset();
        eventfd_write(bell.get(), 1);
        changed.wait_for(guard, patience_with_event_loop, [this] { return closed || latest; });
        const std::optional<Sample> sample = std::exchange(latest, std::nullopt);
        guard.unlock();
        return sample ? render(*sample) : Response{"the node is stopping, frozen or overloaded\n", false};
    }

    // In the event loop.
    void take_sample(Node& node, const History& history) {
        constexpr Duration longest_rest = std::chrono::milliseconds{250};  // the process may have been frozen
        eventfd_t rings = 0;
        if (eventfd_read(bell.get(), &rings) != 0) return;
        const Now now = host_now();
        Sample sample{node.own_status(now), history.faulty(), waits.Collect(), holds.Collect(), counts};
        const std::lock_guard guard{mutex};
        const Instant done = host_instant();
        rest_until = done + std::min(10 * (done - now.steady), longest_rest);
        latest = std::move(sample);
        changed.notify_all();
    }

    prometheus::Histogram waits{metrics::buckets()};
    prometheus::Histogram holds{metrics::buckets()};
    Sample::Counts counts;

    Descriptor bell{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    std::mutex mutex;
    std::condition_variable changed;
    std::optional<Sample> latest;
    Instant rest_until;
    bool closed{};
    std::optional<metrics::HttpServer> server;
};

NodeMetrics::NodeMetrics(const net::Endpoint& endpoint, Node& node, const History& history, Poller& poller)
    : parts_{std::make_unique<Parts>()} {
    Parts* parts = parts_.get();
    poller.watch(parts->bell.get(), [parts, &node, &history] { parts->take_sample(node, history); });
    parts->server.emplace(
        endpoint, most_connections,
        metrics::HttpServer::Pages{{"/metrics", [parts] { return parts->answer(scrape); }},
                                   {"/healthz", [parts] { return parts->answer(health); }}});
}

NodeMetrics::~NodeMetrics() {
    const std::lock_guard guard{parts_->mutex};
    parts_->closed = true;
    parts_->changed.notify_all();
}

void NodeMetrics::note(const std::vector<EventPtr>& events) {
    Parts& it = *parts_;
    for (const EventPtr& event : events) {
        if (const auto* enter = std::get_if<event::Enter>(&event->what)) {
            if (!LockName{enter->subject.lock}.internal()) it.waits.Observe(metrics::seconds(enter->waited));
        } else if (const auto* exit = std::get_if<event::Exit>(&event->what)) {
            if (!LockName{exit->subject.lock}.internal()) it.holds.Observe(metrics::seconds(exit->held));
        } else if (const auto* request = std::get_if<event::Request>(&event->what)) {
            const bool resumed = request->reclaim && request->reclaim->resumed;
            if (resumed && !LockName{request->subject.lock}.internal()) ++it.counts.reclaims;
        } else if (std::holds_alternative<event::LeaseExpired>(event->what)) {
            ++it.counts.lost_leases;
        }
    }
}

}  // namespace raa::server
