#include "monitor/view/metrics.hpp"

#include "common/text/text.hpp"

namespace raa::monitor {
namespace {

using metrics::Labels;
using metrics::MetricType;
using metrics::Page;
using metrics::seconds;

// The first locks to be entered get series of their own, and the rest share one.
constexpr std::size_t labelled_locks = 32;
constexpr std::size_t kinds_per_member = 32;
constexpr unsigned most_connections = 256;

void add_members(Page& page, const Picture& picture) {
    const auto labels = [&](std::size_t member) {
        return Labels{{"member", picture.group.members[member].address.text()}};
    };
    // A removed member's series would raise alerts for good, and its address may have a new seat.
    std::vector<std::size_t> members;
    for (std::size_t member = 0; member < picture.nodes.size(); ++member) {
        if (picture.nodes[member].role != Role::removed) members.push_back(member);
    }
    page.family("raa_members", MetricType::Gauge, "Members in the group.").series(members.size());
    page.family("raa_members_up", MetricType::Gauge, "Members that run and are not cut off.")
        .series(std::ranges::count_if(picture.nodes, &Picture::Node::up));
    page.family("raa_clock_skew_seconds", MetricType::Gauge, "The spread of the members' physical clocks.")
        .series(seconds(picture.skew));
    page.family("raa_member_up", MetricType::Gauge, "1 if the member runs and is not cut off.");
    for (const std::size_t member : members) {
        page.series(picture.nodes[member].up(), labels(member));
    }
    page.family("raa_member_draining", MetricType::Gauge,
                "1 if the member is drained, and grants nothing new.");
    for (const std::size_t member : members) {
        page.series(picture.nodes[member].draining, labels(member));
    }
    page.family("raa_member_disk_fault", MetricType::Gauge,
                "1 if the member cannot write its state directory.");
    for (const std::size_t member : members) {
        const std::optional<std::string>& cause = picture.nodes[member].disk_fault;
        page.series(cause.has_value(), {labels(member).front(), {"cause", printable(cause.value_or(""))}});
    }
    page.family("raa_passed_over_total", MetricType::Counter, "Entries that did without the member's reply.");
    for (const std::size_t member : members) {
        page.series(picture.nodes[member].passed_over, labels(member));
    }
    page.family("raa_messages_total", MetricType::Counter,
                "The algorithm's messages that a member's process has sent.");
    for (const std::size_t member : members) {
        std::size_t kinds = 0;
        for (const auto& [kind, count] : picture.nodes[member].messages) {
            if (++kinds > kinds_per_member) break;
            page.series(count, {labels(member).front(), {"kind", printable(kind)}});
        }
    }
}

}  // namespace

Metrics::Metrics(const net::Endpoint& endpoint, std::optional<std::string> only_lock)
    : only_lock_{std::move(only_lock)} {
    publish({}, {});
    const auto scrape = [this] {
        const std::lock_guard guard{mutex_};
        return metrics::HttpServer::Response{latest_.text()};
    };
    server_.emplace(endpoint, most_connections, metrics::HttpServer::Pages{{"/metrics", scrape}});
}

void Metrics::on_event(const EventPtr& event) {
    if (!concerns(*event, only_lock_) || is_internal(*event)) return;
    if (const auto* enter = std::get_if<event::Enter>(&event->what)) {
        wait_times_.Observe(seconds(enter->waited));
        const std::string& lock = enter->subject.lock;
        ++entries_[entries_.size() < labelled_locks || entries_.contains(lock) ? lock : ""];
    } else if (const auto* exit = std::get_if<event::Exit>(&event->what)) {
        if (!holds_.outdated(*event) && exit->reason != event::Reason::stored)
            hold_times_.Observe(seconds(exit->held));
    } else if (const auto* freed = std::get_if<event::Freed>(&event->what)) {
        // The job of an --at-least has had an Exit.
        if (!freed->hold->is_at_least())
            hold_times_.Observe(seconds(std::max(Duration{}, event->time - freed->hold->granted)));
    } else if (goes_inside(*event)) {
        ++reclaims_;
    } else if (std::holds_alternative<event::LeaseExpired>(event->what)) {
        ++lost_leases_;
    }
    holds_.note(event);
}

void Metrics::publish(const Picture& picture, const Summary& summary) {
    std::size_t holders = 0;
    std::size_t waiters = 0;
    for (const auto& [name, lock] : picture.locks) {
        holders += lock.holders.size();
        waiters += lock.waiters.size();
    }

    Page page;
    const auto counter = [&](const char* name, const char* help, std::uint64_t value) {
        page.family(name, MetricType::Counter, help).series(value);
    };
    counter("raa_entries_total", "Entries into critical sections.", summary.entries);
    counter("raa_overlaps_total", "Entries that overlapped a conflicting section.", summary.overlaps);
    counter("raa_token_faults_total", "Entries whose fencing token failed to rise.", summary.token_faults);
    counter("raa_unproved_entries_total", "Entries that the events show neither in order nor at fault.",
            summary.unproved);
    counter("raa_events_total", "Events checked.", summary.events);
    counter("raa_missed_events_total", "Events that the monitor could not get.", summary.missed);
    counter("raa_lost_events_total", "Events that a node died before publishing.", summary.lost);
    counter("raa_lost_leases_total", "Leases that a running node failed to renew.", lost_leases_);
    counter("raa_reclaims_total", "Holds that went on at a new node.", reclaims_);
    page.family("raa_watch_incomplete", MetricType::Gauge,
                "1 while the monitor cannot prove that nothing has overlapped.")
        .series(!summary.complete() || !picture.formed());
    page.family("raa_holders", MetricType::Gauge, "Requests that hold a lock.").series(holders);
    page.family("raa_waiters", MetricType::Gauge, "Requests that wait for a lock.").series(waiters);
    page.family("raa_wait_seconds", MetricType::Histogram, "Time from request to entry.")
        .series(wait_times_.Collect());
    page.family("raa_hold_seconds", MetricType::Histogram, "Time from entry to exit.")
        .series(hold_times_.Collect());
    page.family("raa_lock_entries_total", MetricType::Counter,
                "Entries by lock; an empty name stands for the rest.");
    for (const auto& [lock, count] : entries_) page.series(count, {{"lock", printable(lock)}});
    add_members(page, picture);
    const std::lock_guard guard{mutex_};
    latest_ = std::move(page);
}

}  // namespace raa::monitor
