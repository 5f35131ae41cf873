#include "node/server/process.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <csignal>
#include <cstddef>
#include <cstdlib>
#include <fstream>

namespace raa::server {

Descriptor prepare_process() {
    // Were one of these closed, a socket would take its number and be sent the log.
    for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        if (fcntl(standard, F_GETFD) < 0) open("/dev/null", O_RDWR);
    }

    rlimit files{};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);

    // A write that fails must not end or stop the process.
    for (const int number : {SIGPIPE, SIGXFSZ, SIGTTOU}) std::signal(number, SIG_IGN);
    // As process 1 of a container, a node inherits every orphan. This makes the kernel reap them.
    std::signal(SIGCHLD, SIG_IGN);

    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGUSR2);
    struct sigaction hang_up {};
    sigaction(SIGHUP, nullptr, &hang_up);
    if (hang_up.sa_handler != SIG_IGN) sigaddset(&stops, SIGHUP);  // nohup ignores it
    pthread_sigmask(SIG_BLOCK, &stops, nullptr);
    return Descriptor{signalfd(-1, &stops, SFD_NONBLOCK | SFD_CLOEXEC)};
}

int take_signal(const Descriptor& signals) {
    signalfd_siginfo received{};
    while (read(signals.get(), &received, sizeof received) > 0) continue;
    return static_cast<int>(received.ssi_signo);
}

// The protocol is one datagram; see sd_notify(3). Installing libsystemd's headers would upgrade the init
// system of a host that only builds raa.
// A time namespace shifts the steady clock. A kernel that has none lacks the second file.
std::uint64_t random_number() {
    std::uint64_t number{};
    arc4random_buf(&number, sizeof number);
    return number;
}

std::string boot_name() {
    std::string name;
    if (!(std::ifstream{"/proc/sys/kernel/random/boot_id"} >> name)) return "";
    std::ifstream offsets{"/proc/self/timens_offsets"};
    for (std::string word; offsets >> word;) name += ' ' + word;
    return name;
}

bool notify_started() {
    const char* variable = std::getenv("NOTIFY_SOCKET");
    if (variable == nullptr || *variable == '\0') return true;

    sockaddr_un address{.sun_family = AF_UNIX};
    const std::size_t length = std::string_view{variable}.copy(address.sun_path, sizeof address.sun_path);
    if (address.sun_path[0] == '@') address.sun_path[0] = '\0';  // the abstract namespace

    constexpr std::string_view message = "READY=1";
    const Descriptor manager{socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0)};
    return sendto(manager.get(), message.data(), message.size(), 0,
                  reinterpret_cast<const sockaddr*>(&address),
                  static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + length)) >= 0;
}

}  // namespace raa::server
