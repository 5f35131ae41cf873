// The names that a client's key is limited to.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace raa {

// None for a client that may use any name. They are sorted, and none starts with another.
using Prefixes = std::optional<std::vector<std::string>>;

inline bool covers(const Prefixes& prefixes, std::string_view name) {
    const auto begins_it = [&](const std::string& prefix) { return name.starts_with(prefix); };
    return !prefixes || std::ranges::any_of(*prefixes, begins_it);
}

// Keeps only the items whose `name` is covered.
template <class Item>
void keep_covered(std::vector<Item>& items, std::string Item::*name, const Prefixes& prefixes) {
    if (prefixes) std::erase_if(items, [&](const Item& item) { return !covers(prefixes, item.*name); });
}

}  // namespace raa
