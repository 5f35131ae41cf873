#include "node/core/membership/light_rounds.hpp"

namespace raa {

bool LightRounds::nothing_to_prove() const {
    const Round* last = lease_.latest();
    if (last == nullptr || !mailer_.members().is_majority(last->confirming)) return false;
    return view_.complete() && !view_.awaits_read() &&
           detector_.all_pinged_us_within(timing_.between_light_pings());
}

// It takes first the members whose last answer is to the oldest round. So each is asked in every other round,
// and one that is slow or does not answer is asked in every round.
std::optional<std::vector<Member>> LightRounds::witnesses(Instant now) const {
    const Members& members = mailer_.members();
    if (!members.large() || !nothing_to_prove()) return std::nullopt;
    std::vector<Member> others = members.ids();
    std::erase(others, mailer_.self());
    const auto last_asked = [&](Member it) { return detector_.last_answered_round(it); };
    std::ranges::stable_sort(others, {}, last_asked);

    MemberSet expected;  // to answer. This node is not counted, so one answer may be lost.
    std::vector<Member> asked;
    for (const Member member : others) {
        if (members.is_majority(expected) && last_asked(member) > now - timing_.renewal_interval() * 3 / 2)
            break;
        asked.push_back(member);
        const bool prompt = last_asked(member) > now - timing_.between_light_pings() &&
                            detector_.round_trip(member) < timing_.light_round_patience();
        if (prompt && !detector_.disk_fault(member)) expected.insert(member);
    }
    return asked;
}

// The members' clocks agree, so their rounds fall together, and a node wakes once for many PINGs.
Duration LightRounds::interval(WallTime time) const {
    const Duration interval = timing_.renewal_interval();
    if (!mailer_.members().large()) return interval;
    const Duration to_next_multiple = interval - (time.time_since_epoch() % interval + interval) % interval;
    return to_next_multiple < interval / 20 ? to_next_multiple + interval : to_next_multiple;
}

}  // namespace raa
