// Sleeps until a descriptor is ready or a deadline comes, at a cost that does not grow with their number.
#pragma once

#include <sys/epoll.h>

#include <functional>
#include <vector>

#include "common/clock/spinner.hpp"
#include "common/net/descriptor.hpp"

namespace raa::server {

class Poller {
public:
    // It may be called with nothing to do, and may watch or forget any descriptor, its own too.
    using Handler = std::function<void()>;

    Poller();

    void watch(int descriptor, Handler on_ready);  // for reading. Throws Failure.
    void also_for_writing(int descriptor, bool wanted);
    void forget(int descriptor);  // before closing it, unless wait() is never called again

    // Runs the handlers of all that is ready. If an answer is expected, it spins for a moment first.
    void wait(Instant deadline, bool answer_expected);

private:
    void set_alarm(Instant deadline);

    Descriptor epoll_;
    Descriptor timer_;
    Instant alarm_ = never;
    std::vector<Handler> handlers_;  // by descriptor
    std::vector<epoll_event> ready_;
    Spinner spinner_;
};

inline constexpr Instant at_once{};

// One source of input is served for no longer than this at a time, so that a flood cannot cost the lease.
inline constexpr Duration longest_turn = std::chrono::milliseconds{2};

}  // namespace raa::server
