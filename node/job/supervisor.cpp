// The supervisor never prints: a full pipe or a paused terminal must not keep it from killing the job.
#include "node/job/supervisor.hpp"

#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "common/clock/host.hpp"
#include "common/protocol/timing.hpp"
#include "node/job/alarm.hpp"
#include "node/job/descendants.hpp"
#include "node/job/job_process.hpp"
#include "node/job/proc.hpp"
#include "node/job/signal_forwarder.hpp"
#include "node/job/signals.hpp"

namespace raa::cli {
namespace {

using namespace std::chrono_literals;

constexpr Duration kill_interval = 10ms;  // a process may fork between being found and being killed
constexpr Duration same_request_within = 2s;
constexpr Duration front_patience = 1s;

bool ignored_by_caller(int signal) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    return action.sa_handler == SIG_IGN;
}

class Supervisor {
public:
    Supervisor(Channel& channel, SocketKeeper& keeper, const Job& job, const Cgroup& cgroup, Tether& tether,
               int signals, Line& front)
        : channel_{&channel},
          keeper_{&keeper},
          job_{&job},
          cgroup_{&cgroup},
          tether_{&tether},
          signals_{signals},
          front_{&front} {}

    JobReport run(const CallerSignals& caller) {
        prctl(PR_SET_CHILD_SUBREAPER, 1);
        JobProcess process = make_job_process(*job_, caller, *cgroup_, *tether_);
        pid_ = process.pid;
        tether_->close_jobs_end();
        descendants_.emplace();
        // Out of reach of signals to the job's group. A new group in the same session would not do: as the
        // job's parent we would then change whether its group counts as orphaned, and so how it can be
        // stopped.
        setsid();
        set_alarms();

        if (!may_start()) {
            kill(pid_, SIGKILL);
            waitpid(pid_, nullptr, 0);
            channel_->release(job_->hold, true);
            return cause_.empty() ? JobReport{JobReport::Kind::too_late} : report(*loss_, 0, cause_);
        }
        front_->send(JobReport{JobReport::Kind::starting});
        started_at_ = host_instant();
        process.line.send(true);
        if (job_->bounds.max_hold) overdue_at_ = host_instant() + *job_->bounds.max_hold;
        watch();

        if (survivors_ > 0) return report(*loss_, survivors_, cause_);
        const bool reached_exec = process.line.take<int>().has_value();
        const std::optional<int> error = process.line.take<int>();
        const JobReport last = error ? JobReport{JobReport::Kind::not_run, *error} : verdict();
        channel_->release(job_->hold, !reached_exec || error, outcome_of(last));
        send_records(outcome_of(last));
        // A script that goes on to `raa jobs` should see this run's end, but that is not worth a long wait.
        for (const Instant until = host_instant() + timing().renewal_interval();
             !recording_.empty() && host_instant() < until; read_node()) {
            pollfd readable{channel_->descriptor(), POLLIN};
            poll_until({&readable, 1}, std::min(until, channel_->next_exchange()));
        }
        channel_->hang_up();
        return last;
    }

private:
    static JobReport report(JobReport::Kind kind, int value, std::string_view text) {
        JobReport made{kind, value};
        text.copy(made.text.data(), made.text.size() - 1);
        return made;
    }

    // On a command that has run and ended. Nothing that happens after it has finished changes this.
    [[nodiscard]] JobReport verdict() const {
        if (unrecorded_) return report(JobReport::Kind::unrecorded, 0, *unrecorded_);
        if (finished_) return {JobReport::Kind::ended, *status_};
        if (loss_) return report(*loss_, 0, cause_);
        if (wants_record()) {
            return report(JobReport::Kind::unrecorded, 0,
                          overdue_ ? "its --max-hold had passed, so it may have stopped early"
                                   : "a signal had asked it to end, so it may have stopped early");
        }
        return {overdue_ ? JobReport::Kind::overdue : JobReport::Kind::ended, *status_};
    }

    [[nodiscard]] JobOutcome outcome_of(const JobReport& last) const {
        const auto outcome = [](auto code, JobEnd end = {}) {
            return JobOutcome{static_cast<std::uint8_t>(code), end};
        };
        switch (last.kind) {
        case JobReport::Kind::ended:
            return outcome(WIFEXITED(last.value) ? WEXITSTATUS(last.value) : 128 + WTERMSIG(last.value));
        case JobReport::Kind::not_run:
            return outcome(cannot_run({}, last.value).code());
        case JobReport::Kind::overdue:
            return outcome(ExitCode::timed_out, JobEnd::max_hold);
        case JobReport::Kind::unrecorded:
            return outcome(ExitCode::lock_lost, overdue_ ? JobEnd::max_hold : JobEnd::exited);
        default:
            return outcome(ExitCode::lock_lost, JobEnd::lock_lost);
        }
    }

