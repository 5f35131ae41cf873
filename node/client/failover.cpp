#include "node/client/failover.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

#include "common/text/text.hpp"

namespace raa {
namespace {

constexpr unsigned most_doublings = 2;

}  // namespace

Failover::Failover(const std::vector<Address>& given, std::uint64_t seed)
    : given_{given.size()}, seed_{seed} {
    for (const Address& address : given) candidates_.push_back({address});
}

const Address& Failover::choose(Instant now) {
    const auto next = std::ranges::min_element(candidates_, {}, [](const Candidate& it) {
        return std::pair{it.tried, it.left_at};
    });
    current_ = static_cast<std::size_t>(next - candidates_.begin());
    dialled_at_ = now;
    return next->address;
}

void Failover::learn(const call::Directory& directory) {
    candidates_[current_].identity = directory.self;
    if (directory.others.empty()) return;  // it may not have met its group yet
    const Address current = candidates_[current_].address;
    const auto is_given = [&](const Address& member) {
        return std::any_of(
            candidates_.begin(), candidates_.begin() + static_cast<std::ptrdiff_t>(given_),
            [&](const Candidate& it) { return it.address == member || it.identity == member; });
    };
    std::vector<Address> members = directory.others;
    std::ranges::rotate(members, members.begin() + static_cast<std::ptrdiff_t>(seed_ % members.size()));
    if (current_ >= given_ && std::ranges::count(members, current) == 0) members.push_back(current);

    std::vector<Candidate> kept{candidates_.begin(),
                                candidates_.begin() + static_cast<std::ptrdiff_t>(given_)};
    for (const Address& member : members) {
        if (kept.size() >= given_ + limits::members && member != current) continue;
        if (is_given(member) && member != current) continue;
        const auto known = std::ranges::find(candidates_, member, &Candidate::address);
        if (std::ranges::count(kept, member, &Candidate::address) == 0)
            kept.push_back(known != candidates_.end() ? *known : Candidate{member});
    }
    candidates_ = std::move(kept);
    current_ = static_cast<std::size_t>(std::ranges::find(candidates_, current, &Candidate::address) -
                                        candidates_.begin());
}

void Failover::welcomed(Instant now) {
    greeting_ = now - dialled_at_;
    failed_rounds_ = 0;
    for (Candidate& candidate : candidates_) {
        candidate.failure.reset();
        candidate.tried = false;
    }
}

std::optional<call::Failed> Failover::leave(Instant now, const call::Failed& why) {
    candidates_[current_].left_at = now;
    candidates_[current_].failure = why;
    candidates_[current_].tried = true;
    if (!std::ranges::all_of(candidates_, &Candidate::tried)) return std::nullopt;
    ++failed_rounds_;
    for (Candidate& candidate : candidates_) candidate.tried = false;
    return verdict();
}

call::Failed Failover::silence() {
    return {0, call::Error::unavailable,
            "no answer; check that it runs, and that this host can reach its port"};
}

std::vector<Address> Failover::take_news() {
    std::vector<Address> news;
    for (Candidate& candidate : candidates_) {
        if (!std::exchange(candidate.announced, true)) news.push_back(candidate.address);
    }
    return news;
}

void Failover::repeat_news() {
    for (Candidate& candidate : candidates_) candidate.announced = false;
}

// One refusal may be of a node that has no --clients yet, while the others are down for a moment.
call::Failed Failover::verdict() const {
    std::map<std::string, std::vector<std::string>> by_reason;
    std::size_t refusals = 0;
    for (const Candidate& candidate : candidates_) {
        if (!candidate.failure && &candidate != &candidates_[current_]) continue;
        const call::Failed why = candidate.failure.value_or(silence());
        by_reason[why.text].push_back(printable(candidate.address.text()));
        if (why.error == call::Error::denied) ++refusals;
    }
    const bool denied = ever_welcomed() ? 2 * refusals > candidates_.size() : refusals > 0;
    std::vector<std::string> parts;
    parts.reserve(by_reason.size());
    for (const auto& [reason, nodes] : by_reason)
        parts.push_back(fmt::format("{}: {}", fmt::join(nodes, ", "), reason));
    return {0, denied ? call::Error::denied : call::Error::unavailable,
            fmt::format("no node serves this client. {}", fmt::join(parts, ". "))};
}

Duration Failover::patience(Duration least) const {
    // One slow greeting, as in a crowd that fails over together, must not use up the time for the next move.
    const Duration link = std::min(2 * greeting_.value_or(Duration::zero()), least);
    return (least + link) * (1 << std::min(failed_rounds_, most_doublings));
}

bool Failover::has_other(Instant not_left_since) const {
    return std::ranges::any_of(candidates_, [&](const Candidate& it) {
        return &it != &candidates_[current_] && it.left_at < not_left_since;
    });
}

}  // namespace raa
