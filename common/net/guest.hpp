// Threads and ZeroMQ, inside a program that is not ours.
#pragma once

#include <pthread.h>

#include <csignal>
#include <mutex>
#include <vector>

#include "common/error.hpp"
#include "common/net/descriptor.hpp"

namespace raa {

// A thread that is started while this lives takes no signal, so the program's handlers run only on its own.
class SignalsBlocked {
public:
    SignalsBlocked() {
        sigset_t all;
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &before_);
    }
    SignalsBlocked(const SignalsBlocked&) = delete;
    SignalsBlocked& operator=(const SignalsBlocked&) = delete;
    ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

private:
    sigset_t before_{};
};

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

inline Failure out_of_descriptors() {
    return {ExitCode::unavailable, "cannot set up a client: " + error_text() + "; raise `ulimit -n`"};
}

namespace net {

// Have one while ZeroMQ opens descriptors or starts threads. It would take the number of a standard stream
// that the program has closed, and it aborts if descriptors run out at the wrong moment.
class Guest {
public:
    Guest();  // throws out_of_descriptors()

private:
    SignalsBlocked blocked_;
    std::unique_lock<std::mutex> alone_;  // so that no other thread relies on our stand-ins
    std::vector<Descriptor> stand_ins_;   // for closed standard streams
};

// ZeroMQ tells of a TCP socket only once it has connected, and closes it some time after we are done with it.
// So a client's sockets are known by this odd size of their send buffer, which they have from the start.
inline constexpr int client_send_buffer_bytes = 100'003;

// For a child of fork(). While it has a copy of a connection, the node does not see the parent die.
void close_inherited_connections();

}  // namespace net
}  // namespace raa
