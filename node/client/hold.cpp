#include "node/client/hold.hpp"

#include <mutex>

namespace raa {

// Every hold of the process. It is used only under some channel's guard, so fork() never finds it locked.
struct Hold::Index {
    std::mutex mutex;
    ByOwner holds;
};

Hold::Index& Hold::index() {
    // Never destroyed, as a program may unlock while it exits.
    static auto* const all = new Index;
    return *all;
}

Hold::Hold(std::string_view lock, Grant grant) : grant_{std::move(grant)} {
    const std::lock_guard guard{index().mutex};
    entry_ = index().holds.emplace(std::pair{this_thread_serial(), lock}, this);
}

Hold::~Hold() {
    grant_.channel->release(grant_.id);
    const std::lock_guard guard{index().mutex};
    index().holds.erase(entry_);
}

std::vector<Hold::Grant> Hold::of_this_thread(std::string_view lock) {
    std::vector<Grant> found;
    const std::lock_guard guard{index().mutex};
    const auto [first, last] = index().holds.equal_range({this_thread_serial(), lock});
    for (auto entry = first; entry != last; ++entry) {
        const Grant& other = entry->second->grant_;
        if (!other.channel->inherited()) found.push_back(other);
    }
    return found;
}

}  // namespace raa
