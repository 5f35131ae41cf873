#include "node/server/cpu_alarm.hpp"

#include <sys/signalfd.h>

#include <csignal>

#include "common/clock/host.hpp"
#include "common/error.hpp"
#include "node/server/process.hpp"

namespace raa::server {

CpuAlarm::CpuAlarm(int signal) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, signal);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    rings_ = Descriptor{signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC)};

    sigevent event{};
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = signal;
    event._sigev_un._tid = gettid();  // glibc has no public name for this field
    if (!rings_ || timer_create(CLOCK_PROCESS_CPUTIME_ID, &event, &timer_) != 0) {
        throw Failure{ExitCode::io,
                      "cannot make a timer: " + error_text() + "; raise `ulimit -n` and `ulimit -i`"};
    }
}

void CpuAlarm::set(Duration processor_time) {
    take_signal(rings_);
    const itimerspec setting{.it_value = to_timespec(processor_time)};
    timer_settime(timer_, 0, &setting, nullptr);
}

}  // namespace raa::server
