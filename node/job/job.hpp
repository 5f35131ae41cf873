// Running a job so that it is dead before its lock moves on.
//
//     front            the process that the caller started; it stands for the job
//     |- supervisor    in a session of its own; renews the hold, and ends the job's processes
//     |  `- job        in the caller's process group, so that the terminal treats it as if unwrapped
//     `- bystander     tells a signal to the whole group from one to the front alone
//
// The front and the supervisor both keep the node's socket open and both adopt orphans, so when either is
// killed, the other ends the job before the node sees the socket close.
#pragma once

#include <sys/socket.h>

#include <csignal>

#include "common/error.hpp"
#include "node/client/channel.hpp"

namespace raa::cli {

struct Job {
    std::vector<std::string> command;
    std::string lock;
    CallId hold{};
    Token token{};
};

// The signal state that the caller gave us, which the job gets in turn.
struct CallerSignals {
    sigset_t blocked{};
    struct sigaction on_child {};
};

// From the front to the supervisor.
struct Signalled {
    int signal{};        // 0 answers `exited`: every signal so far has been passed on
    bool whole_group{};  // so the job has it already
};

// From the supervisor to the front.
struct StatusReport {
    enum class Kind : std::uint8_t {
        stopped,      // by the signal `value`
        running,      // again
        exited,       // and left processes behind: was it asked to end?
        ended,        // with the wait status `value`
        not_run,      // for the errno `value`
        too_late,     // the hold went bad before the job began
        not_renewed,  // this and the next have ended the job; `value` processes survived
        revoked,
    };
    Kind kind{};
    int value{};
};

inline bool asks_to_end(int signal) {
    return signal == SIGTERM || signal == SIGINT || signal == SIGHUP || signal == SIGQUIT;
}

[[noreturn]] inline void cannot_supervise() {
    throw Failure{ExitCode::io, "cannot start the job's processes: " + error_text() +
                                    "; check the limits on processes and open files"};
}

// One end of a line between two of these processes, which carries whole structs.
class Line {
public:
    static std::pair<Line, Line> make() {
        std::array<int, 2> ends{};
        if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) cannot_supervise();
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
