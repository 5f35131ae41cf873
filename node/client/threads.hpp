// Threads, inside a program that is not ours.
#pragma once

#include <pthread.h>

#include <cstdint>
#include <functional>
#include <thread>

namespace raa {

// With every signal blocked, so that the program's handlers run only on its own threads.
std::thread start_quiet_thread(std::function<void()> run);

// Never used again in this process, whereas a new thread often gets the std::thread::id of one that has
// ended.
enum class ThreadSerial : std::uint64_t {};
ThreadSerial this_thread_serial();

// Puts pthread_cancel() off while it lives. A thread cancelled in the middle of a call would leave a request
// that nobody releases, and the other threads waiting for it to read the socket.
class Uncancellable {
public:
    Uncancellable() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before_); }
    Uncancellable(const Uncancellable&) = delete;
    Uncancellable& operator=(const Uncancellable&) = delete;
    ~Uncancellable() { pthread_setcancelstate(before_, &before_); }

private:
    int before_{};
};

}  // namespace raa
