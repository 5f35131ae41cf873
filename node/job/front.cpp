// The front stands for the job: it passes signals on, stops when the job stops, and ends as the job did.
#include "node/job/front.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <algorithm>
#include <deque>

#include "common/clock/host.hpp"
#include "common/text/duration.hpp"
#include "common/text/text.hpp"
#include "node/job/deputy.hpp"
#include "node/job/descendants.hpp"
#include "node/job/signal_forwarder.hpp"
#include "node/job/signals.hpp"
#include "node/job/supervisor.hpp"

namespace raa::cli {
namespace {

using namespace std::chrono_literals;

// Has the signal's own effect, once; it is blocked before and after.
void let_through(int signal) {
    const sigset_t set = set_of({signal});
    sigprocmask(SIG_UNBLOCK, &set, nullptr);
    sigprocmask(SIG_BLOCK, &set, nullptr);
}

// Sends us SIGCONT when the supervisor, which alone keeps the second end, dies. Were we stopped then, as by
// Ctrl-Z, nobody would end its orphans.
std::pair<Descriptor, Descriptor> make_tripwire() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw NoProcess{};
    fcntl(ends[0], F_SETOWN, getpid());
    fcntl(ends[0], F_SETSIG, SIGCONT);
    fcntl(ends[0], F_SETFL, O_ASYNC);
    return {Descriptor{ends[0]}, Descriptor{ends[1]}};
}

struct Outcome {
    std::optional<JobReport> last;  // none if the supervisor was killed
    bool started{};
    int survivors{};     // of its orphans
    int asked_to_end{};  // by this signal
    bool typed_interrupt{};
};

bool is_stop(const JobReport& report) {
    return report.kind == JobReport::Kind::stopped;
}

// Adds those that have come, and returns whether there are any.
bool take_reports(Line& supervisor, std::deque<JobReport>& reports) {
    while (const std::optional<JobReport> report = supervisor.take<JobReport>()) reports.push_back(*report);
    return !reports.empty();
}

// Until the supervisor has made its last report or died.
void stand_in(SignalForwarder& forwarder, Line& supervisor, int signals, Outcome& outcome) {
    int stop_signal = 0;  // raised, but still blocked
    while (!supervisor.closed()) {
        std::array<pollfd, 2> readable{{{supervisor.get(), POLLIN}, {signals, POLLIN}}};
        poll_until(readable, never);
        // A SIGCONT that we pass on ends only the stops reported so far. After `bg`, another can follow.
        std::deque<JobReport> reports;
        take_reports(supervisor, reports);
        if (forwarder.pass_on()) std::erase_if(reports, is_stop);

        for (; take_reports(supervisor, reports); reports.pop_front()) {
            const JobReport report = reports.front();
            if (report.kind == JobReport::Kind::starting) {
                outcome.started = true;
                continue;
            }
            if (is_stop(report)) {
                // Raised now, and let through below. If the job runs on meanwhile, we either read so first,
                // or the supervisor's SIGCONT cancels this.
                stop_signal = report.value == SIGSTOP ? SIGTSTP : report.value;
                raise(stop_signal);
                continue;
            }
            if (stop_signal != 0) take_pending(std::exchange(stop_signal, 0));
            if (report.kind == JobReport::Kind::running) continue;
            forwarder.pass_on();  // The signal that ended the job may have come since we looked.
            if (report.kind != JobReport::Kind::exited) {
                outcome.last = report;
                return;
            }
            supervisor.send(FrontMessage{FrontMessage::Kind::caught_up});
        }
        if (stop_signal != 0 && !supervisor.closed()) let_through(std::exchange(stop_signal, 0));
    }
}

// The supervisor is dead, so its orphans are ours. Nobody renews, so after a lease the lock has moved on
// whatever we do. Returns how many may survive.
int kill_orphans(const Descendants& orphans, const Cgroup& cgroup, Duration lease) {
    const Instant until = host_instant() + lease;
    while (!orphans.all_dead()) {
        cgroup.kill();
        const std::vector<pid_t> found = orphans.search();
        for (const pid_t pid : found) kill(pid, SIGKILL);
        if (host_instant() >= until) return std::max(static_cast<int>(found.size()), 1);
        poll_until({}, host_instant() + 2ms);
    }
    return 0;
}

// Until no process of ours is left, none can be ended, or only leftovers keep the lock.
Outcome run_supervised(Channel& channel, const Job& job, const CallerSignals& caller,
                       const sigset_t& watched) {
    const Descriptor signals{signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK)};
    if (!signals) throw NoProcess{};
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    std::optional<Descendants> orphans{std::in_place};
    orphans->spare_those_present();
    Cgroup cgroup{job.token};
    Tether tether;

