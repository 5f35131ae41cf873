#include "node/client/threads.hpp"

#include <atomic>
#include <utility>

#include "common/net/guest.hpp"

namespace raa {

std::thread start_quiet_thread(std::function<void()> run) {
    const SignalsBlocked blocked;
    return std::thread{std::move(run)};
}

ThreadSerial this_thread_serial() {
    static std::atomic<std::uint64_t> last;
    thread_local const ThreadSerial serial{++last};
    return serial;
}

}  // namespace raa
