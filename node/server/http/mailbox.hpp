// Carries items from one thread to another, in order.
#pragma once

#include <sys/eventfd.h>

#include <algorithm>
#include <mutex>
#include <vector>

#include "node/server/poller.hpp"

namespace raa::server {

template <class Item>
class Mailbox {
public:
    // The sender collects a batch, which costs one lock and at most one wake-up.
    template <class Made = Item>
    void add(Made item, bool urgent = true) {
        batch_.emplace_back(std::move(item));
        urgent_ |= urgent;
    }
    void send() {
        if (batch_.empty()) return;
        std::unique_lock guard{mutex_};
        const bool rings = std::exchange(urgent_, false) && !std::exchange(rung_, true);
        std::ranges::move(batch_, std::back_inserter(sent_));
        guard.unlock();
        batch_.clear();
        if (rings) eventfd_write(bell_.get(), 1);
    }

    // The receiver is woken only for what is urgent, so it calls take() whenever it is awake.
    void wake(Poller& receiver) {
        receiver.watch(bell_.get(), [this] {
            eventfd_t rings = 0;
            eventfd_read(bell_.get(), &rings);
        });
    }
    std::vector<Item> take() {
        const std::lock_guard guard{mutex_};
        rung_ = false;
        return std::exchange(sent_, {});
    }

private:
    std::vector<Item> batch_;
    bool urgent_{};
    Descriptor bell_{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    std::mutex mutex_;
    std::vector<Item> sent_;
    bool rung_{};
};

}  // namespace raa::server
