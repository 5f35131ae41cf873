// raa_bench_client lock NODE NAME | names NODE COUNT | command WORD...
//
// It keeps to the oldest parts of the API, so that it runs with the library of any build.
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <deque>
#include <raa/client.hpp>

#include "tests/bench/loop.hpp"

namespace raa::bench {
namespace {

class OneName : public Lock {
public:
    OneName(const std::string& node, const std::string& name) : mutex_{Client{node}, name} {}
    void lock() override { mutex_.lock(); }
    void unlock() override { mutex_.unlock(); }

private:
    Mutex mutex_;
};

// Keeps `count` names held: each entry takes a free one, and gives up the oldest.
class ManyNames : public Lock {
public:
    ManyNames(const std::string& node, std::size_t count) : next_{count} {
        const Client client{node};
        for (std::size_t name = 0; name < count; ++name)
            ring_.emplace_back(client, std::to_string(name)).lock();
        ring_.emplace_back(client, std::to_string(count));
    }
    void lock() override { ring_[next_].lock(); }
    void unlock() override {
        next_ = (next_ + 1) % ring_.size();
        ring_[next_].unlock();
    }

private:
    std::deque<Mutex> ring_;
    std::size_t next_;
};

// An entry is one whole run of the command, so its "wait" is the command's time.
class Command : public Lock {
public:
    explicit Command(std::vector<std::string> words) : words_{std::move(words)} {
        for (std::string& word : words_) argv_.push_back(word.data());
        argv_.push_back(nullptr);
    }
    void lock() override {
        pid_t pid = 0;
        int status = 0;
        if (posix_spawn(&pid, argv_.front(), nullptr, nullptr, argv_.data(), environ) != 0 ||
            waitpid(pid, &status, 0) != pid || status != 0) {
            throw std::runtime_error{words_.front() + " failed"};
        }
    }
    void unlock() override {}

private:
    std::vector<std::string> words_;
    std::vector<char*> argv_;
};

std::unique_ptr<Lock> make(const std::vector<std::string>& arguments) {
    if (arguments.at(0) == "lock") return std::make_unique<OneName>(arguments.at(1), arguments.at(2));
    if (arguments.at(0) == "names")
        return std::make_unique<ManyNames>(arguments.at(1), std::stoul(arguments.at(2)));
    return std::make_unique<Command>(std::vector<std::string>{arguments.begin() + 1, arguments.end()});
}

}  // namespace
}  // namespace raa::bench

int main(int argc, char** argv) {
    return raa::bench::run_client(argc, argv, raa::bench::make);
}