    // It sends them only once.
    void send_records(JobOutcome outcome) {
        if (std::exchange(records_sent_, true)) return;
        for (call::Record record : job_->records) {
            record.write &= outcome.succeeded();
            record.outcome = outcome;
            record.took = std::min(exited_at_, host_instant()) - started_at_;
            recording_.insert(channel_->ask(record));
        }
    }

    [[nodiscard]] bool wants_record() const {
        return !job_->records.empty() && job_->records.front().write && status_ == 0;
    }
    [[nodiscard]] bool ending() const { return kill_at_ != never; }
    [[nodiscard]] Duration grace(Duration usual) const { return job_->bounds.kill_after.value_or(usual); }

    // We may have been stopped since the grant, for any length of time.
    bool may_start() {
        const Instant deadline = channel_->session().deadline(job_->hold).value_or(Instant{});
        const Instant latest = deadline - timing().job_kill_margin();
        pollfd ready{front_->get(), POLLIN};
        poll_until({&ready, 1}, latest);
        // Before the session sees the time: past the deadline it would release the hold as one that was used.
        if (host_instant() >= latest) return false;
        set_alarms();
        read_node();
        read_front();
        return !loss_ && !front_->closed();
    }

    // Until the lock may move on: the command has finished and nothing holds the tether, or all the job's
    // processes have been ended.
    void watch() {
        while (true) {
            set_alarms();
            std::array<pollfd, 4> readable{{{channel_->descriptor(), POLLIN},
                                            {signals_, POLLIN},
                                            {front_->closed() ? -1 : front_->get(), POLLIN},
                                            front_dismissed_ && !ending() ? tether_->hang_up() : pollfd{-1}}};
            poll_until(readable, never);
            read_node();
            read_front();
            const bool children = reap_children();
            echo_signals();

            const Instant now = host_instant();
            if (status_ && !finished_ && !ending()) {
                if (!children && !wants_record() && !tether_->held()) return;
                judge_exit(now);
            }
            // The front's exit would end the container, and the node could hear of that before they are dead.
            if (finished_ && front_pid_ == 1) end_by(now);
            if (finished_ && interrupted_) end_by(now + grace(timing().job_leftover_grace()));
            // The command's exit is judged first, unless leftovers run on while the front is stopped.
            const bool judged = finished_ || (now - front_patience > asked_at_ && tether_->held());
            if (now >= overdue_at_ && (!status_ || judged)) {
                overdue_at_ = never;
                overdue_ = true;
                end_by(now + grace(timing().job_leftover_grace()));
            }
            if (now >= kill_at_) {
                const int found = kill_all();
                kill_at_ = now + kill_interval;
                first_kill_ = std::min(first_kill_, now);
                // Another user's process, or one that is stuck in the kernel. While the hold lasts, we wait.
                if (children && loss_ && now - 1s > std::max(deadline_, first_kill_)) {
                    survivors_ = std::max(found, 1);  // we have a child, whatever the search says
                    return;
                }
            }

            if (!recording_.empty() && wants_record()) continue;
            if (ending() ? !children : finished_ && !tether_->held()) return;
            if (finished_ && !ending() && !front_dismissed_) dismiss_front();
        }
    }

    // Decides whether the command has finished its work, or was cut short.
    void judge_exit(Instant now) {
        // A job can act on Ctrl-C and exit before the front has told us of it.
        if (!caught_up_) front_->send(JobReport{JobReport::Kind::exited});
        exited_at_ = std::min(exited_at_, now);
        asked_at_ = std::min(asked_at_, now);
        // What a job that was cut short leaves is unfinished work, not a daemon that it started.
        const bool cut_short = interrupted_ || !WIFEXITED(*status_);
        if (!cut_short) {
            finished_ = caught_up_;
            if (finished_ && wants_record()) send_records({});
            return;
        }
        // A TERM to every process may have reached the job, and not yet the front.
        const bool spreading = !interrupted_ && WIFSIGNALED(*status_) && WTERMSIG(*status_) == SIGTERM;
        // Once the sender has had its time, ask the front again: it may have been held up too.
        const bool spread = now > exited_at_ + 2 * signal_spread;
        if (spreading && spread && !std::exchange(asked_twice_, true)) {
            caught_up_ = false;
            asked_at_ = now;
            front_->send(JobReport{JobReport::Kind::exited});
        }
        // The front may be stopped, and its answer could only spare somebody a second TERM.
        if ((caught_up_ && (spread || !spreading)) || now > asked_at_ + front_patience)
            end_by(now + grace(timing().job_leftover_grace()));
    }

