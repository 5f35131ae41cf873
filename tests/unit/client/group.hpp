// Real nodes for the library's tests. RAA_BUILD names another build's directory to take `raa` from, so that
// a ThreadSanitizer build need compile only the library. Catch2's checks are for the main thread alone.
//
// With RAA_TEST_REMOTE, the clients have a key and use TCP. The tests tagged [local] are then left out.
#pragma once

#include <fmt/format.h>
#include <netinet/in.h>
#include <sys/prctl.h>
#include <sys/un.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <filesystem>
#include <functional>
#include <future>
#include <memory>
#include <raa/client.hpp>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "common/net/descriptor.hpp"
#include "tests/unit/catch.hpp"

namespace library_test {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

inline constexpr auto patience = 30s;

inline bool eventually(const std::function<bool()>& condition) {
    for (const auto until = Clock::now() + patience; Clock::now() < until; std::this_thread::sleep_for(5ms)) {
        if (condition()) return true;
    }
    return false;
}

// For a wait that is to run out. If the holder's node has not acknowledged the request by then, the wait
// throws Unavailable, and a loaded machine can stall a node for a few hundred milliseconds.
inline constexpr auto brief_wait = 700ms;

inline bool remote() {
    return std::getenv("RAA_TEST_REMOTE") != nullptr;
}

struct Port {
    int number;
    raa::Descriptor claim;  // while it is open, other runs of these tests leave the port alone
};

// Below the ephemeral range, and above the ports of tests/e2e.
inline Port free_port() {
    static int tried = getpid() * 16;
    for (int attempt = 0; attempt < 1000; ++attempt) {
        Port port{31'000 + tried++ % 1'700, raa::Descriptor{socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)}};
        sockaddr_un name{AF_UNIX};
        fmt::format_to(name.sun_path + 1, "raa-port-{}", port.number);  // an abstract name begins with NUL
        const raa::Descriptor probe{socket(AF_INET, SOCK_STREAM, 0)};
        const sockaddr_in address{
            AF_INET, htons(static_cast<std::uint16_t>(port.number)), {htonl(INADDR_LOOPBACK)}};
        if (bind(port.claim.get(), reinterpret_cast<const sockaddr*>(&name), sizeof name) == 0 &&
            bind(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) {
            return port;
        }
    }
    throw std::runtime_error{"no free port"};
}

// The program dies with the test. `input` and `output` become its stdin and stdout.
inline pid_t spawn(std::vector<std::string> words, int input = STDIN_FILENO, int output = STDOUT_FILENO) {
    std::vector<char*> argv(words.size() + 1);
    std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
    const pid_t child = fork();
    if (child != 0) return child;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(input, STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    execv(argv.front(), argv.data());
    _exit(127);
}

inline int wait_status(pid_t child) {
    int status = -1;
    waitpid(child, &status, 0);
    return status;
}

inline std::string raa_program() {
    const char* build = std::getenv("RAA_BUILD");
    return fmt::format("{}/raa", build != nullptr ? build : RAA_BUILD);
}

// A secret and a list of clients for all groups. RAA_KEY_FILE names the one key in that list.
class Keys {
public:
    Keys() {
        REQUIRE(mkdtemp(directory_.data()) != nullptr);
        const std::string key = directory_ + "/key";
        const raa::Descriptor list{open((directory_ + "/clients").c_str(), O_WRONLY | O_CREAT, 0600)};
        REQUIRE(wait_status(spawn({raa_program(), "keygen", directory_ + "/secret"})) == 0);
        REQUIRE(wait_status(spawn({raa_program(), "keygen", "--client=test", secret_option(), key},
                                  STDIN_FILENO, list.get())) == 0);
        setenv("RAA_KEY_FILE", key.c_str(), 1);
    }
    Keys(const Keys&) = delete;
    Keys& operator=(const Keys&) = delete;
    ~Keys() {
        std::error_code ignored;
        std::filesystem::remove_all(directory_, ignored);
    }

    [[nodiscard]] std::string secret_option() const { return "--secret-file=" + directory_ + "/secret"; }
    [[nodiscard]] std::string clients_option() const { return "--clients=" + directory_ + "/clients"; }

private:
    std::string directory_ = "/tmp/raa-library-XXXXXX";
};

// Three `raa serve`, with state directories. They are ready a lease after they start.
class Group {
public:
    explicit Group(std::vector<std::string> options = {}, std::string lease = "2s")
        : options_{std::move(options)}, lease_{std::move(lease)} {
        REQUIRE(mkdtemp(directory_.data()) != nullptr);
        for (std::size_t node = 0; node < pids_.size(); ++node) start(node);
    }
    Group(const Group&) = delete;
    Group& operator=(const Group&) = delete;
    ~Group() {
        for (std::size_t node = 0; node < pids_.size(); ++node) stop(node, SIGKILL);
        std::error_code ignored;
        std::filesystem::remove_all(directory_, ignored);
    }

    [[nodiscard]] std::string socket(std::size_t node) const {
        return fmt::format("{}/{}.sock", directory_, node);
    }
    // For a client.
    [[nodiscard]] std::string address(std::size_t node) const {
        return remote() ? fmt::format("127.0.0.1:{}", ports_.at(node).number) : socket(node);
    }
    [[nodiscard]] raa::Client client(std::size_t node) const { return raa::Client{address(node)}; }

    void start(std::size_t node) {
        static const Keys keys;
        std::vector<std::string> words{raa_program(),
                                       "serve",
                                       "-q",
                                       "--lease=" + lease_,
                                       "--events=0",
                                       keys.secret_option(),
                                       keys.clients_option(),
                                       "--socket=" + socket(node),
                                       fmt::format("--state-dir={}/{}", directory_, node),
                                       fmt::format("--listen={}", ports_.at(node).number)};
        words.insert(words.end(), options_.begin(), options_.end());
        for (const Port& port : ports_) words.push_back(std::to_string(port.number));
        pids_.at(node) = spawn(std::move(words));
    }

    void wait_ready() const {
        for (std::size_t node = 0; node < pids_.size(); ++node) wait_ready(node);
    }

    void wait_ready(std::size_t node) const {
        REQUIRE(eventually([&] {
            try {
                raa::Mutex probe{raa::Client{socket(node)}, "ready"};
                return probe.try_lock_for(1s);
            } catch (const raa::Unavailable&) {
                return false;
            }
        }));
    }

    void signal(std::size_t node, int number) const {
        if (pids_.at(node) > 0) kill(pids_.at(node), number);
    }
    // To every node that a client of the first could use.
    void signal_nodes_of_client(int number) const {
        for (std::size_t node = 0; node < (remote() ? pids_.size() : 1); ++node) signal(node, number);
    }
    void stop(std::size_t node, int number) {
        signal(node, number);
        if (pids_.at(node) > 0) waitpid(std::exchange(pids_.at(node), 0), nullptr, 0);
    }

    void erase_state(std::size_t node) const {
        std::filesystem::remove_all(fmt::format("{}/{}", directory_, node));
    }

private:
    std::vector<std::string> options_;
    std::string lease_;
    std::string directory_ = "/tmp/raa-library-XXXXXX";
    std::array<Port, 3> ports_{free_port(), free_port(), free_port()};
    std::array<pid_t, 3> pids_{};
};

// With the default patience, a try would take a member that a loaded machine has stalled for a silent one.
inline constexpr const char* patient = "--patience=5s";

// A ready group for one test to harm. The next one waits out its first lease meanwhile.
inline std::unique_ptr<Group> fresh_group() {
    static std::unique_ptr<Group> spare = std::make_unique<Group>();
    std::unique_ptr<Group> group = std::exchange(spare, std::make_unique<Group>());
    group->wait_ready();
    return group;
}

// For the tests that harm no node.
inline const Group& healthy() {
    static const std::unique_ptr<Group> group = [] {
        auto started = std::make_unique<Group>(std::vector<std::string>{patient});
        started->wait_ready();
        return started;
    }();
    return *group;
}

template <class Work>
auto in_thread(Work work) {
    return std::async(std::launch::async, std::move(work));
}

inline void in_threads(int count, const std::function<void(int)>& work) {
    std::vector<std::future<void>> all;
    all.reserve(static_cast<std::size_t>(count));
    for (int index = 0; index < count; ++index) all.push_back(in_thread([&work, index] { work(index); }));
    for (std::future<void>& one : all) one.get();
}

}  // namespace library_test
