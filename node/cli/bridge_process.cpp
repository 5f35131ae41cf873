#include <sys/wait.h>

#include "common/net/guest.hpp"
#include "node/cli/module.hpp"

namespace raa::cli {

std::unique_ptr<Line> start_bridge_process(const net::ClientKeyFile& key) {
    auto* const run =
        reinterpret_cast<void (*)(int, const net::ClientKeyFile*)>(module_entry("raa_bridge_main"));
    std::array<int, 2> ends{-1, -1};
    socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data());
    Descriptor ours = above_standard_streams(Descriptor{ends[0]});
    const Descriptor theirs = above_standard_streams(Descriptor{ends[1]});
    if (!ours || !theirs) throw out_of_descriptors();

    // Whatever ends or stops the job, its lock must still be renewed, and then released.
    const SignalsBlocked blocked;
    const pid_t child = fork();
    if (child == 0) {
        setsid();
        if (fork() != 0) _exit(0);  // so that it is nobody's child to wait for
        // Whoever reads our output is not to wait for it.
        constexpr int own = STDERR_FILENO + 1;
        dup2(theirs.get(), own);
        closefrom(own + 1);
        const int nothing = open("/dev/null", O_RDWR);
        for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nothing, standard);
        run(own, &key);
        _exit(0);
    }
    const int error = errno;
    if (child > 0) waitpid(child, nullptr, 0);
    if (child < 0)
        throw Failure{ExitCode::io, "cannot start a process for the connection: " + error_text(error) +
                                        "; raise `ulimit -u`"};
    return std::make_unique<SocketLine>(std::move(ours));
}

}  // namespace raa::cli
