#include "node/server/metrics_page.hpp"

#include "common/text/text.hpp"
#include "node/show/claims.hpp"

namespace raa::server {
namespace {

using metrics::MetricType;

// The holds, or the waits.
class Ages {
public:
    void add(std::string_view lock, Duration age) {
        ++count_;
        Duration& oldest = by_lock_[lock];
        oldest = std::max(oldest, age);
    }

    [[nodiscard]] std::size_t count() const { return count_; }

    [[nodiscard]] double oldest() const {
        Duration most{};
        for (const auto& [lock, age] : by_lock_) most = std::max(most, age);
        return metrics::seconds(most);
    }

    void add_oldest_locks(metrics::Page& page) const {
        std::vector<std::pair<Duration, std::string_view>> locks;
        locks.reserve(by_lock_.size());
        for (const auto& [lock, age] : by_lock_) locks.emplace_back(age, lock);
        std::ranges::sort(locks, std::greater{});
        locks.resize(std::min(locks.size(), limits::labelled_locks));
        for (const auto& [age, lock] : locks) page.series(metrics::seconds(age), {{"lock", printable(lock)}});
    }

private:
    std::map<std::string_view, Duration> by_lock_;
    std::size_t count_{};
};

void add_claims(metrics::Page& page, const std::vector<Claim>& claims) {
    Ages holds;
    Ages waits;
    for (const Claim& claim : claims) {
        if (!claim.token || (!claim.durable && !claim.kept))
            (claim.token ? holds : waits).add(claim.lock, claim.age);
    }
    const auto gauge = [&](const char* name, const char* help) -> metrics::Page& {
        return page.family(name, MetricType::Gauge, help);
    };
    gauge("raa_holders", "Requests here that hold a lock.").series(holds.count());
    gauge("raa_waiters", "Requests here that wait for a lock.").series(waits.count());
    gauge("raa_oldest_hold_seconds", "The age of the oldest hold here, or 0.").series(holds.oldest());
    gauge("raa_oldest_wait_seconds", "The age of the oldest wait here, or 0.").series(waits.oldest());
    holds.add_oldest_locks(gauge("raa_lock_oldest_hold_seconds", "The same, for the locks held longest."));
    waits.add_oldest_locks(gauge("raa_lock_oldest_wait_seconds", "The same, for the locks awaited longest."));
}

// These are the whole group's, so every node reports the same.
void add_durable_holds(metrics::Page& page, std::vector<Claim> claims) {
    std::erase_if(claims, [](const Claim& claim) { return !claim.token || !claim.durable; });
    page.family("raa_durable_holds", MetricType::Gauge, "Durable holds in the group.").series(claims.size());
    std::ranges::sort(claims, std::greater{}, &Claim::age);
    claims.resize(std::min(claims.size(), limits::labelled_locks));
    const auto add = [&](const char* name, const char* help, auto value) {
        page.family(name, MetricType::Gauge, help);
        for (const Claim& claim : claims) {
            page.series(value(claim), {{"lock", printable(claim.lock)},
                                       {"owner", printable(claim.durable->owner)},
                                       {"user", printable(claim.client->user)}});
        }
    };
    add("raa_durable_hold_seconds", "The age of each of the oldest durable holds.",
        [](const Claim& claim) { return metrics::seconds(claim.age); });
    add("raa_durable_hold_left_seconds", "What is left of its TTL, or +Inf.", [](const Claim& claim) {
        return claim.durable->left ? metrics::seconds(*claim.durable->left)
                                   : std::numeric_limits<double>::infinity();
    });
}

// Likewise.
void add_jobs(metrics::Page& page, const std::vector<JobHistory>& jobs) {
    const auto add = [&](const char* name, const char* help, auto value_of) {
        page.family(name, MetricType::Gauge, help);
        for (const JobHistory& job : jobs) {
            const std::optional<Duration> value = job.runs.empty() ? std::nullopt : value_of(job.runs);
            if (value) page.series(metrics::seconds(*value), {{"name", printable(job.name)}});
        }
    };
    using Runs = std::vector<JobRun>;
    const auto end_of = [](const JobRun* run) -> std::optional<Duration> {
        if (run == nullptr || !run->began) return std::nullopt;
        return run->began->time_since_epoch() + run->took.value_or(Duration::zero());
    };
    const auto period_of = [](const Runs& runs) {
        return runs.back().run ? std::optional{runs.back().run->period_length()} : std::nullopt;
    };
    add("raa_job_last_success_timestamp_seconds", "When a job of raa once last succeeded.",
        [&](const Runs& runs) { return end_of(last_success(runs)); });
    add("raa_job_period_seconds", "The length of its --per.", period_of);
    add("raa_job_due_timestamp_seconds",
        "One period after its last success, or after its first run if it has had none.",
        [&](const Runs& runs) -> std::optional<Duration> {
            const JobRun* success = last_success(runs);
            const std::optional<Duration> last = end_of(success != nullptr ? success : runs.data());
            if (!last || !period_of(runs)) return std::nullopt;
            return *last + *period_of(runs);
        });
}

void add_membership(metrics::Page& page, std::vector<MemberView> members, std::size_t size) {
    std::erase_if(members, std::mem_fn(&MemberView::removed));
    page.family("raa_members", MetricType::Gauge, "Members in the group.").series(size);
    page.family("raa_members_up", MetricType::Gauge,
                "Members that this node takes to be up, itself included.")
        .series(std::ranges::count_if(members, &MemberView::up));
    page.family("raa_member_up", MetricType::Gauge, "1 if this node takes the member to be up.");
    for (const MemberView& member : members)
        page.series(member.up, {{"member", printable(member.address.text())}});
    page.family("raa_member_clients_info", MetricType::Gauge,
                "The fingerprint of the list of clients of each member that answers.");
    for (const MemberView& member : members) {
        if (!member.clients) continue;
        page.series(1, {{"member", printable(member.address.text())},
                        {"fingerprint", printable(member.clients->fingerprint)}});
    }
}

}  // namespace

metrics::Page page_of(const Sample& sample) {
    const call::Status& status = sample.status;
    metrics::Page page;
    const auto flag = [&](const char* name, const char* help, bool value) {
        page.family(name, MetricType::Gauge, help).series(value);
    };
    const auto counter = [&](const char* name, const char* help, std::uint64_t value) {
        page.family(name, MetricType::Counter, help).series(value);
    };
    flag("raa_ready", "1 while this node can grant locks.", grants(sample.status));
    flag("raa_draining", "1 while it is drained, and grants nothing new.", status.draining);
    flag("raa_disk_fault", "1 while it cannot write its state.",
         status.self && status.members.at(raw(*status.self)).disk_fault);
    flag("raa_history_fault", "1 while it cannot write its history.", sample.history_fault);
    flag("raa_clients_differ", "1 while the members' lists of clients differ.", client_lists_differ(status));
    flag("raa_clients_stale", "1 while it cannot use its --clients file, and keeps its last good list.",
         status.self && status.members.at(raw(*status.self)).clients.value().stale);
    add_membership(page, status.members, status.settings.size);
    add_claims(page, status.claims);
    add_durable_holds(page, status.claims);
    add_jobs(page, sample.jobs);
    counter("raa_entries_total", "Grants by this node.", sample.waits.histogram.sample_count);
    counter("raa_lost_leases_total", "Leases that it failed to renew.", sample.counts.lost_leases);
    counter("raa_reclaims_total", "Holds that went on here after a restart.", sample.counts.reclaims);
    page.family("raa_wait_seconds", MetricType::Histogram, "Time from request to entry.")
        .series(sample.waits);
    page.family("raa_hold_seconds", MetricType::Histogram, "Time from entry to exit.").series(sample.holds);
    return page;
}

}  // namespace raa::server