    SocketKeeper keeper;
    auto [to_supervisor, to_front] = Line::make();
    auto [tripwire, supervisors_end] = make_tripwire();
    const pid_t supervisor = fork();
    if (supervisor < 0) throw NoProcess{};
    if (supervisor == 0) {
        to_supervisor.close();
        tripwire = {};
        orphans.reset();
        supervise(channel, keeper, job, cgroup, tether, caller, signals.get(), std::move(to_front));
    }
    to_front.close();
    supervisors_end = {};
    tether.close_jobs_end();

    Outcome outcome;
    {
        SignalForwarder forwarder{job, supervisor, to_supervisor, signals.get()};
        stand_in(forwarder, to_supervisor, signals.get(), outcome);
        outcome.asked_to_end = forwarder.asked_to_end();
        outcome.typed_interrupt = forwarder.typed_interrupt();
    }
    if (outcome.last && outcome.last->leftovers) {
        appoint({channel, job, cgroup, tether, to_supervisor, signals.get(), tripwire.get()});
        return outcome;
    }
    waitpid(supervisor, nullptr, 0);
    if (!outcome.last) outcome.survivors = kill_orphans(*orphans, cgroup, channel.session().lease());
    if (outcome.last && outcome.last->kind == JobReport::Kind::no_process)
        throw NoProcess{outcome.last->value};
    return outcome;
}

[[noreturn]] void report_loss(const Job& job, std::string_view cause, int survivors,
                              std::string_view advice) {
    const std::string effect = survivors == 0
                                   ? "the command was ended"
                                   : fmt::format("{} of its processes could not be killed", survivors);
    throw Failure{ExitCode::lock_lost,
                  fmt::format("lost the lock {}: {}, and {}; {}", quote(job.lock), cause, effect, advice)};
}

std::optional<int> exit_code(const Job& job, const Outcome& outcome) {
    if (!outcome.last) {
        report_loss(job, "the process that supervised it was killed", outcome.survivors, "run it again");
    }
    const int value = outcome.last->value;
    const std::string text = outcome.last->text.data();
    switch (outcome.last->kind) {
    case JobReport::Kind::ended:
        if (WIFEXITED(value)) return WEXITSTATUS(value);
        // A shell abandons a loop on Ctrl-C only if its child died of it. It shows 130 either way.
        if (WTERMSIG(value) == SIGINT && outcome.typed_interrupt) die_of(SIGINT);
        return 128 + WTERMSIG(value);
    case JobReport::Kind::not_run:
        throw cannot_run(job.command.front(), value);
    case JobReport::Kind::not_renewed:
        if (!text.empty()) {
            report_loss(
                job, fmt::format("its key was refused ({})", text), value,
                "have the key listed with the role lock in every member's --clients file, or use another");
        }
        report_loss(job, "its lease was not renewed in time", value, "see `raa status`");
    case JobReport::Kind::overdue:
        throw Failure{ExitCode::timed_out,
                      fmt::format("the command was ended, as it had held {} for its --max-hold of {}",
                                  quote(job.lock), exactly(*job.bounds.max_hold))};
    case JobReport::Kind::unrecorded:
        throw Failure{
            ExitCode::lock_lost,
            fmt::format(
                "the command exited 0, but that was not recorded under its lock, so it may run again: {}",
                text)};
    case JobReport::Kind::revoked:
        if (!text.empty()) report_loss(job, "it was " + text, value, "see `raa history`");
        report_loss(job, "the node is stopping", value, "run it again once the node is back");
    default:
        return std::nullopt;
    }
}

}  // namespace

std::optional<int> run_job(Channel& channel, const Job& job) {
    const sigset_t watched = set_of({SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH,
                                     SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT, SIGCHLD, echo_signal()});
    CallerSignals caller;
    const struct sigaction by_default {};  // if SIGCHLD were ignored, no child could be waited for
    sigaction(SIGCHLD, &by_default, &caller.on_child);
    sigprocmask(SIG_BLOCK, &watched, &caller.blocked);
    withdraw_if_signalled(channel, job.hold);

    Outcome outcome;
    try {
        outcome = run_supervised(channel, job, caller, watched);
    } catch (const NoProcess&) {
        channel.release(job.hold, true);
        channel.hang_up();
        throw;
    }
    if (!outcome.last && outcome.survivors == 0) {
        channel.release(job.hold, !outcome.started);
        channel.hang_up();
    }

    const std::optional<int> code = exit_code(job, outcome);
    if (!code) {
        if (outcome.asked_to_end != 0) raise(outcome.asked_to_end);  // No job was there to get it.
        sigaction(SIGCHLD, &caller.on_child, nullptr);
        sigprocmask(SIG_SETMASK, &caller.blocked, nullptr);
    }
    return code;
}

}  // namespace raa::cli
