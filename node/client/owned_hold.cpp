#include "node/client/owned_hold.hpp"

#include <atomic>
#include <mutex>

namespace raa {
namespace {

// It is locked only under some channel's guard, so fork() never finds it locked.
std::mutex index_mutex;

OwnedHold::Index& owned_holds() {
    // It is never destroyed, because a program may unlock while it exits.
    static auto* const index = new OwnedHold::Index;
    return *index;
}

// No number is used twice, whereas a new thread often gets the std::thread::id of one that has ended.
std::uint64_t this_thread_number() {
    static std::atomic<std::uint64_t> last;
    thread_local const std::uint64_t number = ++last;
    return number;
}

}  // namespace

OwnedHold::OwnedHold(std::shared_ptr<Hold> hold) {
    const std::string_view lock = hold->request().lock;
    const std::lock_guard guard{index_mutex};
    entry_ = owned_holds().emplace(std::pair{this_thread_number(), lock}, std::move(hold));
}

OwnedHold::~OwnedHold() {
    hold().release();
    const std::lock_guard guard{index_mutex};
    owned_holds().erase(entry_);
}

bool OwnedHold::is_of_this_thread() const {
    return entry_->first.first == this_thread_number();
}

std::vector<std::shared_ptr<Hold>> OwnedHold::of_this_thread(std::string_view lock) {
    std::vector<std::shared_ptr<Hold>> found;
    const std::lock_guard guard{index_mutex};
    const auto [first, last] = owned_holds().equal_range({this_thread_number(), lock});
    for (auto entry = first; entry != last; ++entry) {
        if (!entry->second->channel().inherited()) found.push_back(entry->second);
    }
    return found;
}

}  // namespace raa
