// The group's leases and view. Its messages are in group_letters.cpp.
#include "node/core/membership/group.hpp"

#include <fmt/format.h>

#include "common/text/duration.hpp"
#include "common/text/text.hpp"

namespace raa {
namespace {

// A witness stores this much more than it must, so that it seldom syncs.
constexpr std::int64_t write_ahead = std::int64_t{1} << 24U;

}  // namespace

Group::Group(Io& io, const NodeConfig& config, const Formation& formation, Storage& storage, Journal& journal,
             Listener& listener)
    : io_{io},
      config_{config},
      formation_{formation},
      storage_{storage},
      journal_{journal},
      listener_{listener},
      timing_{config.settings.lease},
      answered_(config.settings.size, Instant::min()) {}

void Group::start() {
    agreement_ = digest(formation_.agreement());
    witness_.emplace(timing_, io_.now.steady + formation_.old_lease(), formation_.ceiling());
    const StoredState& draft = storage_.draft();
    if (draft.agreement != formation_.agreement() || draft.old_lease != formation_.old_lease() ||
        draft.ceiling < formation_.ceiling()) {
        StoredState& state = storage_.edit();
        state.agreement = formation_.agreement();
        state.old_lease = formation_.old_lease();
        state.ceiling = formation_.ceiling();
    }
    begin_life();
}

void Group::begin_life() {
    const std::optional<Incarnation> after = life_ ? std::optional{self()} : std::nullopt;
    const auto place = std::ranges::find(addresses(), config_.address) - addresses().begin();
    const Incarnation born{static_cast<Member>(place),
                           after ? digest(std::to_string(after->number)) : config_.seed};
    life_.emplace(Life{born, Lease{born, timing_, size()}, View{born, timing_, size()}});
    next_round_ = io_.now.steady;
    journal_.begin(born, after);
    listener_.started(!after);
}

void Group::check_lease() {
    if (life_ && life_->lease.expired(io_.now.steady)) expire();
}

// Rule 3. It says no BYE and releases nothing: the others prove for themselves that it is over.
void Group::expire() {
    life_->joined = false;
    listener_.expired();
    journal_.record(event::LeaseExpired{});
    begin_life();
}

bool Group::accepts(const Frame& frame) const {
    return life_ && frame.agreement == agreement_ && raw(frame.sender) < size() &&
           frame.sender != self().member;
}

void Group::receive(const Frame& frame) {
    journal_.observe(frame.time, frame.sender);
    std::visit(Overloaded{[&](const Segment& segment) { on_segment(frame.sender, segment); },
                          [&](const Ping& ping) {
                              if (ping.from.member == frame.sender) on_ping(ping);
                          },
                          [&](const Pong& pong) { on_pong(frame.sender, pong); },
                          [&](const Bye& bye) {
                              if (bye.from.member != frame.sender) return;
                              witness_->hear(io_.now.steady, bye);
                              note_answer(frame.sender, Instant::min());
                              on_bye(bye);
                          },
                          [](const auto& /*not about membership*/) {}},
               frame.body);
}

void Group::mail(Member to, Frame::Body body) {
    if (to == self().member) return;
    io_.out.mail.push_back(
        {addresses()[raw(to)], Frame{agreement_, self().member, journal_.time(), std::move(body)}});
}

// Rule 1.
void Group::beat() {
    if (!life_ || (io_.now.steady < next_round_ && !tokens_.needs_round())) return;
    start_round();
    report_silence();
    if (storage_.draft().old_lease > Duration::zero() && formation_.old_lease() == Duration::zero()) {
        storage_.edit().old_lease = Duration::zero();
    }
}

void Group::start_round() {
    next_round_ = io_.now.steady + timing_.heartbeat();
    Ping ping = life_->lease.start_round(io_.now.steady, tokens_.propose_ceiling());
    ping.address = config_.address;
    for (const Member member : all_members(size())) mail(member, ping);
    on_ping(ping);
}

// Rule 2, and rule 9's "on disk before it answers".
void Group::on_ping(const Ping& ping) {
    if (!witness_->hear(io_.now.steady, ping)) return;
    if (storage_.covers(ping.ceiling)) return answer(ping);
    if (storage_.draft().ceiling < ping.ceiling)
        storage_.edit().ceiling = Token{raw(ping.ceiling) + write_ahead};
    unanswered_.insert_or_assign(ping.from.member, ping);
}

void Group::saved() {
    for (const auto& [member, ping] : std::exchange(unanswered_, {})) {
        if (storage_.covers(ping.ceiling)) {
            answer(ping);
        } else {
            unanswered_.emplace(member, ping);
        }
    }
}

void Group::answer(const Ping& ping) {
    Pong pong = witness_->answer(io_.now.steady, ping);
    if (ping.from.member == self().member) return on_pong(self().member, pong);
    mail(ping.from.member, std::move(pong));
}

void Group::on_pong(Member witness, const Pong& pong) {
    if (pong.dropped.value_or(false) && pong.asker == self()) return expire();
    const Instant now = io_.now.steady;
    const bool was_leased = life_->lease.leased();
    Round* round = life_->lease.count(now, witness, pong);
    if (round == nullptr) return;
    note_answer(witness, now);
    if (round->answered.is_majority_of(size())) tokens_.confirm(round->ceiling);
    if (life_->lease.leased() && !was_leased) next_round_ = now;  // the first flagged round need not wait

    for (const Sighting& sighting : pong.sightings) {
        if (sighting.bye) on_bye({sighting.of, *sighting.bye});
    }
    const View::Findings findings = life_->view.weigh(now, witness, pong, *round);
    if (findings.quorum_read) tokens_.jump(round->highest_ceiling, io_.now.wall);
    for (const Incarnation peer : findings.to_add) {
        if (raw(peer.member) < size()) add(peer);
        next_round_ = now;  // it may be long dead, and only a later round can show that
    }
    for (const Incarnation peer : findings.to_drop) {
        tokens_.jump(round->highest_ceiling, io_.now.wall);
        drop(peer, false);
        witness_->remember_dropped(peer);
    }
    join_if_complete();
}

void Group::on_bye(const Bye& bye) {
    tokens_.observe(bye.counter);
    if (life_->view.find(bye.from) == nullptr) return;
    drop(bye.from, true);
    join_if_complete();
}

View::Entry& Group::add(Incarnation peer) {
    View::Entry& entry = life_->view.add(io_.now.steady, peer, life_->lease.rounds_started());
    journal_.add(peer);
    send(peer, listener_.hello());
    return entry;
}

void Group::drop(Incarnation peer, bool bye) {
    life_->view.drop(peer);
    journal_.drop(peer, bye);
    listener_.peer_left(peer);
}

void Group::join_if_complete() {
    if (life_->joined || !life_->view.complete()) return;
    life_->joined = true;
    journal_.record(event::Join{});
    listener_.joined();
}

void Group::say_bye() {
    journal_.record(event::Bye{});
    for (const Member member : all_members(size())) mail(member, Bye{self(), tokens_.counter()});
}

Instant Group::next_step() const {
    if (!life_) return never;
    if (tokens_.needs_round()) return io_.now.steady;
    Instant next = std::min(next_round_, lease_end().value_or(never));
    if (ready()) next = std::min(next, ready_until());
    for (const auto& [peer, entry] : view().entries()) next = std::min(next, entry.link.next_flush());
    return next;
}

void Group::note_answer(Member witness, Instant when) {
    answered_[raw(witness)] = when;
    std::array<Instant, limits::members> latest{};
    const auto end = std::ranges::copy(answered_, latest.begin()).out;
    const auto completes_majority = latest.begin() + static_cast<std::ptrdiff_t>(size() / 2);
    std::nth_element(latest.begin(), completes_majority, end, std::greater{});
    majority_until_ = *completes_majority + timing_.suspicion();
}

Instant Group::ready_until() const {
    return std::min(majority_until_, *lease_end() - timing_.lease / 2);
}

bool Group::in_touch(Member member) const {
    return io_.now.steady < answered_[raw(member)] + timing_.suspicion();
}

bool Group::silent(const View::Entry& entry) const {
    return io_.now.steady - entry.sign_of_life > timing_.suspicion();
}

bool Group::up(Member member) const {
    return member == self().member || in_touch(member) ||
           std::ranges::any_of(view().entries(), [&](const auto& entry) {
               return entry.first.member == member && !silent(entry.second);
           });
}

bool Group::unresponsive(Incarnation peer) const {
    const auto found = view().entries().find(peer);
    return found != view().entries().end() &&
           (silent(found->second) || found->second.link.overdue(io_.now.steady));
}

void Group::report_silence() {
    for (auto& [peer, entry] : life_->view.entries()) {
        const bool missing = silent(entry) && !up(peer.member);
        if (missing && !entry.reported_silent) {
            io_.info(
                fmt::format("{} is missing; waiting for it, or for a majority to prove its lease of {} over",
                            label(peer.member), exactly(timing_.lease)));
        }
        entry.reported_silent = missing;
    }
}

std::string Group::label(Member member) const {
    return printable(formation_.name_at(addresses()[raw(member)]));
}

}  // namespace raa
