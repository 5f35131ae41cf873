#pragma once

#include <map>
#include <vector>

#include "node/client/hold.hpp"

namespace raa {

// A granted Hold that belongs to the thread that made this object, and is released when this is destroyed.
// The process keeps an index of them, by which a Mutex finds out that a thread would wait for itself.
//
// Make, use and destroy it under its channel's guard, while something else keeps that channel alive.
class OwnedHold {
public:
    explicit OwnedHold(std::shared_ptr<Hold> hold);
    OwnedHold(const OwnedHold&) = delete;
    OwnedHold& operator=(const OwnedHold&) = delete;
    ~OwnedHold();

    [[nodiscard]] Hold& hold() const { return *entry_->second; }
    [[nodiscard]] bool is_of_this_thread() const;

    // The calling thread's holds of this name, through any Client. Call it under any channel's guard. Destroy
    // the result under none, because it may be a channel's last owner.
    [[nodiscard]] static std::vector<std::shared_ptr<Hold>> of_this_thread(std::string_view lock);

    using Index = std::multimap<std::pair<std::uint64_t, std::string_view>, std::shared_ptr<Hold>>;

private:
    Index::iterator entry_;  // by thread and lock name
};

}  // namespace raa
