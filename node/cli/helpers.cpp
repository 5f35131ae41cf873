#include "node/cli/helpers.hpp"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>

#include <filesystem>

#include "common/net/guest.hpp"
#include "common/text/text.hpp"

namespace raa::cli {
namespace {

Failure cannot_run_helper(const std::string& path) {
    return {ExitCode::unavailable,
            fmt::format("cannot run the helper program {}: {}; if raa has just been upgraded, run this "
                        "again, and otherwise build or install raa again",
                        printable(path), error_text())};
}

std::string find_helper(std::string_view name) {
    std::filesystem::path path = std::filesystem::path{helper_directory} / name;
    if (path.is_relative())
        path = (std::filesystem::read_symlink("/proc/self/exe").parent_path() / path).lexically_normal();
    if (access(path.c_str(), X_OK) != 0) throw cannot_run_helper(path);
    return path;
}

// Runs in a child that exits at once, so that the bridge is nobody's child to wait for. Returns an errno.
int spawn_detached(std::string& program, const Descriptor& line) {
    setsid();
    dup2(line.get(), bridge_line);
    fcntl(bridge_line, F_SETFD, 0);
    closefrom(bridge_line + 1);
    const std::array<char*, 2> argv{program.data(), nullptr};
    return posix_spawn(nullptr, program.c_str(), nullptr, nullptr, argv.data(), environ);
}

}  // namespace

void become_node(std::span<char*> words) {
    const std::string program = find_helper("raa-node");
    // A busy node frees memory in bursts, and malloc's quick path keeps only 7 blocks of a size by default.
    setenv("GLIBC_TUNABLES", "glibc.malloc.tcache_count=128", 0);
    execv(program.c_str(), words.data());
    throw cannot_run_helper(program);
}

std::unique_ptr<raa::Line> start_bridge_process(const net::ClientKeyFile& key) {
    std::string program = find_helper("raa-bridge");
    std::array<int, 2> ends{-1, -1};
    socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data());
    Descriptor ours = above_standard_streams(Descriptor{ends[0]});
    const Descriptor theirs = above_standard_streams(Descriptor{ends[1]});
    if (!ours || !theirs) throw out_of_descriptors();
    auto line = std::make_unique<SocketLine>(std::move(ours));
    line->post({Packet::Kind::data, {}, key.path() + '\0' + net::key_file_text(key.key())});
    line->flush();

    // The bridge inherits this mask. A signal that ends or stops the job must leave the bridge to renew the
    // lock, and then to release it.
    const SignalsBlocked blocked;
    const pid_t child = fork();
    if (child == 0) _exit(spawn_detached(program, theirs));
    int status = 0;
    if (child > 0) waitpid(child, &status, 0);
    if (const int error = child < 0 ? errno : WEXITSTATUS(status); error != 0) {
        throw Failure{ExitCode::io,
                      fmt::format("cannot start {} for the connection: {}{}", printable(program),
                                  error_text(error), error == EAGAIN ? "; raise `ulimit -u`" : "")};
    }
    return line;
}

}  // namespace raa::cli
