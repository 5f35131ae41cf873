#include "node/core/membership/failure_detector.hpp"

#include "common/text/text.hpp"

namespace raa {

void FailureDetector::answered(Member witness, const Pong& pong, Duration round_trip) {
    Contact& contact = contacts_.at(raw(witness)) = {io_.now.steady, round_trip, pong.stored};
    if (pong.disk_fault) contact.disk_fault = clip(*pong.disk_fault, limits::name_bytes);
    count_majority();
}

void FailureDetector::left(Member witness) {
    contacts_.at(raw(witness)) = {};
    count_majority();
}

void FailureDetector::members_changed() {
    for (std::size_t seat = 0; seat < contacts_.size(); ++seat) {
        if (!mailer_.members().contains(static_cast<Member>(seat))) contacts_.at(seat) = {};
    }
    count_majority();
}

void FailureDetector::count_majority() {
    const Members& members = mailer_.members();
    std::array<Instant, limits::members> latest{};
    auto end = latest.begin();
    for (const Member id : members.ids()) {
        if (members.voters().contains(id)) *end++ = of(id).answered;
    }
    const auto completes_majority = latest.begin() + (end - latest.begin()) / 2;
    std::nth_element(latest.begin(), completes_majority, end, std::greater{});
    majority_until_ = *completes_majority + timing_.suspicion();
}

bool FailureDetector::in_touch(Member member) const {
    return io_.now.steady < of(member).answered + timing_.suspicion();
}

bool FailureDetector::up(Member member) const {
    return member == mailer_.self() || in_touch(member) ||
           std::ranges::any_of(view_.entries(), [&](const auto& entry) {
               return entry.first.member == member && !silent(entry.second);
           });
}

bool FailureDetector::silent(const View::Entry& entry) const {
    return io_.now.steady - entry.sign_of_life > timing_.suspicion();
}

bool FailureDetector::suspects(Incarnation peer) const {
    const auto found = view_.entries().find(peer);
    return found != view_.entries().end() && (found->second.superseded || silent(found->second));
}

bool FailureDetector::unresponsive(Incarnation peer) const {
    return view_.entries().contains(peer) &&
           (suspects(peer) || transport_.lateness(peer) > round_trip(peer.member));
}

bool FailureDetector::majority_can_store() const {
    MemberSet sound;
    for (const Member member : mailer_.members().ids()) {
        if (in_touch(member) && !disk_fault(member)) sound.insert(member);
    }
    return mailer_.members().is_majority(sound);
}

bool FailureDetector::majority_has_stored(Token ceiling) const {
    MemberSet covering;
    for (const Member member : mailer_.members().ids()) {
        if (in_touch(member) && of(member).stored.value_or(ceiling) >= ceiling) covering.insert(member);
    }
    return mailer_.members().is_majority(covering);
}

bool FailureDetector::majority_without_us() const {
    MemberSet others;
    for (const Member member : mailer_.members().ids()) {
        if (member != mailer_.self() && up(member)) others.insert(member);
    }
    return mailer_.members().is_majority(others);
}

}  // namespace raa
