#include "node/server/publisher.hpp"

#include "common/codec/codec.hpp"

namespace raa::server {
namespace {

using namespace std::chrono_literals;

// A publication wakes two I/O threads and the monitor, which costs more than a hand-over.
constexpr Duration between_batches = 20ms;
constexpr std::size_t largest_batch = 512;
constexpr Duration time_to_flush = 250ms;

}  // namespace

Publisher::Publisher(net::Socket socket, Poller& poller, Log& log)
    : listener_{std::move(socket), poller, log, SIGRTMIN + 1} {}

void Publisher::read_subscriptions() {
    listener_.drain([this](const net::Message& message) {
        if (message.body.empty()) return;
        const std::string topic{message.body.substr(1)};
        if (!publication_topic.starts_with(topic) && topic != trace_topic) return;
        if (message.body.front() == '\1') {
            topics_.insert(topic);
            next_heartbeat_ = at_once;  // tells the newcomer that it is subscribed
        } else if (message.body.front() == '\0') {
            topics_.erase(topic);
        }
        watched_ = topics_.contains(publication_topic) || topics_.contains("");
        tracing_ = topics_.contains(trace_topic);
        if (!watched_) waiting_.clear();
    });
}

void Publisher::add(const std::vector<EventPtr>& events) {
    if (watched_) waiting_.insert(waiting_.end(), events.begin(), events.end());
}

void Publisher::publish_due(Now now, Node& node) {
    if (!watched_) return;
    const bool heartbeat_due = now.steady >= next_heartbeat_;
    // A heartbeat that overtook events would make the monitor think that it had missed them.
    if (!waiting_.empty() && (heartbeat_due || now.steady >= next_batch_)) {
        flush();
        next_batch_ = now.steady + between_batches;
    }
    if (heartbeat_due) {
        if (std::optional<Heartbeat> heartbeat = node.heartbeat(now)) send(std::move(*heartbeat));
        next_heartbeat_ = now.steady + heartbeat_interval;
    }
}

Instant Publisher::next_due() const {
    if (listener_.unread()) return at_once;
    if (!watched_) return never;
    return waiting_.empty() ? next_heartbeat_ : std::min(next_batch_, next_heartbeat_);
}

void Publisher::finish() {
    flush();
    listener_.socket().linger(time_to_flush);
}

void Publisher::flush() {
    for (auto first = waiting_.begin(); first != waiting_.end();) {
        const auto last = after_weight(first, waiting_.end(), largest_batch);
        send(Batch{{first, last}});
        first = last;
    }
    waiting_.clear();
}

void Publisher::send(const Publication& publication) {
    listener_.socket().send(std::string{publication_topic} + codec::encode(publication));
}

}  // namespace raa::server
