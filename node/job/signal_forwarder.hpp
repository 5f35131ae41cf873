// The job must get a signal once, whether it was sent to `raa lock`, to its process group as Ctrl-C is, or to
// every process as by `systemctl stop`. Nothing in a signal says whom else it was sent to, so the front asks
// a bystander: a process that shares the job's group and cgroup, and that nobody has a reason to name.
#pragma once

#include <csignal>
#include <utility>
#include <vector>

#include "node/job/job.hpp"

namespace raa::cli {

// With this the supervisor tells the front of a signal that it got, which is the value.
inline int echo_signal() {
    return SIGRTMIN;
}

class Bystander {
public:
    // Tells the supervisor when it is in place.
    Bystander(const Job& job, Line& supervisor) : Bystander{job, supervisor, Line::make()} {}
    Bystander(const Bystander&) = delete;
    Bystander& operator=(const Bystander&) = delete;
    ~Bystander() { dismiss(); }

    bool also_got(int signal);

private:
    Bystander(const Job& job, Line& supervisor, std::pair<Line, Line> line);
    void dismiss();

    Line line_;
    pid_t pid_;
};

class SignalForwarder {
public:
    // `signals` is a signalfd.
    SignalForwarder(const Job& job, pid_t supervisor_pid, Line& supervisor, int signals)
        : supervisor_pid_{supervisor_pid},
          supervisor_{&supervisor},
          signals_{signals},
          bystander_{job, supervisor} {}

    // Tells the supervisor of each signal that has come. Returns whether somebody has continued us.
    bool pass_on();

    [[nodiscard]] int asked_to_end() const { return asked_to_end_; }  // by this signal
    [[nodiscard]] bool typed_interrupt() const { return typed_interrupt_; }

private:
    struct Arrival {
        int signal{};
        bool at_front{};
        bool at_supervisor{};
    };

    bool collect(std::vector<Arrival>& arrivals);

    pid_t supervisor_pid_;
    Line* supervisor_;
    int signals_;
    Bystander bystander_;
    int asked_to_end_{};
    bool typed_interrupt_{};
};

}  // namespace raa::cli
