// The front stands for the job: it passes signals on, stops when the job stops, and ends as the job did.
#include "node/job/front.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <deque>

#include "common/clock/host.hpp"
#include "common/text/text.hpp"
#include "node/job/descendants.hpp"
#include "node/job/supervisor.hpp"

namespace raa::cli {
namespace {

using namespace std::chrono_literals;

sigset_t set_of(std::initializer_list<int> signals) {
    sigset_t set;
    sigemptyset(&set);
    for (const int signal : signals) sigaddset(&set, signal);
    return set;
}

// Has the signal's own effect, once; it is blocked before and after.
void let_through(int signal) {
    const sigset_t set = set_of({signal});
    sigprocmask(SIG_UNBLOCK, &set, nullptr);
    sigprocmask(SIG_BLOCK, &set, nullptr);
}

// Ctrl-C and `kill -- -GROUP` reach the job directly, and passing those on would deliver them twice. Nothing
// in a signal says whom else it was sent to, so we ask a process that only shares our group.
class Bystander {
public:
    explicit Bystander(Line& supervisor) : Bystander{supervisor, Line::make()} {}
    Bystander(const Bystander&) = delete;
    Bystander& operator=(const Bystander&) = delete;
    ~Bystander() { dismiss(); }

    bool also_got(int signal) {
        if (pid_ < 0) return false;
        line_.send(signal);
        const std::optional<bool> answer = line_.await<bool>(host_instant() + 1s);
        if (!answer) dismiss();
        return answer.value_or(false);
    }

private:
    Bystander(Line& supervisor, std::pair<Line, Line> line) : line_{std::move(line.first)}, pid_{fork()} {
        if (pid_ != 0) return;
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        supervisor.close();  // whose closing must mean that the front has died
        line_.close();
        while (const std::optional<int> signal = line.second.await<int>()) {
            const sigset_t set = set_of({*signal});
            const timespec at_once{};
            line.second.send(sigtimedwait(&set, nullptr, &at_once) == *signal);
        }
        _exit(EXIT_SUCCESS);
    }

    void dismiss() {
        if (pid_ < 0) return;
        kill(pid_, SIGKILL);
        waitpid(std::exchange(pid_, -1), nullptr, 0);
    }

    Line line_;
    pid_t pid_;
};

// Sends us SIGCONT when the supervisor, which alone keeps the second end, dies. Were we stopped then, as by
// Ctrl-Z, nobody would end its orphans.
std::pair<Descriptor, Descriptor> make_tripwire() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) cannot_supervise();
    fcntl(ends[0], F_SETOWN, getpid());
    fcntl(ends[0], F_SETSIG, SIGCONT);
    fcntl(ends[0], F_SETFL, O_ASYNC);
    return {Descriptor{ends[0]}, Descriptor{ends[1]}};
}

struct Outcome {
    std::optional<StatusReport> last;  // none if the supervisor was killed
    int survivors{};                   // of its orphans
    int asked_to_end{};                // by this signal
    bool typed_interrupt{};
};

bool is_stop(const StatusReport& report) {
    return report.kind == StatusReport::Kind::stopped;
}

// Adds those that have come, and returns whether there are any.
bool take_reports(Line& supervisor, std::deque<StatusReport>& reports) {
    while (const std::optional<StatusReport> report = supervisor.take<StatusReport>())
        reports.push_back(*report);
    return !reports.empty();
}

