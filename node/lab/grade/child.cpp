#include "node/lab/grade/child.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <pty.h>
#include <spawn.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstring>

#include "common/clock/host.hpp"
#include "common/error.hpp"
#include "common/text/text.hpp"

namespace raa::lab {
namespace {

constexpr std::size_t errors_kept = 2'000;

// A terminal's Ctrl-C does not reach them, and one that spins would never see the end of its input.
std::array<std::atomic<pid_t>, 64> process_groups;

void kill_children_and_die(int signal) {
    for (const auto& group : process_groups) {
        if (const pid_t id = group; id != 0) kill(-id, SIGKILL);
    }
    std::signal(signal, SIG_DFL);
    std::raise(signal);
}

struct Pipe {
    Descriptor reader;
    Descriptor writer;
};

Pipe open_pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0)
        throw Failure{ExitCode::io, fmt::format("cannot make a pipe: {}", error_text())};
    return {above_standard_streams(Descriptor{ends[0]}), above_standard_streams(Descriptor{ends[1]})};
}

Pipe open_terminal() {
    int reader = -1;
    int writer = -1;
    if (openpty(&reader, &writer, nullptr, nullptr, nullptr) != 0)
        throw Failure{ExitCode::io, fmt::format("cannot make a terminal: {}", error_text())};
    for (const int end : {reader, writer}) fcntl(end, F_SETFD, FD_CLOEXEC);
    fcntl(reader, F_SETFL, O_NONBLOCK);
    return {above_standard_streams(Descriptor{reader}), above_standard_streams(Descriptor{writer})};
}

// Closes the descriptor at the end of the stream. Returns whether it has read anything.
bool read_some(Descriptor& from, std::string& into) {
    std::array<char, 4096> bytes;
    const ssize_t count = read(from.get(), bytes.data(), bytes.size());
    if (count > 0) into.append(bytes.data(), static_cast<std::size_t>(count));
    if (count == 0) from = {};
    return count > 0;
}

}  // namespace

Child::Child(const Program& program, Output output) {
    const std::vector<std::string>& command = program.command;
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGCHLD, SIG_DFL);  // if ignored, a child's id could be reused before its group is killed
    for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM}) {
        if (std::signal(signal, kill_children_and_die) == SIG_IGN) std::signal(signal, SIG_IGN);
    }
    unsetenv("PYTHONUNBUFFERED");  // containers often set it, and a forgotten flush would pass only there
    Pipe in = open_pipe();
    Pipe out = output == Output::terminal ? open_terminal() : open_pipe();
    Pipe err = open_pipe();
    std::vector<char*> words;
    words.reserve(command.size() + 1);
    for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
    words.push_back(nullptr);

    posix_spawn_file_actions_t streams;
    posix_spawn_file_actions_init(&streams);
    posix_spawn_file_actions_adddup2(&streams, in.reader.get(), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&streams, out.writer.get(), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&streams, (output == Output::terminal ? out : err).writer.get(),
                                     STDERR_FILENO);
    posix_spawn_file_actions_addchdir_np(&streams, program.directory.c_str());
    sigset_t ignored;
    sigemptyset(&ignored);
    sigaddset(&ignored, SIGPIPE);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &ignored);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
    const int error = posix_spawnp(&pid_, words[0], &streams, &attributes, words.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&streams);
    if (error != 0) {
        throw Failure{
            error == ENOENT ? ExitCode::not_found : ExitCode::cannot_run,
            fmt::format("cannot run {}: {}; write it as for a shell, such as ./node or python3 node.py",
                        quote(command[0]), error_text(error))};
    }
    *std::ranges::find_if(process_groups, [](const auto& group) { return group == 0; }) = pid_;

    input_ = std::move(in.writer);
    output_ = std::move(out.reader);
    error_ = std::move(err.reader);
    fcntl(input_.get(), F_SETFL, O_NONBLOCK);
}

Child::~Child() {
    kill(-pid_, SIGKILL);
    kill(pid_, SIGKILL);  // it may have left its group
    *std::ranges::find_if(process_groups, [&](const auto& group) { return group == pid_; }) = 0;
    waitpid(pid_, nullptr, 0);
}

Child::Trouble Child::read_line(std::string& line, Instant deadline) {
    for (;;) {
        const std::size_t length = unread_.find('\n');
        if (std::min(length, unread_.size()) > longest_line) return Trouble::overlong;
        if (length != std::string::npos) {
            line = unread_.substr(0, length);
            unread_.erase(0, length + 1);
            return Trouble::none;
        }
        if (!output_) return Trouble::closed;
        // What it has started may keep its output open.
        if (host_instant() >= deadline) return end() ? Trouble::closed : Trouble::late;
        exchange(deadline);
    }
}

std::vector<std::string> Child::take_lines() {
    constexpr int most_reads = 64;  // more than a terminal holds
    for (int reads = 0; reads < most_reads && read_some(output_, unread_);) ++reads;
    std::vector<std::string> lines;
    std::size_t start = 0;
    for (std::size_t end = 0; (end = unread_.find('\n', start)) != std::string::npos; start = end + 1)
        lines.push_back(unread_.substr(start, end - start));
    unread_ = unread_.substr(start, longest_line);
    return lines;
}

void Child::freeze(bool frozen) const {
    kill(-pid_, frozen ? SIGSTOP : SIGCONT);
}

void Child::exchange(Instant deadline) {
    if (!unwritten_.empty()) {
        const ssize_t count = write(input_.get(), unwritten_.data(), unwritten_.size());
        if (count > 0) unwritten_.erase(0, static_cast<std::size_t>(count));
        if (count < 0 && errno == EPIPE) unwritten_.clear();
    }
    std::array<pollfd, 3> streams{
        {{output_.get(), POLLIN}, {error_.get(), POLLIN}, {unwritten_.empty() ? -1 : input_.get(), POLLOUT}}};
    const auto wait = std::chrono::ceil<std::chrono::milliseconds>(deadline - host_instant()).count();
    poll(streams.data(), streams.size(), static_cast<int>(std::clamp<std::int64_t>(wait, 0, 1000)));
    if (streams[0].revents != 0) read_some(output_, unread_);
    if (streams[1].revents != 0) read_some(error_, errors_);
    if (errors_.size() > errors_kept) errors_.erase(0, errors_.size() - errors_kept);
}

// It is not reaped, so that its id still names its group.
std::optional<std::string> Child::end() const {
    siginfo_t info{};
    if (waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid == 0)
        return std::nullopt;
    if (info.si_code == CLD_EXITED) return fmt::format("exited with status {}", info.si_status);
    return fmt::format("was killed by signal {} ({})", info.si_status, strsignal(info.si_status));
}

std::string Child::how_it_ended(Instant deadline) {
    using namespace std::chrono_literals;
    while ((error_ || !end()) && host_instant() < deadline) {
        unread_.clear();
        exchange(host_instant() + 1ms);
    }
    return end().value_or("closed its output");
}

}  // namespace raa::lab
