// A lock whose name is a path is taken under two names. These show its callers once, where people look for
// them.
#pragma once

#include <functional>
#include <map>

#include "common/protocol/client.hpp"
#include "common/protocol/lock_names.hpp"

namespace raa {

// A caller that has one name and holds or awaits the other shows up under both. This keeps the second, which
// says whether it is inside, and has the job's token. `part` gives the Claim or HoldRecord of an item, and
// `merge` is given each second item with the first that is dropped for it.
template <class Item, class Part = std::identity>
void drop_first_spellings(std::vector<Item>& items, Part part = {},
                          void (*merge)(Item&, const Item&) = nullptr) {
    std::map<std::pair<std::uint64_t, std::uint32_t>, Item*> seconds;  // by the first's hold_id and pid
    for (Item& item : items) {
        const Requester& client = *std::invoke(part, item).client;
        for (const std::uint64_t hold : client.remarks.within.value_or(std::vector<std::uint64_t>{}))
            seconds[{hold, client.pid}] = &item;
    }
    const auto second_of = [&](const Item& item) {
        const auto& hold = std::invoke(part, item);
        const std::optional<Token> token = hold.token;
        const auto found =
            token ? seconds.find({hold_id(hold.lock, *token), hold.client->pid}) : seconds.end();
        return found != seconds.end() ? found->second : nullptr;
    };
    for (const Item& item : items) {
        if (Item* second = second_of(item); second != nullptr && merge != nullptr) merge(*second, item);
    }
    std::erase_if(items, [&](const Item& item) { return second_of(item) != nullptr; });
}

// The claims on all spellings as those of one lock: each caller once, and holders first.
std::vector<Claim> as_one_lock(std::vector<Claim> claims, const std::string& name);

// For the status of one lock, or of all. `claims` are sorted by lock, before and after.
void arrange_claims(std::vector<Claim>& claims, const std::optional<std::string>& lock);

}  // namespace raa
