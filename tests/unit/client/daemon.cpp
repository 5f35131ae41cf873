// What daemons do around the library, for tests: raa_test_daemon HABIT NODE LOCK.
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdio>
#include <raa/client.hpp>
#include <string_view>

namespace {

// The worker writes a byte to the socket on stdin. Both processes stay until its other end is closed.
int fork_a_worker(const char* node, const char* name) {
    raa::Mutex mutex{raa::Client{node}, name};
    mutex.lock();
    char byte = 0;
    if (fork() == 0 && write(STDIN_FILENO, &byte, 1) != 1) _exit(1);
    _exit(read(STDIN_FILENO, &byte, 1) == 0 ? 0 : 1);
}

int close_the_streams(const char* node, const char* name) {
    for (int stream = 0; stream <= STDERR_FILENO; ++stream) close(stream);
    raa::Mutex mutex{raa::Client{node}, name};
    mutex.lock();
    std::fputs("a line for nobody\n", stderr);
    // open() takes the lowest free number.
    for (int stream = 0; stream <= STDERR_FILENO; ++stream) {
        if (open("/dev/null", O_RDWR) != stream) return 1;
    }
    mutex.unlock();
    return mutex.try_lock_for(std::chrono::seconds{30}) ? 0 : 2;
}

int unlock_and_exit(const char* node, const char* name) {
    raa::Mutex mutex{raa::Client{node}, name};
    mutex.lock();
    mutex.unlock();
    _exit(0);
}

int run_out_of_descriptors(const char* node, const char* name) {
    rlimit files{};
    getrlimit(RLIMIT_NOFILE, &files);
    const rlim_t most = files.rlim_cur;
    for (files.rlim_cur = 3; files.rlim_cur < 64; ++files.rlim_cur) {
        setrlimit(RLIMIT_NOFILE, &files);
        try {
            raa::Mutex{raa::Client{node}, name}.lock();
            files.rlim_cur = most;  // for a sanitizer's last checks
            return setrlimit(RLIMIT_NOFILE, &files);
        } catch (const std::exception&) {
            continue;
        }
    }
    return 1;
}

int hold_until_signalled(const char* node, const char* name) {
    raa::Mutex mutex{raa::Client{node}, name};
    mutex.lock();
    std::fputs("inside\n", stderr);
    return pause();
}

}  // namespace

int main(int count, char** words) try {
    if (count != 4) return 64;
    const std::string_view habit = words[1];
    if (habit == "hold") return hold_until_signalled(words[2], words[3]);
    if (habit == "exit") return unlock_and_exit(words[2], words[3]);
    if (habit == "starve") return run_out_of_descriptors(words[2], words[3]);
    return (habit == "fork" ? fork_a_worker : close_the_streams)(words[2], words[3]);
} catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return 70;
}
