#include "monitor/model/withdrawals.hpp"

namespace raa::monitor {
namespace {

constexpr std::size_t remembered = 8 * limits::remote_clients;

}  // namespace

void Withdrawals::note(const Event& event) {
    const auto* aside = std::get_if<event::SetAside>(&event.what);
    if (aside == nullptr) return;
    const auto [withdrawal, first] = by_seal_.try_emplace(aside->seal, Withdrawal{aside->token});
    withdrawal->second.heard.try_emplace(event.by, event.seq);
    if (first) in_order_.push_back(aside->seal);
    if (in_order_.size() <= remembered) return;
    by_seal_.erase(in_order_.front());
    in_order_.pop_front();
}

const Withdrawals::Withdrawal* Withdrawals::find(const Event& event) const {
    const std::optional<std::uint64_t> seal = by_seal_.empty() ? std::nullopt : seal_of(event);
    const auto found = seal ? by_seal_.find(*seal) : by_seal_.end();
    return found == by_seal_.end() ? nullptr : &found->second;
}

bool Withdrawals::unused(const Section& section) const {
    const Withdrawal* withdrawal = find(*section.enter);
    return withdrawal != nullptr && section.token() > withdrawal->token;
}

// A vector forgets a node that has been dropped, so the entry may follow any event of a node that it lacks.
bool Withdrawals::orders(const Section& one, const Section& other) const {
    const Withdrawal* withdrawal = find(*one.enter);
    const VectorClock& vector = other.enter->vector;
    return withdrawal != nullptr && std::ranges::any_of(withdrawal->heard, [&](const auto& it) {
               return !vector.contains(it.first) || vector.at(it.first) >= it.second;
           });
}

}  // namespace raa::monitor
