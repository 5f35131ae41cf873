// Loaded into a node with LD_PRELOAD. It can give the node a disk that a test holds up or breaks, a crash at
// any step of its writes, or a processor whose random numbers are all zero.
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <fstream>

namespace {

// The file that the variable names, if that exists.
const char* existing(const char* variable) {
    const char* path = std::getenv(variable);
    return path != nullptr && access(path, F_OK) == 0 ? path : nullptr;
}

// The process is killed just before the step whose number is RAA_TEST_CRASH_AT.
void take_step() {
    static std::atomic<long> steps;
    const char* last = std::getenv("RAA_TEST_CRASH_AT");
    if (last != nullptr && ++steps >= std::strtol(last, nullptr, 10)) std::raise(SIGKILL);
}

// While the file RAA_TEST_DISK_GATE exists, each sync writes to it, and waits until it is emptied or removed.
// While the file RAA_TEST_DISK_FAULT exists, each sync fails.
int sync_file(long call, int fd) {
    take_step();
    if (const char* gate = existing("RAA_TEST_DISK_GATE")) {
        std::ofstream{gate, std::ios::in} << "fsync";
        for (struct stat found{}; stat(gate, &found) == 0 && found.st_size > 0;) usleep(1000);
    }
    if (existing("RAA_TEST_DISK_FAULT") == nullptr) return static_cast<int>(syscall(call, fd));
    errno = EIO;
    return -1;
}

}  // namespace

extern "C" int fsync(int fd) {
    return sync_file(SYS_fsync, fd);
}

extern "C" int fdatasync(int fildes) {
    return sync_file(SYS_fdatasync, fildes);
}

extern "C" ssize_t pwrite64(int fd, const void* buf, size_t n, off64_t offset) {
    take_step();
    return syscall(SYS_pwrite64, fd, buf, n, offset);
}

extern "C" int unlink(const char* name) noexcept {
    take_step();
    return unlinkat(AT_FDCWD, name, 0);
}

// In place of libstdc++'s std::random_device::_M_getval().
extern "C" unsigned random_from_the_processor() asm("_ZNSt13random_device9_M_getvalEv");
extern "C" unsigned random_from_the_processor() {
    return std::getenv("RAA_TEST_ZERO_RANDOM") != nullptr ? 0 : arc4random();
}
