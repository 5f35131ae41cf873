#include "tests/bench/loop.hpp"

#include <array>
#include <chrono>
#include <deque>
#include <iostream>
#include <thread>

namespace raa::bench {
namespace {

std::int64_t now() {
    return std::chrono::nanoseconds{std::chrono::steady_clock::now().time_since_epoch()}.count();
}

}  // namespace

int run_client(int argc, char** argv, const MakeLock& make) try {
    const std::unique_ptr<Lock> lock = make({argv + 1, argv + argc});
    // Untimed, as a process's first entry pays for page faults and symbol look-ups.
    lock->lock();
    lock->unlock();
    std::cout << "ready\n" << std::flush;
    std::int64_t start = 0;
    std::int64_t end = 0;
    if (!(std::cin >> start >> end)) return 1;
    std::this_thread::sleep_for(std::chrono::nanoseconds{start - now()});

    std::deque<std::array<std::int64_t, 3>> entries;
    do {
        const std::int64_t asked = now();
        lock->lock();
        const std::int64_t entered = now();
        entries.push_back({asked, entered, now()});
        lock->unlock();
    } while (entries.back()[2] < end);

    for (const auto& entry : entries)
        std::cout.write(reinterpret_cast<const char*>(entry.data()), sizeof entry);
    return std::cout.flush() ? 0 : 1;
} catch (const std::exception& error) {
    std::cerr << argv[0] << ": " << error.what() << '\n';
    return 1;
}

}  // namespace raa::bench
