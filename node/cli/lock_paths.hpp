// A lock whose name is a path is taken under two names. The text keeps out those who use the same text, on
// any host. The path that it resolves to here keeps out those who spell it differently.
#pragma once

#include <functional>
#include <map>

#include "common/protocol/lock_names.hpp"
#include "node/client/channel.hpp"

namespace raa::cli {

bool looks_like_path(std::string_view name);

// The name itself, and then its resolved path if it has one that differs.
std::vector<std::string> spellings_of(const std::string& name);

// Adds the claims on another spelling to a status.
void add_claims(call::Status& status, call::Status other);
// The claims on every spelling of the name. Throws Failure.
call::Status inspect_spellings(Channel& channel, const std::string& name);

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

// Lists whoever waits for a resolved path under the name that it gave too, behind that lock's own waiters.
// `claims` are sorted by lock, before and after.
void list_waiters_as_given(std::vector<Claim>& claims);

// The claims on all spellings as those of one lock: each caller once, and holders first.
std::vector<Claim> as_one_lock(std::vector<Claim> claims, const std::string& name);

}  // namespace raa::cli
