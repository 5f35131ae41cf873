#include "node/server/delay_line.hpp"

#include <fmt/format.h>

#include <utility>

#include "common/text/duration.hpp"

namespace raa::server {
namespace {

constexpr std::size_t most_held_frames = 65'536;  // more are dropped, as by a full queue

}  // namespace

void Delay::check_against(Duration lease) const {
    if (most() * delays_per_lease <= lease) return;
    throw Failure{
        ExitCode::usage,
        fmt::format(
            "{} of {} is too long for a lease of {}, which a node must renew by a round trip; give at "
            "most {}, or run every member with --lease {} or more",
            jitter > Duration::zero() ? "--delay plus --jitter" : "a --delay", exactly(most()),
            exactly(lease), exactly(std::chrono::floor<std::chrono::milliseconds>(lease / delays_per_lease)),
            exactly(std::chrono::ceil<std::chrono::seconds>(most() * delays_per_lease)))};
}

void DelayLine::pass(Instant now, std::vector<Outbox::Mail>& mail) {
    if (delay_.most() == Duration::zero()) return;
    std::uniform_int_distribution<Duration::rep> jitter{0, delay_.jitter.count()};
    for (Outbox::Mail& one : std::exchange(mail, {})) {
        if (held_.size() == most_held_frames) break;
        Instant& due = last_due_[one.to];
        due = std::max(due, now + delay_.least + Duration{jitter(random_)});
        held_.emplace(due, std::move(one));
    }
    take_until(now, mail);
    std::erase_if(last_due_, [&](const auto& peer) { return peer.second <= now; });
}

void DelayLine::flush(std::vector<Outbox::Mail>& mail) {
    std::vector<Outbox::Mail> latest = std::exchange(mail, {});
    take_until(never, mail);
    std::ranges::move(latest, std::back_inserter(mail));
}

void DelayLine::take_until(Instant time, std::vector<Outbox::Mail>& mail) {
    while (!held_.empty() && next_due() <= time)
        mail.push_back(std::move(held_.extract(held_.begin()).mapped()));
}

}  // namespace raa::server
