#include "node/core/membership/failure_detector.hpp"

#include <fmt/format.h>

#include <utility>

#include "common/text/duration.hpp"
#include "common/text/text.hpp"

namespace raa {
namespace {

constexpr std::size_t rounds_remembered = 1'024;
constexpr std::size_t many_incarnations = 3;  // within a witness's memory

}  // namespace

void FailureDetector::on_round(const Ping& ours) {
    // A process that was paused could not ask for its lease, so this round gets the usual time to extend it.
    if (was_paused()) lease_extended_ = io_.now.steady - timing_.renewal_interval();
    if (rounds_.size() == rounds_remembered) rounds_.pop_back();
    rounds_.push_front({ours.from, ours.round, io_.now.steady});
    report();
}

void FailureDetector::on_ping(Incarnation from) {
    if (const auto peer = peers_.find(from); peer != peers_.end())
        peer->second.heard = peer->second.pinged_us = io_.now.steady;
    std::map<Incarnation, Instant>& latest = members_.at(raw(from.member)).incarnations;
    latest[from] = io_.now.steady;
    if (latest.size() > many_incarnations)
        latest.erase(std::ranges::min_element(latest, {}, [](const auto& entry) { return entry.second; }));
}

void FailureDetector::on_pong(Member witness, const Pong& pong) {
    const auto round = std::ranges::find_if(
        rounds_, [&](const SentRound& it) { return it.from == pong.asker && it.number == pong.round; });
    if (round == rounds_.end()) return;
    const Duration round_trip = io_.now.steady - round->started;
    measure(witness, round_trip);
    if (round_trip >= timing_.lease) return;  // too late to extend a lease

    Answer& answer = members_.at(raw(witness)).answer = {io_.now.steady, round->started, pong.stored};
    if (pong.disk_fault) answer.disk_fault = clip(*pong.disk_fault, limits::name_bytes);
    if (pong.clients)
        answer.clients = {clip(pong.clients->fingerprint, limits::name_bytes), pong.clients->stale};
    count_majority();
    for (const Sighting& sighting : pong.sightings) {
        const auto peer = peers_.find(sighting.of);
        if (peer != peers_.end() && sighting.silence < pong.horizon)
            peer->second.heard = std::max(peer->second.heard, round->started - sighting.silence);
    }
}

void FailureDetector::measure(Member member, Duration round_trip) {
    OfMember& known = members_.at(raw(member));
    const bool slow = round_trip > timing_.longest_round_trip();
    if (!slow || io_.now.steady - known.measured > timing_.memory()) known.slow_since.reset();
    if (slow && !known.slow_since) known.slow_since = io_.now.steady;
    known.measured = io_.now.steady;
    known.round_trip = round_trip;
}

void FailureDetector::on_bye(Member member) {
    members_.at(raw(member)).answer = {};
    count_majority();
}

void FailureDetector::on_hello(Incarnation peer) {
    for (auto& [other, known] : peers_) known.superseded |= other.member == peer.member && other != peer;
}

void FailureDetector::on_segment(Incarnation peer) {
    OfPeer& known = peers_.at(peer);
    known.heard = io_.now.steady;
    known.superseded = peer.member == mailer_.self();
}

void FailureDetector::peer_added(Incarnation peer) {
    peers_[peer] = {.heard = io_.now.steady, .superseded = peer.member == mailer_.self()};
}

void FailureDetector::members_changed() {
    for (std::size_t seat = 0; seat < members_.size(); ++seat) {
        if (!mailer_.members().contains(static_cast<Member>(seat))) members_.at(seat) = {};
    }
    count_majority();
}

// Every grant asks for `majority_until_`, so it is worked out when it changes.
void FailureDetector::count_majority() {
    const Members& members = mailer_.members();
    std::array<Instant, limits::members> latest{};
    auto end = latest.begin();
    for (const Member id : members.ids()) {
        if (members.voters().contains(id)) *end++ = of(id).arrived;
    }
    const auto completes_majority = latest.begin() + (end - latest.begin()) / 2;
    std::nth_element(latest.begin(), completes_majority, end, std::greater{});
    majority_until_ = *completes_majority + timing_.suspicion();
}

bool FailureDetector::in_touch(Member member) const {
    return io_.now.steady < of(member).arrived + timing_.suspicion();
}

bool FailureDetector::up(Member member) const {
    return member == mailer_.self() || in_touch(member) || std::ranges::any_of(peers_, [&](const auto& peer) {
               return peer.first.member == member && !unheard(peer.second);
           });
}

bool FailureDetector::unheard(const OfPeer& peer) const {
    return io_.now.steady - peer.heard > timing_.suspicion();
}

bool FailureDetector::missed_ping(Incarnation peer) const {
    const auto found = peers_.find(peer);
    const Duration usual =
        mailer_.members().large() ? timing_.between_light_pings() : timing_.renewal_interval() * 3 / 2;
    return found != peers_.end() && io_.now.steady - found->second.heard > usual;
}

bool FailureDetector::suspects(Incarnation peer) const {
    const auto found = peers_.find(peer);
    return found != peers_.end() && (found->second.superseded || unheard(found->second));
}

bool FailureDetector::unresponsive(Incarnation peer) const {
    return peers_.contains(peer) && (suspects(peer) || transport_.lateness(peer) > round_trip(peer.member));
}

bool FailureDetector::lease_stalled() const {
    return !was_paused() && io_.now.steady - lease_extended_ > timing_.stalled_lease();
}

// A process that is running starts a round in every renewal interval.
bool FailureDetector::was_paused() const {
    return rounds_.empty() || io_.now.steady - rounds_.front().started > timing_.renewal_interval() * 5 / 4;
}

bool FailureDetector::is_majority(const std::function<bool(Member)>& counts) const {
    MemberSet counted;
    for (const Member member : mailer_.members().ids()) {
        if (counts(member)) counted.insert(member);
    }
    return mailer_.members().is_majority(counted);
}

bool FailureDetector::majority_without_us() const {
    return is_majority([&](Member it) { return it != mailer_.self() && up(it); });
}

bool FailureDetector::majority_can_store() const {
    return is_majority([&](Member it) { return in_touch(it) && !disk_fault(it); });
}

bool FailureDetector::majority_has_stored(Token ceiling) const {
    return is_majority([&](Member it) { return in_touch(it) && of(it).stored.value_or(ceiling) >= ceiling; });
}

Duration FailureDetector::round_trip(Member member) const {
    return std::min(members_.at(raw(member)).round_trip, timing_.lease / 2);
}

bool FailureDetector::all_pinged_us_within(Duration span) const {
    return std::ranges::all_of(
        peers_, [&](const auto& peer) { return io_.now.steady - peer.second.pinged_us < span; });
}

// Empty if there is none.
std::string FailureDetector::trouble(Member member) const {
    if (member == mailer_.self()) return {};
    const OfMember& known = members_.at(raw(member));
    const auto recent = [&](Instant when) { return io_.now.steady - when < timing_.memory(); };
    // PONGs must have been slow for a whole lease. Those of a process that thaws are late too, but all at
    // once.
    if (known.slow_since && known.measured - *known.slow_since >= timing_.lease && recent(known.measured)) {
        return fmt::format(
            "the link to {} is too slow for a lease of {}: a round trip takes {}; re-form the group with "
            "--lease {} or more",
            label_(member), exactly(timing_.lease), approximately(known.round_trip),
            exactly(std::chrono::ceil<std::chrono::seconds>(4 * known.round_trip)));
    }
    if (known.incarnations.size() == many_incarnations &&
        std::ranges::all_of(known.incarnations, [&](const auto& entry) { return recent(entry.second); })) {
        return fmt::format(
            "{} keeps restarting or losing its lease, and requests may wait out each lease that it leaves; "
            "see its log, or stop it",
            label_(member));
    }
    return {};
}

std::string FailureDetector::troubles() const {
    std::string all;
    for (const Member member : mailer_.members().ids()) {
        if (const std::string text = trouble(member); !text.empty()) all += "; " + text;
    }
    return all;
}

// Logs each trouble, and each missing member, once.
void FailureDetector::report() {
    for (const Member member : mailer_.members().ids()) {
        const std::string text = trouble(member);
        const bool reported = std::exchange(members_.at(raw(member)).reported_trouble, !text.empty());
        if (!reported && !text.empty()) io_.problem(text);
    }
    for (auto& [peer, known] : peers_) {
        const bool missing = unheard(known) && !up(peer.member);
        if (std::exchange(known.reported_missing, missing) || !missing) continue;
        io_.info(fmt::format("{} is missing; waiting for it, or for a majority to prove its lease of {} over",
                             label_(peer.member), exactly(timing_.lease)));
    }
}

}  // namespace raa
