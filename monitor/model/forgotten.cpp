#include "monitor/model/forgotten.hpp"

namespace raa::monitor {
namespace {

constexpr std::size_t lock_bits = 8 * limits::mib;

std::size_t bit_of(const Section& section) {
    return std::hash<std::string>{}(section.subject().lock) % lock_bits;
}

}  // namespace

void Forgotten::add(const Section& section) {
    locks_.resize(lock_bits);
    locks_[bit_of(section)] = true;
    Remains& remains = by_node_.try_emplace(section.by(), Remains{section}).first->second;
    if (section.end > remains.last.end) remains.last = section;
    remains.highest = std::max(remains.highest, section.token());
}

bool Forgotten::precede(const Section& later, const Deaths& deaths) const {
    if (locks_.empty() || !locks_[bit_of(later)]) return true;
    return std::ranges::all_of(by_node_, [&](const auto& node) {
        const Remains& remains = node.second;
        return remains.highest < later.token() &&
               (deaths.orders(remains.last, later) || deaths.strangers(*remains.last.enter, *later.enter));
    });
}

}  // namespace raa::monitor
