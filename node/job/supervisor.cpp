// The supervisor never prints: a full pipe or a paused terminal must not keep it from killing the job.
#include "node/job/supervisor.hpp"

#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <cstdlib>

#include "common/clock/host.hpp"
#include "node/job/descendants.hpp"

namespace raa::cli {
namespace {

using namespace std::chrono_literals;

constexpr Duration kill_interval = 10ms;  // a process may fork between being found and being killed

// Sends us SIGCONT, which also wakes a supervisor that somebody has stopped. The clock counts through
// suspend.
class Alarm {
public:
    Alarm() {
        sigevent event{.sigev_signo = SIGCONT, .sigev_notify = SIGEV_SIGNAL};
        if (timer_create(CLOCK_BOOTTIME, &event, &timer_) != 0) cannot_supervise();
    }

    void set(Instant at) const {
        const itimerspec setting{.it_value = to_timespec(std::max(at.time_since_epoch(), Duration{1}))};
        timer_settime(timer_, TIMER_ABSTIME, &setting, nullptr);
    }

private:
    timer_t timer_{};
};

// In the job's process, until it becomes the job.
[[noreturn]] void become(const Job& job, const CallerSignals& caller, Line& supervisor) {
    // The last resort, for when the front and the supervisor are killed together.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    std::vector<char*> argv;
    argv.reserve(job.command.size() + 1);
    for (const std::string& word : job.command) argv.push_back(const_cast<char*>(word.c_str()));
    argv.push_back(nullptr);
    setenv("RAA_LOCK", job.lock.c_str(), 1);
    setenv("RAA_TOKEN", std::to_string(raw(job.token)).c_str(), 1);

    if (supervisor.await<bool>()) {
        sigaction(SIGCHLD, &caller.on_child, nullptr);
        sigprocmask(SIG_SETMASK, &caller.blocked, nullptr);
        execvp(argv.front(), argv.data());
        supervisor.send(int{errno});
    }
    _exit(EXIT_FAILURE);
}

class Supervisor {
public:
    Supervisor(Channel& channel, const Job& job, int signals, Line& front)
        : channel_{&channel}, job_{&job}, signals_{signals}, front_{&front} {}

    StatusReport run(const CallerSignals& caller) {
        prctl(PR_SET_CHILD_SUBREAPER, 1);
        auto [to_job, to_supervisor] = Line::make();
        pid_ = fork();
        if (pid_ < 0) cannot_supervise();
        if (pid_ == 0) {
            to_job.close();
            become(*job_, caller, to_supervisor);
        }
        to_supervisor.close();
        // Out of reach of signals to the job's group. A new group in the same session would not do: as the
        // job's parent we would then change whether its group counts as orphaned, and so how it can be
        // stopped.
        setsid();
        set_alarms();

        // We may have been stopped since the grant, for any length of time.
        read_node();
        if (loss_) {
            to_job.close();
            kill(pid_, SIGKILL);
            waitpid(pid_, nullptr, 0);
            channel_->release(job_->hold, true);
            return {StatusReport::Kind::too_late};
        }
        to_job.send(true);
        watch();

        if (survivors_ > 0) return {*loss_, survivors_};
        const std::optional<int> error = to_job.take<int>();
        channel_->release(job_->hold, error.has_value());
        channel_->hang_up();
        if (error) return {StatusReport::Kind::not_run, *error};
        return loss_ ? StatusReport{*loss_} : StatusReport{StatusReport::Kind::ended, *status_};
    }

private:
    // Until the job has ended by itself, or all its processes have been ended.
    void watch() {
        while (true) {
            set_alarms();
            std::array<pollfd, 3> readable{{{channel_->descriptor(), POLLIN},
                                            {signals_, POLLIN},
                                            {front_->closed() ? -1 : front_->get(), POLLIN}}};
            poll_until(readable, never);
            read_node();
            read_front();
            read_signals();
            if (!reap_children()) return;

            const Instant now = host_instant();
            if (status_ && kill_at_ == never) {
                if (interrupted_ || !WIFEXITED(*status_)) {
                    // It was cut short, so what it leaves is unfinished work, not a daemon that it started.
                    end_by(now + std::min<Duration>(lease() / 4, 2s));
                } else if (heard_all_) {
                    return;
                } else {
                    // A job can act on Ctrl-C and exit before the front has told us of it.
                    front_->send(StatusReport{StatusReport::Kind::exited});
                }
            }
            if (now >= kill_at_) {
                const int found = signal_all(SIGKILL);
                kill_at_ = now + kill_interval;
                first_kill_ = std::min(first_kill_, now);
                // Another user's process, or one that is stuck in the kernel. While the hold lasts, we wait.
                if (loss_ && now > std::max(deadline_, first_kill_) + 1s) {
                    survivors_ = std::max(found, 1);  // /proc may hide another user's
                    return;
                }
            }
        }
    }

