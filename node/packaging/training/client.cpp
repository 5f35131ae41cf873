// raa_training_client ENTRIES NAME NODE [KEY_FILE]: takes the lock that many times.
#include <iostream>
#include <mutex>
#include <raa/client.hpp>
#include <string>
#include <vector>

int main(int argc, char** argv) try {
    const std::vector<std::string> words(argv + 1, argv + argc);
    const raa::Client client = words.size() > 3 ? raa::Client{words[2], words[3]} : raa::Client{words.at(2)};
    raa::Mutex mutex{client, words[1]};
    for (int left = std::stoi(words[0]); left > 0; --left) const std::lock_guard hold{mutex};
} catch (const std::exception& error) {
    std::cerr << "raa_training_client: " << error.what() << '\n';
    return 1;
}
