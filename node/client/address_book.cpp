#include "node/client/address_book.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "common/text/text.hpp"

namespace raa {
namespace {

constexpr std::size_t members_in_a_round = 4;

}  // namespace

AddressBook::AddressBook(const std::vector<Address>& given, std::uint64_t seed)
    : given_{given.size()}, seed_{seed} {
    for (const Address& address : given) entries_.push_back({address});
}

void AddressBook::learn(const call::Directory& directory) {
    if (directory.others.empty()) return;  // it may not have met its group yet
    std::vector<Address> members = directory.others;
    members.resize(std::min(members.size(), limits::members));
    std::ranges::rotate(members, members.begin() + static_cast<std::ptrdiff_t>(seed_ % members.size()));
    members.push_back(directory.self);

    std::vector<Entry> kept{entries_.begin(), entries_.begin() + static_cast<std::ptrdiff_t>(given_)};
    for (const Address& member : members) {
        if (std::ranges::count(kept, member, &Entry::address) != 0) continue;
        const Entry* known = find(member);
        kept.push_back(known != nullptr ? *known : Entry{member});
    }
    entries_ = std::move(kept);
    members_ = std::move(members);
}

void AddressBook::learn(const report::Found& found) {
    Entry* entry = find(found.address);
    if (entry == nullptr) return;
    // While the name server is down, or has no record of a host that is restarting, the last known numbers
    // are the best guess.
    if (found.numbers.empty()) {
        if (!entry->numbers.empty()) return;
        entry->blame = {0, call::Error::unavailable,
                        fmt::format("its name does not resolve ({}); check it", printable(found.error))};
        return;
    }
    // New numbers go first, and the others keep their order.
    std::vector<Address> numbers = found.numbers;
    std::ranges::stable_sort(numbers, {}, [&](const Address& each) {
        const auto known = std::ranges::find(entry->numbers, each);
        return known == entry->numbers.end() ? -1 : known - entry->numbers.begin();
    });
    entry->numbers = std::move(numbers);
}

std::vector<Address> AddressBook::for_a_round() const {
    std::vector<Entry> order = entries_;
    const auto members = order.begin() + static_cast<std::ptrdiff_t>(given_);
    std::ranges::stable_sort(order.begin(), members, {}, &Entry::used_at);
    std::ranges::stable_sort(members, order.end(), {}, &Entry::used_at);
    std::vector<Address> addresses;
    for (const Entry& entry : order) {
        if (addresses.size() < given_ + members_in_a_round) addresses.push_back(entry.address);
    }
    return addresses;
}

std::vector<Address> AddressBook::all() const {
    std::vector<Address> addresses(entries_.size());
    std::ranges::transform(entries_, addresses.begin(), &Entry::address);
    return addresses;
}

std::vector<Address> AddressBook::numbers_of(const Address& address) const {
    const auto entry = std::ranges::find(entries_, address, &Entry::address);
    return entry != entries_.end() ? entry->numbers : std::vector<Address>{};
}

bool AddressBook::is_one_member(const Target& target) const {
    return std::ranges::any_of(
        members_, [&](const Address& it) { return it == target.address || it == target.numbers; });
}

bool AddressBook::take_look_up(const Address& address, Instant since, Instant now) {
    Entry* entry = find(address);
    if (entry == nullptr || entry->looked_up_at >= since) return false;
    entry->looked_up_at = now;
    return true;
}

void AddressBook::use(Instant now, const Target& target) {
    // A member that was given under another name has two entries.
    for (Entry& entry : entries_) {
        const auto used = std::ranges::find(entry.numbers, target.numbers);
        if (used != entry.numbers.end() || entry.address == target.address) entry.used_at = now;
        if (used != entry.numbers.end()) std::rotate(used, used + 1, entry.numbers.end());
    }
}

void AddressBook::blame(const Address& address, const call::Failed& why) {
    if (Entry* entry = find(address)) entry->blame = why;
}

void AddressBook::suspect(const Address& address) {
    Entry* entry = find(address);
    if (entry == nullptr || entry->blame) return;
    entry->blame = {0, call::Error::unavailable,
                    "no answer; check that it runs, and that this host can reach its port"};
}

void AddressBook::forgive_all() {
    for (Entry& entry : entries_) entry.blame.reset();
}

std::string AddressBook::complaints() const {
    // A refusal of the key comes first, since it says more than any silence.
    std::map<std::pair<bool, std::string>, std::vector<std::string>> by_reason;
    for (const Entry& entry : entries_) {
        if (!entry.blame) continue;
        const bool refused = entry.blame->error == call::Error::denied;
        by_reason[{!refused, entry.blame->text}].push_back(printable(entry.address.text()));
    }
    std::vector<std::string> parts;
    parts.reserve(by_reason.size());
    for (const auto& [reason, nodes] : by_reason)
        parts.push_back(fmt::format("{}: {}", fmt::join(nodes, ", "), reason.second));
    return fmt::format("{}", fmt::join(parts, ". "));
}

std::size_t AddressBook::refusals() const {
    return static_cast<std::size_t>(std::ranges::count_if(
        entries_, [](const Entry& it) { return it.blame && it.blame->error == call::Error::denied; }));
}

AddressBook::Entry* AddressBook::find(const Address& address) {
    const auto entry = std::ranges::find(entries_, address, &Entry::address);
    return entry != entries_.end() ? &*entry : nullptr;
}

}  // namespace raa