    // Only leftover processes keep the lock, so `raa lock` returns, and we go on behind it.
    void dismiss_front() {
        front_dismissed_ = true;
        channel_->report_leftovers();
        close_inherited_descriptors();
        JobReport last = verdict();
        send_records(outcome_of(last));
        last.leftovers = true;
        front_->send(last);
    }

    // The second alarm is for being stopped between the first one's ringing and this call.
    void set_alarms() {
        const Instant now = host_instant();
        const Instant next =
            std::min({channel_->next_exchange(), kill_at_, now + timing().job_alarm_interval(),
                      status_ && !finished_ ? now + signal_spread : overdue_at_});
        alarms_[0].set(next);
        alarms_[1].set(next + timing().job_alarm_backup());
    }

    void read_node() {
        const std::uint64_t connections = channel_->connections();
        channel_->exchange();
        // In time: a reclaim follows the node's Welcome, which only a later exchange reads.
        if (channel_->connections() != connections) keeper_->keep(channel_->descriptor());
        for (const Notice& notice : channel_->notices()) {
            if (notice.call == job_->hold) on_loss(std::get_if<notice::Ending>(&notice.what));
            if (recording_.erase(notice.call) != 0) on_recorded(std::get_if<call::Failed>(&notice.what));
        }
        channel_->notices().clear();
    }

    // With no `ending`, the deadline has passed already.
    void on_loss(const notice::Ending* ending) {
        const bool revoked = ending != nullptr && ending->revoked;
        const Instant now = host_instant();
        if (!loss_) {
            loss_ = revoked ? JobReport::Kind::revoked : JobReport::Kind::not_renewed;
            if (ending != nullptr) cause_ = (revoked ? ending->broken : ending->denied).value_or("");
        }
        if (ending != nullptr && ending->grace) return end_by(ending->deadline);
        deadline_ = std::min(deadline_, ending != nullptr ? ending->deadline : now);
        end_by(std::min(deadline_ - timing().job_kill_margin(),
                        revoked ? now + grace(timing().job_revoke_grace()) : never));
    }

    // We wait for this even after the hold is lost: a late record is still true, and stops later runs.
    void on_recorded(const call::Failed* failed) {
        if (!wants_record()) return;
        if (failed != nullptr) {
            unrecorded_ = failed->text;
        } else if (host_instant() >= channel_->session().deadline(job_->hold).value_or(Instant{})) {
            unrecorded_ = "the record was confirmed only after the lock was lost; see `raa history`";
        }
    }

    void read_front() {
        while (const std::optional<FrontMessage> message = front_->take<FrontMessage>()) {
            if (message->kind == FrontMessage::Kind::signal) deliver(message->signal, reach_of(*message));
            caught_up_ |= message->kind == FrontMessage::Kind::caught_up;
        }
        if (front_->closed()) end_by(host_instant());
    }

    // If we were held up, our own copy of the signal is still pending, and the front has not heard of it.
    static Reach reach_of(const FrontMessage& message) {
        const bool ours_too = message.signal != SIGCONT && take_pending(message.signal);
        return ours_too && message.reach == Reach::group ? Reach::everyone : message.reach;
    }

    [[nodiscard]] bool covers(Reach reach, pid_t pid) const {
        return reach == Reach::everyone || (reach == Reach::group && getpgid(pid) == group_);
    }

    void deliver(int signal, Reach reach) {
        const bool has_it = signal == SIGCONT ? !stopped_ : covers(reach, pid_);
        if (asks_to_end(signal) && !ignored_by_caller(signal)) {
            // A job that has had the signal may be ignoring only repeats, while it cleans up. But for HUP,
            // nohup inside the lock is the likelier cause.
            const bool ignored = !status_ && (!has_it || signal == SIGHUP) && ignores(pid_, signal);
            interrupted_ |= !ignored;
        }
        if (signal == SIGTERM) last_term_ = {host_instant(), reach};
        if (!has_it && !status_) kill(pid_, signal);
    }

