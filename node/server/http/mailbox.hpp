// Carries items from one thread to another, in order.
#pragma once

#include <sys/eventfd.h>

#include <algorithm>
#include <mutex>
#include <vector>

#include "common/net/descriptor.hpp"

namespace raa::server {

template <class Item>
class Mailbox {
public:
    // The sender collects a batch, which costs one lock and one wake-up.
    template <class Made = Item>
    void add(Made item) {
        batch_.emplace_back(std::move(item));
    }
    void send() {
        if (batch_.empty()) return;
        std::unique_lock guard{mutex_};
        const bool rung = !sent_.empty();
        std::ranges::move(batch_, std::back_inserter(sent_));
        guard.unlock();
        batch_.clear();
        if (!rung) eventfd_write(bell_.get(), 1);
    }

    [[nodiscard]] int descriptor() const { return bell_.get(); }  // readable: call take()
    std::vector<Item> take() {
        eventfd_t rings = 0;
        eventfd_read(bell_.get(), &rings);
        const std::lock_guard guard{mutex_};
        return std::exchange(sent_, {});
    }

private:
    std::vector<Item> batch_;
    Descriptor bell_{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    std::mutex mutex_;
    std::vector<Item> sent_;
};

}  // namespace raa::server
