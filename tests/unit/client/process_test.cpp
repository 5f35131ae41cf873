// The library in a program that forks, exits at once, closes its standard streams or cancels threads.
#include <pthread.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <fstream>
#include <set>

#include "tests/unit/client/group.hpp"

namespace library_test {
namespace {

// Sockets, timers and the like. With remote clients only sockets count, as ZeroMQ has some idle descriptors
// that it does not tell of.
int descriptors_that_are_no_files() {
    int count = 0;
    for (int number = 0; number < 256; ++number) {
        struct stat found {};
        if (fstat(number, &found) == 0 && (remote() ? S_ISSOCK(found.st_mode) : !S_ISREG(found.st_mode)))
            ++count;
    }
    return count;
}

TEST_CASE("a program's lock ends with it, though a worker that it forked lives on", "[local]") {
    raa::Mutex mutex{healthy().client(0), "worker"};
    std::array<int, 2> ends{};
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0);
    const raa::Descriptor ours{ends[0]};
    const pid_t program =
        spawn({RAA_TEST_DAEMON, "fork", healthy().address(0), "worker"}, raa::Descriptor{ends[1]}.get());
    char byte = 0;
    REQUIRE(read(ours.get(), &byte, 1) == 1);
    CHECK_FALSE(mutex.try_lock());

    kill(program, SIGKILL);
    wait_status(program);
    CHECK(mutex.try_lock_for(1s));                        // A hold left to expire would last longer.
    CHECK(recv(ours.get(), &byte, 1, MSG_DONTWAIT) < 0);  // The worker still has its end.
}

TEST_CASE("a child of fork() has none of the library's descriptors, whatever other threads were doing") {
    const std::string node = healthy().address(0);
    const int before = descriptors_that_are_no_files();
    const raa::Client steady{node};
    auto busy = in_thread([&] {
        in_threads(2, [&](int /*index*/) {
            for (int round = 0; round < 100; ++round) raa::Mutex{raa::Client{node}, "forking"}.lock();
        });
    });
    int with_copies = 0;
    do {
        const pid_t child = fork();
        if (child == 0) _exit(descriptors_that_are_no_files() == before ? 0 : 1);
        if (wait_status(child) != 0) ++with_copies;
    } while (busy.wait_for(1ms) == std::future_status::timeout);
    busy.get();
    CHECK(with_copies == 0);
}

TEST_CASE("the library takes no standard stream that a daemon has closed") {
    CHECK(wait_status(spawn({RAA_TEST_DAEMON, "close", healthy().address(0), "streams"})) == 0);
}

TEST_CASE("a release that has returned survives an immediate _exit") {
    raa::Mutex mutex{healthy().client(1), "exit"};
    for (int round = 0; round < 30; ++round) {
        REQUIRE(wait_status(spawn({RAA_TEST_DAEMON, "exit", healthy().address(0), "exit"})) == 0);
        REQUIRE(mutex.try_lock_for(1s));  // A hold left to expire would last longer.
        mutex.unlock();
    }
}

#ifndef RAA_SANITIZED  // A sanitizer needs descriptors of its own.
TEST_CASE("with however few descriptors left, making a client works or throws") {
    CHECK(wait_status(spawn({RAA_TEST_DAEMON, "starve", healthy().address(0), "starved"})) == 0);
}
#endif

TEST_CASE("the library's threads take no signal, and exec passes on none of its descriptors") {
    const auto listing = [](const char* directory) {
        std::set<std::filesystem::path> paths;
        for (const auto& entry : std::filesystem::directory_iterator{directory}) paths.insert(entry);
        return paths;
    };
    const std::string node = healthy().address(0);
    const auto threads_before = listing("/proc/self/task");
    const auto descriptors_before = listing("/proc/self/fd");
    raa::Mutex mutex{raa::Client{node}, "quiet"};
    const std::unique_lock guard{mutex};

    int checked = 0;
    for (const std::filesystem::path& thread : listing("/proc/self/task")) {
        std::ifstream status{thread / "status"};
        for (std::string word; !threads_before.contains(thread) && status >> word;) {
            if (word != "SigBlk:" || !(status >> word)) continue;
            ++checked;
            CHECK((std::stoull(word, nullptr, 16) >> (SIGTERM - 1) & 1U) == 1);
        }
    }
    CHECK(checked > 0);
    for (const std::filesystem::path& descriptor : listing("/proc/self/fd")) {
        if (!descriptors_before.contains(descriptor))
            CHECK(fcntl(std::stoi(descriptor.filename()), F_GETFD) != 0);
    }
}

TEST_CASE("no call is a cancellation point") {
    const std::string node = healthy().address(0);
    bool finished = false;
    std::thread{[&] {
        pthread_cancel(pthread_self());
        {
            raa::Mutex mutex{raa::Client{node}, "cancelled"};
            mutex.lock();
            mutex.unlock();
        }
        int state = 0;
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
        finished = state == PTHREAD_CANCEL_ENABLE;
    }}.join();
    CHECK(finished);
}

}  // namespace
}  // namespace library_test
