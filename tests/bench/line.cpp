// raa_bench_line carry PID... | probe FROM_PID TO_PID TO_IP COUNT
//
// A delay line between the network namespaces of those processes, on TUN devices, since not every kernel has
// netem.
#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/if_tun.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <iostream>
#include <map>
#include <span>
#include <string>
#include <system_error>
#include <thread>
#include <vector>

namespace raa::bench {
namespace {

using Clock = std::chrono::steady_clock;

template <class Result>
Result checked(Result result, const char* what) {
    if (result < 0) throw std::system_error{errno, std::generic_category(), what};
    return result;
}

void enter_namespace_of(const std::string& pid) {
    const int handle = checked(open(("/proc/" + pid + "/ns/net").c_str(), O_RDONLY), "a host's namespace");
    checked(setns(handle, CLONE_NEWNET), "setns");
    close(handle);
}

// Each host gets the device eth0, and a packet for x.x.x.N goes to the Nth.
class DelayLine {
public:
    explicit DelayLine(std::span<const std::string> pids) : delays_(pids.size()) {
        for (const std::string& pid : pids) {
            enter_namespace_of(pid);
            const int device = checked(open("/dev/net/tun", O_RDWR | O_NONBLOCK), "/dev/net/tun");
            ifreq request{};
            request.ifr_flags = IFF_TUN | IFF_NO_PI;
            std::string_view{"eth0"}.copy(request.ifr_name, IFNAMSIZ - 1);
            checked(ioctl(device, TUNSETIFF, &request), "making a TUN device");
            watched_.push_back({device, POLLIN});
        }
        watched_.push_back({STDIN_FILENO, POLLIN});
        // A cable does not queue for a core. If this is refused, the probe shows what that costs.
        const sched_param priority{.sched_priority = 1};
        sched_setscheduler(0, SCHED_FIFO, &priority);
        prctl(PR_SET_TIMERSLACK, 1);
    }

    // A line of input has microseconds for each host, and between two hosts the larger counts. It prints an
    // empty line at the start and for each that it reads, and ends with its input.
    void run() {
        std::cout << '\n' << std::flush;
        while (true) {
            wait();
            for (std::size_t host = 0; host < delays_.size(); ++host) {
                if (watched_[host].revents != 0) take_from(host);
            }
            deliver();
            if (watched_.back().revents == 0) continue;
            for (std::int64_t& delay : delays_) {
                if (!(std::cin >> delay)) return;
            }
            std::cout << '\n' << std::flush;
        }
    }

private:
    struct Packet {
        int device;
        std::string bytes;
    };

    void wait() {
        std::chrono::nanoseconds left = std::chrono::hours{1};
        if (!in_flight_.empty()) left = std::max(in_flight_.begin()->first - Clock::now(), Clock::duration{});
        const timespec timeout{left.count() / std::nano::den, left.count() % std::nano::den};
        checked(ppoll(watched_.data(), watched_.size(), &timeout, nullptr), "ppoll");
    }

    void take_from(std::size_t from) {
        constexpr ssize_t ipv4_header = 20;  // which ends with the destination
        const ssize_t size = checked(read(watched_[from].fd, buffer_.data(), buffer_.size()), "reading");
        if (size < ipv4_header || buffer_[0] >> 4U != 4) return;
        const std::size_t to = buffer_[ipv4_header - 1] - std::size_t{1};
        if (to >= delays_.size()) return;
        in_flight_.emplace(Clock::now() + std::chrono::microseconds{std::max(delays_[from], delays_[to])},
                           Packet{watched_[to].fd, {buffer_.begin(), buffer_.begin() + size}});
    }

    void deliver() {
        while (!in_flight_.empty() && in_flight_.begin()->first <= Clock::now()) {
            const Packet packet = std::move(in_flight_.extract(in_flight_.begin()).mapped());
            checked(write(packet.device, packet.bytes.data(), packet.bytes.size()), "delivering");
        }
    }

    std::vector<std::int64_t> delays_;
    std::vector<pollfd> watched_;  // the hosts' devices, then the input
    std::multimap<Clock::time_point, Packet> in_flight_;
    std::array<unsigned char, 2048> buffer_{};
};

// Prints the microseconds that each datagram took. The kernel stamps its arrival, so the receiver's wake-up,
// which is a contestant's own cost, is no part of the delay.
void probe(const std::string& from, const std::string& to, const std::string& ip, int count) {
    enter_namespace_of(to);
    const int receiver = checked(socket(AF_INET, SOCK_DGRAM, 0), "socket");
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {inet_addr(ip.c_str())}};
    auto* const generic = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof address;
    checked(bind(receiver, generic, size), "bind");
    checked(getsockname(receiver, generic, &size), "getsockname");
    const timeval patience{.tv_sec = 30};
    checked(setsockopt(receiver, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience), "setsockopt");
    timespec arrived{};
    ioctl(receiver, SIOCGSTAMPNS, &arrived);  // fails, and turns the stamps on

    enter_namespace_of(from);
    const int sender = checked(socket(AF_INET, SOCK_DGRAM, 0), "socket");
    checked(connect(sender, generic, size), "connect");
    for (char byte = 0; count > 0; --count) {
        std::this_thread::sleep_for(std::chrono::milliseconds{2});
        const auto sent = std::chrono::system_clock::now().time_since_epoch();
        checked(send(sender, &byte, 1, 0), "sending a probe");
        checked(recv(receiver, &byte, 1, 0), "waiting for a probe");
        checked(ioctl(receiver, SIOCGSTAMPNS, &arrived), "a probe's stamp");
        const std::chrono::duration<double, std::micro> took =
            std::chrono::seconds{arrived.tv_sec} + std::chrono::nanoseconds{arrived.tv_nsec} - sent;
        std::cout << took.count() << '\n';
    }
}

}  // namespace
}  // namespace raa::bench

int main(int argc, char** argv) try {
    const std::vector<std::string> words{argv + 1, argv + argc};
    if (words.at(0) == "probe")
        raa::bench::probe(words.at(1), words.at(2), words.at(3), std::stoi(words.at(4)));
    else
        raa::bench::DelayLine{std::span{words}.subspan(1)}.run();
    return 0;
} catch (const std::exception& error) {
    std::cerr << argv[0] << ": " << error.what() << '\n';
    return 1;
}
