// Loaded into a node with LD_PRELOAD. It can give the node a disk that a test holds up, or a processor whose
// random numbers are all zero.
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>

// While the file that RAA_TEST_DISK_GATE names exists, each call writes to it, and waits until it is emptied
// or removed.
extern "C" int fsync(int fd) {
    if (const char* gate = std::getenv("RAA_TEST_DISK_GATE"); gate != nullptr && access(gate, F_OK) == 0) {
        std::ofstream{gate, std::ios::in} << "fsync";
        for (struct stat found{}; stat(gate, &found) == 0 && found.st_size > 0;) usleep(1000);
    }
    return static_cast<int>(syscall(SYS_fsync, fd));
}

// In place of libstdc++'s std::random_device::_M_getval().
extern "C" unsigned random_from_the_processor() asm("_ZNSt13random_device9_M_getvalEv");
extern "C" unsigned random_from_the_processor() {
    return std::getenv("RAA_TEST_ZERO_RANDOM") != nullptr ? 0 : arc4random();
}
