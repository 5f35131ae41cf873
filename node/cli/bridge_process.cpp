#include <sys/wait.h>

#include <csignal>

#include "common/error.hpp"
#include "node/cli/module.hpp"

namespace raa::cli {

std::thread start_bridge_process(Descriptor line, const net::ClientKey& key) {
    auto* const run = reinterpret_cast<void (*)(int, const net::ClientKey*)>(module_entry("raa_bridge_main"));
    // Whatever ends or stops the job, its lock must still be renewed, and then released.
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    const pid_t child = fork();
    if (child == 0) {
        setsid();
        if (fork() != 0) _exit(0);  // so that it is nobody's child to wait for
        // Whoever reads our output is not to wait for it.
        constexpr int own = STDERR_FILENO + 1;
        dup2(line.get(), own);
        closefrom(own + 1);
        const int nothing = open("/dev/null", O_RDWR);
        for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nothing, standard);
        run(own, &key);
        _exit(0);
    }
    const int error = errno;
    if (child > 0) waitpid(child, nullptr, 0);
    sigprocmask(SIG_SETMASK, &before, nullptr);
    if (child < 0)
        throw Failure{ExitCode::io, "cannot start a process for the connection: " + error_text(error) +
                                        "; raise `ulimit -u`"};
    return {};
}

}  // namespace raa::cli
