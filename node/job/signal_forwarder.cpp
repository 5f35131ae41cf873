#include "node/job/signal_forwarder.hpp"

#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>

#include "common/clock/host.hpp"
#include "node/job/signals.hpp"

namespace raa::cli {
namespace {

// Under its old name, `pkill raa` would look like a signal to every process, and the job would not get it.
void take_another_name(std::span<char> command_line) {
    const std::string name = "(bystander)";
    prctl(PR_SET_NAME, name.c_str());
    std::ranges::fill(command_line, '\0');
    name.copy(command_line.data(), command_line.size() - 1);
}

bool is_terminal_control(int signal) {
    return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU || signal == SIGCONT ||
           signal == SIGWINCH;
}

}  // namespace

Bystander::Bystander(const Job& job, Line& supervisor, std::pair<Line, Line> line)
    : line_{std::move(line.first)}, pid_{fork()} {
    if (pid_ < 0) supervisor.send(FrontMessage{FrontMessage::Kind::ready});
    if (pid_ != 0) return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    take_another_name(job.own_command_line);
    supervisor.send(FrontMessage{FrontMessage::Kind::ready});
    supervisor.close();  // whose closing must mean that the front has died
    line_.close();
    while (const std::optional<int> signal = line.second.await<int>())
        line.second.send(take_pending(*signal));
    _exit(EXIT_SUCCESS);
}

bool Bystander::also_got(int signal) {
    if (pid_ < 0) return false;
    line_.send(signal);
    const std::optional<bool> answer = line_.await<bool>(host_instant() + std::chrono::seconds{1});
    if (!answer) dismiss();
    return answer.value_or(false);
}

void Bystander::dismiss() {
    if (pid_ < 0) return;
    kill(pid_, SIGKILL);
    waitpid(std::exchange(pid_, -1), nullptr, 0);
}

bool SignalForwarder::pass_on() {
    std::vector<Arrival> arrivals;
    if (collect(arrivals)) {
        pollfd ended{supervisor_->get(), POLLRDHUP};
        poll_until({&ended, 1}, host_instant() + signal_spread);
        collect(arrivals);
    }
    bool continued = false;
    for (const Arrival& arrival : arrivals) {
        Reach reach = Reach::wrapper;
        if (bystander_.also_got(arrival.signal) && arrival.at_front)
            reach = arrival.at_supervisor ? Reach::everyone : Reach::group;
        supervisor_->send(FrontMessage{FrontMessage::Kind::signal, reach, arrival.signal});
        if (asks_to_end(arrival.signal)) asked_to_end_ = arrival.signal;
        continued |= arrival.signal == SIGCONT;
    }
    return continued;
}

// Returns whether a sender may still be going from process to process.
bool SignalForwarder::collect(std::vector<Arrival>& arrivals) {
    bool spreading = false;
    signalfd_siginfo got{};
    while (read(signals_, &got, sizeof got) > 0) {
        const bool from_supervisor = std::cmp_equal(got.ssi_pid, supervisor_pid_);
        const bool echo = from_supervisor && std::cmp_equal(got.ssi_signo, echo_signal());
        const int signal = echo ? got.ssi_int : static_cast<int>(got.ssi_signo);
        const bool tripwire = signal == SIGCONT && got.ssi_code == POLL_IN;
        if (tripwire || signal == SIGCHLD || (from_supervisor && !echo)) continue;

        typed_interrupt_ |= signal == SIGINT && got.ssi_code == SI_KERNEL;
        spreading |= got.ssi_code != SI_KERNEL && !is_terminal_control(signal);
        const auto known = std::ranges::find(arrivals, signal, &Arrival::signal);
        Arrival& arrival = known != arrivals.end() ? *known : arrivals.emplace_back(Arrival{signal});
        (echo ? arrival.at_supervisor : arrival.at_front) = true;
    }
    return spreading;
}

}  // namespace raa::cli
