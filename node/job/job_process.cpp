#include "node/job/job_process.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>

#include <cstdlib>

#include "node/job/signals.hpp"

namespace raa::cli {
namespace {

// Its first message says that it exists.
[[noreturn]] void become(const Job& job, const CallerSignals& caller, const Tether& tether,
                         Line& supervisor) {
    supervisor.send(0);
    // The last resort, for when the front and the supervisor are killed together.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    std::vector<char*> argv = arguments_of(job.command);
    for (const auto& [name, value] : job.environment) setenv(name.c_str(), value.c_str(), 1);
    if (job.bounds.waits_for_leftovers) tether.keep_across_exec();

    if (supervisor.await<bool>()) {
        uncatch_fatal_signals();
        sigaction(SIGCHLD, &caller.on_child, nullptr);
        sigprocmask(SIG_SETMASK, &caller.blocked, nullptr);
        supervisor.send(0);
        execvp(argv.front(), argv.data());
        supervisor.send(int{errno});
    }
    _exit(EXIT_FAILURE);
}

}  // namespace

JobProcess make_job_process(const Job& job, const CallerSignals& caller, const Cgroup& cgroup,
                            const Tether& tether) {
    // A sandbox may refuse clone3, and some kernels kill its child if our own cgroup was ever killed.
    for (const bool in_cgroup : {true, false}) {
        auto [to_job, to_supervisor] = Line::make();
        const pid_t pid = in_cgroup ? cgroup.fork_inside() : fork();
        if (pid < 0) continue;
        if (pid == 0) {
            to_job.close();
            become(job, caller, tether, to_supervisor);
        }
        to_supervisor.close();
        if (to_job.await<int>()) return {pid, std::move(to_job)};
        kill(pid, SIGKILL);
        waitpid(pid, nullptr, 0);
    }
    throw NoProcess{};
}

}  // namespace raa::cli
