#pragma once

#include <sys/eventfd.h>

#include <mutex>
#include <vector>

#include "common/error.hpp"
#include "common/net/descriptor.hpp"

namespace raa {

// Carries results from other threads to an event loop.
template <class Item>
class Mailbox {
public:
    Mailbox() : bell_{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)} {
        if (!bell_) throw Failure{ExitCode::io, "cannot make an eventfd: " + error_text()};
    }

    // Readable while there is something to take.
    [[nodiscard]] int descriptor() const { return bell_.get(); }

    void post(Item item) {
        const std::lock_guard guard{mutex_};
        items_.push_back(std::move(item));
        eventfd_write(bell_.get(), 1);
    }

    std::vector<Item> take() {
        const std::lock_guard guard{mutex_};
        eventfd_t rings = 0;
        if (!items_.empty()) eventfd_read(bell_.get(), &rings);
        return std::exchange(items_, {});
    }

private:
    Descriptor bell_;
    std::mutex mutex_;
    std::vector<Item> items_;
};

}  // namespace raa
