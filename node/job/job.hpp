// Running a job so that it is dead before its lock moves on.
//
//     front            the process that the caller started; it stands for the job
//     |- supervisor    in a session of its own; renews the hold, and ends the job's processes
//     |  `- job        in the caller's process group, so that the terminal treats it as if unwrapped;
//     |                in a cgroup of its own, where we may make one
//     `- bystander     gets the signals that the job gets directly
//
// The front and the supervisor both keep the node's socket open and both adopt orphans, so when either is
// killed, the other ends the job before the node sees the socket close. The front's copy of the Session is
// out of date, and would take the hold for lost, so the front does not run it until the job is dead.
//
// If the command ends while other processes still have its tether (tether.hpp), the front returns. The
// supervisor keeps the lock for those leftovers, and a deputy (deputy.hpp) takes the front's place.
#pragma once

#include <sys/socket.h>

#include <array>
#include <csignal>
#include <span>
#include <string>
#include <vector>

#include "common/error.hpp"
#include "common/text/text.hpp"
#include "node/client/channel.hpp"

namespace raa::cli {

struct JobBounds {
    std::optional<Duration> max_hold;
    std::optional<Duration> kill_after;  // from TERM to KILL, in place of a fraction of the lease
    bool waits_for_leftovers = true;     // the job inherits the tether
};

struct Job {
    std::vector<std::string> command;
    std::string lock;
    CallId hold{};
    Token token{};
    std::span<char> own_command_line;  // the memory that `ps` shows of `raa lock`
    JobBounds bounds;
    std::vector<std::pair<std::string, std::string>> environment;
    // Each is told how the job ended. With `write`, a success is recorded before the lock moves on.
    std::vector<call::Record> records;
};

// The signal state that the caller gave us, which the job gets in turn.
struct CallerSignals {
    sigset_t blocked{};
    struct sigaction on_child {};
};

// How long a sender may take to signal every process of a unit, one by one.
inline constexpr Duration signal_spread = std::chrono::milliseconds{100};

// Who has had a signal.
enum class Reach : std::uint8_t { wrapper, group, everyone };

// From the front to the supervisor.
struct FrontMessage {
    enum class Kind : std::uint8_t {
        ready,  // for signals, so the job may start
        signal,
        caught_up,  // answers `exited`: every signal so far has been passed on
    };
    Kind kind{};
    Reach reach{};
    int signal{};
};

// From the supervisor to the front.
struct JobReport {
    enum class Kind : std::uint8_t {
        starting,     // from here on, the command may have run
        stopped,      // by the signal `value`
        running,      // again
        exited,       // but was it asked to end?
        ended,        // with the wait status `value`
        not_run,      // for the errno `value`
        no_process,   // could be made for it, for the errno `value`
        too_late,     // the hold went bad before the job began
        unrecorded,   // though it exited 0
        overdue,      // it was ended at its max_hold
        not_renewed,  // this and the next have ended the job; `value` processes survived
        revoked,
    };
    Kind kind{};
    int value{};
    bool leftovers{};               // keep the lock, so the supervisor goes on
    std::array<char, 2048> text{};  // why the hold was lost, or the job is unrecorded; it ends with a NUL
};

inline bool asks_to_end(int signal) {
    return signal == SIGTERM || signal == SIGINT || signal == SIGHUP || signal == SIGQUIT;
}

// For execvp.
inline std::vector<char*> arguments_of(const std::vector<std::string>& command) {
    std::vector<char*> argv(command.size() + 1);
    std::ranges::transform(command, argv.begin(),
                           [](const std::string& word) { return const_cast<char*>(word.c_str()); });
    return argv;
}

inline Failure cannot_run(const std::string& program, int error) {
    return {error == ENOENT ? ExitCode::not_found : ExitCode::cannot_run,
            "cannot run " + quote(program) + ": " + error_text(error) +
                "; check its name, its mode and PATH, or give a shell line with -c"};
}

// The command has not run.
class NoProcess : public Failure {
public:
    explicit NoProcess(int cause = errno)
        : Failure{ExitCode::io, "cannot start the job's processes: " + error_text(cause) +
                                    "; check the limits on processes and open files"},
          error_{cause} {}
    [[nodiscard]] int error() const { return error_; }

private:
    int error_;
};

// One end of a line between two of these processes, which carries whole structs.
class Line {
public:
    static std::pair<Line, Line> make() {
        std::array<int, 2> ends{};
        if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) throw NoProcess{};
        return {Line{ends[0]}, Line{ends[1]}};
    }

    // Never blocks, and drops the message if the other end has long stopped reading.
    void send(const auto& message) const {
        ::send(get(), &message, sizeof message, MSG_NOSIGNAL | MSG_DONTWAIT);
    }

    // Nothing if none is waiting, or the other end has closed.
    template <class Message>
    std::optional<Message> take() {
        Message message{};
        ssize_t size = recv(get(), &message, sizeof message, MSG_DONTWAIT);
        // This reports that the other end left something unread, and comes before its own last messages.
        if (size < 0 && errno == ECONNRESET) size = recv(get(), &message, sizeof message, MSG_DONTWAIT);
        if (size == 0) closed_ = true;
        return size > 0 ? std::optional{message} : std::nullopt;
    }

    template <class Message>
    std::optional<Message> await(Instant until = never) {
        pollfd readable{get(), POLLIN};
        poll_until({&readable, 1}, until);
        return take<Message>();
    }

    [[nodiscard]] bool closed() const { return closed_; }
    [[nodiscard]] int get() const { return socket_.get(); }
    void close() { socket_ = {}; }

private:
    explicit Line(int number) : socket_{number} {}

    Descriptor socket_;
    bool closed_{};
};

}  // namespace raa::cli