    // The second alarm is for being stopped between the first one's ringing and this call.
    void set_alarms() {
        const Instant next = std::min({channel_->next_exchange(), kill_at_, host_instant() + lease() / 10});
        alarms_[0].set(next);
        alarms_[1].set(next + lease() / 20);
    }

    void read_node() {
        channel_->exchange();
        for (const Notice& notice : channel_->notices()) {
            if (notice.call != job_->hold) continue;
            const auto* ending = std::get_if<notice::Ending>(&notice.what);
            const bool revoked = ending != nullptr && ending->revoked;
            const Instant now = host_instant();
            if (!loss_) loss_ = revoked ? StatusReport::Kind::revoked : StatusReport::Kind::not_renewed;
            deadline_ = ending != nullptr ? ending->deadline : std::min(deadline_, now);
            // A tenth of the lease is for the dying. After a revoke the whole group is waiting for us.
            end_by(std::min(deadline_ - lease() / 10, revoked ? now + lease() / 8 : never));
        }
        channel_->notices().clear();
    }

    void read_front() {
        while (const std::optional<Signalled> got = front_->take<Signalled>()) {
            if (got->signal == 0) {
                heard_all_ = true;
                continue;
            }
            interrupted_ |= asks_to_end(got->signal);
            const bool has_it =
                got->signal == SIGCONT ? !stopped_ : got->whole_group && getpgid(pid_) == group_;
            if (!has_it && !status_) kill(pid_, got->signal);
        }
        if (front_->closed()) end_by(host_instant());
    }

    // A job that signals its parent, or `pkill raa`, means the same as a signal to the front.
    void read_signals() {
        signalfd_siginfo got{};
        while (read(signals_, &got, sizeof got) > 0) {
            const int signal = static_cast<int>(got.ssi_signo);
            interrupted_ |= asks_to_end(signal);
            if (signal != SIGCHLD && signal != SIGCONT && !status_) kill(pid_, signal);
        }
    }

    // Whether any are left. As orphans come to us, none means that no descendant is left either.
    bool reap_children() {
        while (true) {
            int status = 0;
            const pid_t child = waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED);
            if (child <= 0) return child == 0;
            if (child != pid_ || status_) continue;
            if (WIFSTOPPED(status)) {
                stopped_ = true;
                front_->send(StatusReport{StatusReport::Kind::stopped, WSTOPSIG(status)});
                continue;
            }
            if (!WIFCONTINUED(status)) status_ = status;
            if (std::exchange(stopped_, false)) {
                front_->send(StatusReport{StatusReport::Kind::running});
                if (getppid() == front_pid_) kill(front_pid_, SIGCONT);
            }
        }
    }

    // TERM now if there is time to act on it, and KILL at `at`.
    void end_by(Instant at) {
        if (kill_at_ == never && at > host_instant()) signal_all(SIGTERM);
        kill_at_ = std::min(kill_at_, at);
    }

    // Returns how many it found.
    int signal_all(int signal) {
        // The job first: the search takes a moment.
        if (!status_) kill(pid_, signal);
        const std::vector<pid_t> all = descendants();
        for (const pid_t pid : all) {
            if (pid != pid_) kill(pid, signal);
            if (signal == SIGTERM) kill(pid, SIGCONT);  // a stopped process could not act on it
        }
        return static_cast<int>(all.size());
    }

    [[nodiscard]] Duration lease() const { return channel_->session().lease(); }

    Channel* channel_;
    const Job* job_;
    int signals_;
    Line* front_;
    pid_t front_pid_ = getppid();
    pid_t group_ = getpgrp();
    std::array<Alarm, 2> alarms_;

    pid_t pid_{};
    std::optional<int> status_;  // once the job's own process has ended
    bool stopped_{};
    bool interrupted_{};  // somebody has asked it to end
    bool heard_all_{};    // of the signals that came before its end

    std::optional<StatusReport::Kind> loss_;
    Instant deadline_ = never;
    Instant kill_at_ = never;
    Instant first_kill_ = never;
    int survivors_{};
};

}  // namespace

void supervise(Channel& channel, const Job& job, const CallerSignals& caller, int signals, Line front) {
    try {
        front.send(Supervisor{channel, job, signals, front}.run(caller));
    } catch (const Failure&) {
        front.send(StatusReport{StatusReport::Kind::not_run, EAGAIN});
    } catch (const std::exception&) {
        _exit(EXIT_FAILURE);  // The front takes over, as if we had been killed.
    }
    _exit(EXIT_SUCCESS);
}

}  // namespace raa::cli
