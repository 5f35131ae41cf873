#include "node/job/deputy.hpp"

#include <fcntl.h>
#include <sys/signalfd.h>

#include <cstdlib>

#include "common/clock/host.hpp"
#include "node/job/descendants.hpp"
#include "node/job/proc.hpp"

namespace raa::cli {
namespace {

// Passes on requests to end, until the supervisor has released the lock. False if it was killed first.
bool await_release(Line& supervisor, int signals) {
    while (!supervisor.closed()) {
        std::array<pollfd, 2> readable{{{supervisor.get(), POLLIN}, {signals, POLLIN}}};
        poll_until(readable, never);
        for (signalfd_siginfo got{}; read(signals, &got, sizeof got) > 0;) {
            const int signal = static_cast<int>(got.ssi_signo);
            if (asks_to_end(signal))
                supervisor.send(FrontMessage{FrontMessage::Kind::signal, Reach::wrapper, signal});
        }
        if (supervisor.take<JobReport>()) return true;
    }
    return false;
}

// We are not their ancestor, so we know them by their cgroup and by the tether. Nobody renews, so after a
// lease the lock has moved on whatever we do. Returns whether all are dead.
bool kill_leftovers(const Deputy& deputy) {
    const Instant until = host_instant() + deputy.channel.session().lease();
    const Descendants descendants;
    for (std::vector<pid_t> doomed; host_instant() < until;) {
        for (const pid_t pid : deputy.tether.holders()) doomed.push_back(pid);
        doomed = descendants.search(doomed);
        if (doomed.empty() && !deputy.tether.held() && deputy.cgroup.members().empty()) return true;
        deputy.cgroup.kill();
        for (const pid_t pid : doomed) kill(pid, SIGKILL);
        poll_until({}, host_instant() + std::chrono::milliseconds{2});
    }
    return false;
}

void guard(const Deputy& deputy) {
    if (await_release(deputy.supervisor, deputy.signals) || !kill_leftovers(deputy)) return;
    deputy.channel.release(deputy.job.hold);
    deputy.channel.hang_up();
    deputy.cgroup.dissolve();
}

}  // namespace

void appoint(const Deputy& deputy) {
    const pid_t child = fork();
    if (child < 0) return guard(deputy);
    if (child > 0) return deputy.cgroup.disown();

    setsid();
    // These were meant for the caller's process group, such as the HUP of a terminal that closes.
    for (signalfd_siginfo got{}; read(deputy.signals, &got, sizeof got) > 0;) continue;
    close_inherited_descriptors();
    fcntl(deputy.tripwire, F_SETOWN, getpid());
    try {
        guard(deputy);
    } catch (const std::exception&) {
        _exit(EXIT_FAILURE);  // The supervisor ends the leftovers, as if we had been killed.
    }
    _exit(EXIT_SUCCESS);
}

}  // namespace raa::cli