    // A job that signals its parent, or `pkill raa`, means the same as a signal to the front.
    void echo_signals() {
        signalfd_siginfo got{};
        while (read(signals_, &got, sizeof got) > 0) {
            const int signal = static_cast<int>(got.ssi_signo);
            if (signal == SIGCHLD || signal == SIGCONT) continue;
            if (getppid() != front_pid_ || sigqueue(front_pid_, echo_signal(), {.sival_int = signal}) != 0)
                deliver(signal, Reach::wrapper);
        }
    }

    // Whether any are left. As orphans come to us, none means that no descendant is left either, and nothing
    // else is taken to mean that.
    bool reap_children() {
        while (true) {
            int status = 0;
            const pid_t child = waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED);
            if (child <= 0) return child == 0;
            if (child != pid_ || status_) continue;
            if (WIFSTOPPED(status)) {
                stopped_ = true;
                front_->send(JobReport{JobReport::Kind::stopped, WSTOPSIG(status)});
                continue;
            }
            if (!WIFCONTINUED(status)) status_ = status;
            if (std::exchange(stopped_, false)) {
                front_->send(JobReport{JobReport::Kind::running});
                if (getppid() == front_pid_) kill(front_pid_, SIGCONT);
            }
        }
    }

    // TERM now if there is time to act on it, and KILL at `at`.
    void end_by(Instant at) {
        if (finished_ && !ending() && !tether_->held()) return;  // what still runs has let go of the lock
        if (!ending() && at > host_instant()) terminate_all();
        kill_at_ = std::min(kill_at_, at);
    }

    // Many programs take a second TERM for an order to stop cleaning up, so those who just had one get none.
    void terminate_all() {
        const bool repeat = last_term_ && host_instant() < last_term_->at + same_request_within;
        if (!status_ && !repeat) kill(pid_, SIGTERM);  // the job first: the search takes a moment
        std::set<pid_t> all;
        for (const pid_t pid : descendants_->search()) all.insert(pid);
        for (const pid_t pid : cgroup_->members()) all.insert(pid);
        for (const pid_t pid : all) {
            if (pid != pid_ && !(repeat && covers(last_term_->reach, pid))) kill(pid, SIGTERM);
            kill(pid, SIGCONT);  // a stopped process could not act on it
        }
    }

    // Returns how many it found.
    int kill_all() {
        if (!status_) kill(pid_, SIGKILL);
        cgroup_->kill();
        const std::vector<pid_t> all = descendants_->search();
        for (const pid_t pid : all) kill(pid, SIGKILL);
        return static_cast<int>(all.size());
    }

    [[nodiscard]] Timing timing() const { return {channel_->session().lease()}; }

    struct Term {
        Instant at;
        Reach reach{};
    };

    Channel* channel_;
    SocketKeeper* keeper_;
    const Job* job_;
    const Cgroup* cgroup_;
    Tether* tether_;
    int signals_;
    Line* front_;
    pid_t front_pid_ = getppid();
    pid_t group_ = getpgrp();
    std::array<Alarm, 2> alarms_;
    std::optional<Descendants> descendants_;

    pid_t pid_{};
    Instant started_at_;
    std::optional<int> status_;  // once the job's own process has ended
    bool stopped_{};
    bool interrupted_{};  // somebody has asked it to end
    bool caught_up_{};    // with the signals that came before its end
    Instant exited_at_ = never;
    Instant asked_at_ = never;
    bool asked_twice_{};
    std::optional<Term> last_term_;
    bool finished_{};  // it has exited, and nobody had asked it to
    bool front_dismissed_{};

    bool records_sent_{};
    std::set<CallId> recording_;
    std::optional<std::string> unrecorded_;  // why its success may not be on record

    Instant overdue_at_ = never;
    bool overdue_{};
    std::optional<JobReport::Kind> loss_;
    std::string cause_;  // of the loss: who broke the hold, or why the key was refused
    Instant deadline_ = never;
    Instant kill_at_ = never;
    Instant first_kill_ = never;
    int survivors_{};
};

}  // namespace

void supervise(Channel& channel, SocketKeeper& keeper, const Job& job, const Cgroup& cgroup, Tether& tether,
               const CallerSignals& caller, int signals, Line front) {
    try {
        const JobReport last = Supervisor{channel, keeper, job, cgroup, tether, signals, front}.run(caller);
        cgroup.dissolve();
        front.send(last);
    } catch (const NoProcess& failure) {
        front.send(JobReport{JobReport::Kind::no_process, failure.error()});
    } catch (const std::exception&) {
        _exit(EXIT_FAILURE);  // The front takes over, as if we had been killed.
    }
    _exit(EXIT_SUCCESS);
}

}  // namespace raa::cli
