// The library in a program that forks, closes its standard streams or cancels threads.
#include <pthread.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "tests/unit/client/group.hpp"

namespace library_test {
namespace {

// Sockets, timers and the like.
int descriptors_that_are_no_files() {
    int count = 0;
    for (int number = 0; number < 256; ++number) {
        struct stat found {};
        if (fstat(number, &found) == 0 && !S_ISREG(found.st_mode)) ++count;
    }
    return count;
}

TEST_CASE("a program's lock ends with it, though a worker that it forked lives on") {
    raa::Mutex mutex{healthy().client(0), "worker"};
    std::array<int, 2> ends{};
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0);
    const raa::Descriptor ours{ends[0]};
    const pid_t program =
        spawn({RAA_TEST_DAEMON, "fork", healthy().socket(0), "worker"}, raa::Descriptor{ends[1]}.get());
    char byte = 0;
    REQUIRE(read(ours.get(), &byte, 1) == 1);
    CHECK_FALSE(mutex.try_lock());

    kill(program, SIGKILL);
    wait_status(program);
    CHECK(mutex.try_lock_for(1s));                        // A hold left to expire would last longer.
    CHECK(recv(ours.get(), &byte, 1, MSG_DONTWAIT) < 0);  // The worker still has its end.
}

TEST_CASE("a child of fork() has none of the library's descriptors, whatever other threads were doing") {
    const std::string node = healthy().socket(0);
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
    CHECK(wait_status(spawn({RAA_TEST_DAEMON, "close", healthy().socket(0), "streams"})) == 0);
}

TEST_CASE("no call is a cancellation point") {
    const std::string node = healthy().socket(0);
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
