#include "node/client/threads.hpp"

#include <atomic>
#include <csignal>
#include <utility>

namespace raa {

std::thread start_quiet_thread(std::function<void()> run) {
    struct Blocked {
        sigset_t before{};
        Blocked() {
            sigset_t all;
            sigfillset(&all);
            pthread_sigmask(SIG_SETMASK, &all, &before);
        }
        ~Blocked() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }
    } const blocked;
    return std::thread{std::move(run)};
}

ThreadSerial this_thread_serial() {
    static std::atomic<std::uint64_t> last;
    thread_local const ThreadSerial serial{++last};
    return serial;
}

}  // namespace raa
