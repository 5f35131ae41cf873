#include "node/job/signals.hpp"

#include <unistd.h>

#include <algorithm>

#include "common/clock/host.hpp"

namespace raa::cli {
namespace {

constexpr std::initializer_list<int> fatal_signals{SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                                   SIGUSR1, SIGUSR2, SIGALRM, SIGPIPE};

volatile std::sig_atomic_t deferring = 0;
volatile std::sig_atomic_t deferred = 0;

void on_fatal_signal(int signal) {
    if (deferring == 0) die_of(signal);
    deferred = signal;
}

void handle_fatal_signals(void (*handler)(int)) {
    struct sigaction wanted {};  // no SA_RESTART, so that a write to a full pipe ends too
    wanted.sa_handler = handler;
    for (const int signal : fatal_signals) {
        struct sigaction present {};
        sigaction(signal, nullptr, &present);
        if (present.sa_handler != SIG_IGN) sigaction(signal, &wanted, nullptr);
    }
}

}  // namespace

sigset_t set_of(std::initializer_list<int> signals) {
    sigset_t set;
    sigemptyset(&set);
    for (const int signal : signals) sigaddset(&set, signal);
    return set;
}

bool take_pending(int signal) {
    const sigset_t set = set_of({signal});
    const timespec no_wait{};
    return sigtimedwait(&set, nullptr, &no_wait) == signal;
}

void catch_fatal_signals() {
    handle_fatal_signals(on_fatal_signal);
}

void uncatch_fatal_signals() {
    handle_fatal_signals(SIG_DFL);
}

void defer_fatal_signals() {
    deferring = 1;
}

void withdraw_if_signalled(Channel& channel, CallId call) {
    if (deferred == 0) return;
    channel.release(call, true);
    channel.hang_up();
    die_of(deferred);
}

Notice next_notice_or_withdraw(Channel& channel, CallId call) {
    const sigset_t fatal = set_of(fatal_signals);
    while (channel.notices().empty()) {
        pollfd readable{channel.descriptor(), POLLIN};
        const Instant until = channel.next_exchange();
        const timespec left = to_timespec(std::max(until - host_instant(), Duration::zero()));
        // Blocked from the test until ppoll sleeps, or one that came in between would not wake it.
        sigset_t usual;
        sigprocmask(SIG_BLOCK, &fatal, &usual);
        if (deferred == 0) ppoll(&readable, 1, until == never ? nullptr : &left, &usual);
        sigprocmask(SIG_SETMASK, &usual, nullptr);
        withdraw_if_signalled(channel, call);
        channel.exchange();
    }
    return channel.next_notice();
}

void die_of(int signal) {
    std::signal(signal, SIG_DFL);
    const sigset_t set = set_of({signal});
    sigprocmask(SIG_UNBLOCK, &set, nullptr);
    raise(signal);
    _exit(128 + signal);
}

}  // namespace raa::cli
