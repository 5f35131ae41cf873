// raa_bench_holders SOCKET PREFIX NODES...
//
// For each NODES, a remote client with a connection of its own holds a lock of its own. It prints "ready".
// Then for each line of input it prints how many holds are lost, and how many of the others a rival at SOCKET
// could take.
#include <deque>
#include <future>
#include <iostream>
#include <raa/client.hpp>
#include <vector>

namespace raa::bench {
namespace {

bool rival_takes(const Client& rival, const std::string& name) {
    // A thread may not ask for a name that it holds.
    return std::async(std::launch::async,
                      [&] {
                          Mutex mutex{rival, name};
                          try {
                              return std::unique_lock{mutex, std::try_to_lock}.owns_lock();
                          } catch (const Unavailable&) {
                              return false;
                          }
                      })
        .get();
}

void hold(const std::vector<std::string>& words) {
    std::deque<Mutex> holds;
    for (std::size_t index = 2; index < words.size(); ++index)
        holds.emplace_back(Client{words[index]}, words[1] + std::to_string(index)).lock();
    std::cout << "ready\n" << std::flush;
    for (std::string line; std::getline(std::cin, line);) {
        const Client rival{words.at(0)};
        int lost = 0;
        int overlaps = 0;
        for (const Mutex& mutex : holds) {
            const bool taken = rival_takes(rival, mutex.name());
            if (!mutex.held())
                ++lost;
            else if (taken)
                ++overlaps;
        }
        std::cout << lost << ' ' << overlaps << '\n' << std::flush;
    }
}

}  // namespace
}  // namespace raa::bench

int main(int argc, char** argv) try {
    raa::bench::hold({argv + 1, argv + argc});
    return 0;
} catch (const std::exception& error) {
    std::cerr << argv[0] << ": " << error.what() << '\n';
    return 1;
}