// Until the supervisor has made its last report or died.
Outcome stand_in(pid_t supervisor_pid, Line& supervisor, int signals) {
    Bystander bystander{supervisor};
    Outcome outcome;
    // Returns whether somebody has continued us.
    const auto pass_signals_on = [&] {
        bool continued = false;
        signalfd_siginfo got{};
        while (read(signals, &got, sizeof got) > 0) {
            const int signal = static_cast<int>(got.ssi_signo);
            const bool tripwire = signal == SIGCONT && got.ssi_code == POLL_IN;
            if (tripwire || std::cmp_equal(got.ssi_pid, supervisor_pid)) continue;
            if (asks_to_end(signal)) outcome.asked_to_end = signal;
            continued |= signal == SIGCONT;
            outcome.typed_interrupt |= signal == SIGINT && got.ssi_code == SI_KERNEL;
            if (signal != SIGCHLD) supervisor.send(Signalled{signal, bystander.also_got(signal)});
        }
        return continued;
    };

    int stop_signal = 0;  // raised, but still blocked
    while (!supervisor.closed()) {
        std::array<pollfd, 2> readable{{{supervisor.get(), POLLIN}, {signals, POLLIN}}};
        poll_until(readable, never);
        // A SIGCONT that we pass on ends only the stops reported so far. After `bg`, another can follow.
        std::deque<StatusReport> reports;
        take_reports(supervisor, reports);
        if (pass_signals_on()) std::erase_if(reports, is_stop);

        for (; take_reports(supervisor, reports); reports.pop_front()) {
            const StatusReport report = reports.front();
            if (is_stop(report)) {
                // Raised now, and let through below. If the job runs on meanwhile, we either read so first,
                // or the supervisor's SIGCONT cancels this.
                stop_signal = report.value == SIGSTOP ? SIGTSTP : report.value;
                raise(stop_signal);
                continue;
            }
            if (stop_signal != 0) {
                const sigset_t raised = set_of({std::exchange(stop_signal, 0)});
                const timespec at_once{};
                sigtimedwait(&raised, nullptr, &at_once);
            }
            if (report.kind == StatusReport::Kind::running) continue;
            pass_signals_on();  // The signal that ended the job may have come since we looked.
            if (report.kind != StatusReport::Kind::exited) {
                outcome.last = report;
                return outcome;
            }
            supervisor.send(Signalled{});
        }
        if (stop_signal != 0 && !supervisor.closed()) let_through(std::exchange(stop_signal, 0));
    }
    return outcome;
}

// The supervisor is dead, so nobody renews, and its orphans are ours. It is not yet reaped, so its age still
// tells them from children that this process had before it became `raa lock`. Returns how many survive.
int kill_orphans(pid_t supervisor, Duration patience) {
    const Instant until = host_instant() + patience;
    std::vector<pid_t> orphans;
    // Twice in a row, as one search can miss a process that is just changing parents.
    for (int empty_searches = 0; empty_searches < 2 && host_instant() < until;) {
        orphans = descendants(supervisor);
        for (const pid_t pid : orphans) kill(pid, SIGKILL);
        empty_searches = orphans.empty() ? empty_searches + 1 : 0;
        poll_until({}, host_instant() + 2ms);
    }
    return static_cast<int>(orphans.size());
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
    switch (outcome.last->kind) {
    case StatusReport::Kind::ended:
        if (WIFEXITED(value)) return WEXITSTATUS(value);
        if (WTERMSIG(value) == SIGINT && outcome.typed_interrupt) {
            // A shell abandons a loop on Ctrl-C only if its child died of it. It shows 130 either way.
            raise(SIGINT);
            let_through(SIGINT);
        }
        return 128 + WTERMSIG(value);
    case StatusReport::Kind::not_run:
        throw Failure{
            value == ENOENT ? ExitCode::not_found : ExitCode::cannot_run,
            fmt::format("cannot run {}: {}; check its name, its mode and PATH, or give a shell line "
                        "with -c",
                        quote(job.command.front()), error_text(value))};
    case StatusReport::Kind::not_renewed:
        report_loss(job, "its lease was not renewed in time", value, "see `raa status`");
    case StatusReport::Kind::revoked:
        report_loss(job, "the node is stopping", value, "run it again once the node is back");
    default:
        return std::nullopt;
    }
}

}  // namespace

std::optional<int> run_job(Channel& channel, const Job& job) {
    const sigset_t watched = set_of({SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH,
                                     SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT, SIGCHLD});
    CallerSignals caller;
    const struct sigaction by_default {};  // if SIGCHLD were ignored, no child could be waited for
    sigaction(SIGCHLD, &by_default, &caller.on_child);
    sigprocmask(SIG_BLOCK, &watched, &caller.blocked);
    const Descriptor signals{signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK)};
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    auto [to_supervisor, to_front] = Line::make();
    auto [tripwire, supervisors_end] = make_tripwire();
    const pid_t supervisor = signals ? fork() : -1;
    if (supervisor < 0) cannot_supervise();
    if (supervisor == 0) {
        to_supervisor.close();
        supervise(channel, job, caller, signals.get(), std::move(to_front));
    }
    to_front.close();
    supervisors_end = {};

    Outcome outcome = stand_in(supervisor, to_supervisor, signals.get());
    if (!outcome.last) outcome.survivors = kill_orphans(supervisor, channel.session().lease());
    waitpid(supervisor, nullptr, 0);
    if (!outcome.last) channel.hang_up();

    const std::optional<int> code = exit_code(job, outcome);
    if (!code) {
        if (outcome.asked_to_end != 0) raise(outcome.asked_to_end);  // No job was there to get it.
        sigaction(SIGCHLD, &caller.on_child, nullptr);
        sigprocmask(SIG_SETMASK, &caller.blocked, nullptr);
    }
    return code;
}

}  // namespace raa::cli
