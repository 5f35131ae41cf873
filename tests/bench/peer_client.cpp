// raa_bench_peer redis NAME PAUSE_US HOST:PORT... | zookeeper HOST:PORT
#include <hiredis/hiredis.h>
#include <semaphore.h>
#include <sys/prctl.h>
#include <unistd.h>
#include <zookeeper/zookeeper.h>

#include <algorithm>
#include <array>
#include <random>
#include <span>
#include <thread>

#include "tests/bench/loop.hpp"

namespace raa::bench {
namespace {

// SET NX PX and a compare-and-delete script. On several servers that is Redlock, which asks all at once.
class Redis : public Lock {
public:
    Redis(std::string name, int pause_us, std::span<const std::string> addresses)
        : name_{std::move(name)}, pause_us_{0, 2 * pause_us} {
        prctl(PR_SET_TIMERSLACK, 1);  // or a short pause would be 50 us longer
        for (const std::string& address : addresses) {
            const std::size_t colon = address.find(':');
            servers_.emplace_back(
                redisConnect(address.substr(0, colon).c_str(), std::stoi(address.substr(colon + 1))),
                redisFree);
        }
        ask_all(
            "SCRIPT LOAD %s",
            "if redis.call('get', KEYS[1]) == ARGV[1] then return redis.call('del', KEYS[1]) end return 0");
        script_ = last_text_;
    }

    void lock() override {
        while (true) {
            value_ = std::to_string(random_());
            const std::size_t won = ask_all("SET %s %s NX PX 10000", name_.c_str(), value_.c_str());
            if (2 * won > servers_.size()) return;
            if (won > 0) unlock();
            std::this_thread::sleep_for(std::chrono::microseconds{pause_us_(random_)});
        }
    }

    void unlock() override { ask_all("EVALSHA %s 1 %s %s", script_.c_str(), name_.c_str(), value_.c_str()); }

private:
    // Returns how many answered OK.
    std::size_t ask_all(const char* format, auto... values) {
        for (const auto& server : servers_) {
            redisAppendCommand(server.get(), format, values...);
            for (int done = 0; done == 0;) {
                if (redisBufferWrite(server.get(), &done) != REDIS_OK)
                    throw std::runtime_error{server->errstr};
            }
        }
        std::size_t agreed = 0;
        for (const auto& server : servers_) {
            void* answer = nullptr;
            if (redisGetReply(server.get(), &answer) != REDIS_OK) throw std::runtime_error{server->errstr};
            const std::unique_ptr<redisReply, void (*)(void*)> reply{static_cast<redisReply*>(answer),
                                                                     freeReplyObject};
            if (reply->type == REDIS_REPLY_ERROR) throw std::runtime_error{reply->str};
            if (reply->type == REDIS_REPLY_STRING) last_text_ = reply->str;
            if (reply->type == REDIS_REPLY_STATUS) ++agreed;
        }
        return agreed;
    }

    std::string name_;
    std::vector<std::unique_ptr<redisContext, void (*)(redisContext*)>> servers_;
    std::mt19937_64 random_{std::random_device{}()};
    std::uniform_int_distribution<int> pause_us_;
    std::string script_;
    std::string value_;
    std::string last_text_;
};

// The standard recipe: an ephemeral sequential node, and a watch on the one before it.
class ZooKeeper : public Lock {
public:
    explicit ZooKeeper(const std::string& address) {
        sem_init(&woken_, 0, 0);
        zoo_set_debug_level(ZOO_LOG_LEVEL_ERROR);
        // The longest session that the servers allow, since one may stall for seconds while it warms up.
        handle_.reset(zookeeper_init(address.c_str(), wake, 40'000, nullptr, &woken_, 0));
        while (zoo_state(handle_.get()) != ZOO_CONNECTED_STATE) wait();
        const int made =
            zoo_create(handle_.get(), "/bench", nullptr, -1, &ZOO_OPEN_ACL_UNSAFE, 0, nullptr, 0);
        if (made != ZNODEEXISTS) check(made);
    }

    void lock() override {
        std::array<char, 64> path{};
        check(zoo_create(handle_.get(), "/bench/n", nullptr, -1, &ZOO_OPEN_ACL_UNSAFE,
                         ZOO_EPHEMERAL | ZOO_SEQUENCE, path.data(), path.size()));
        own_ = path.data();
        for (std::string ahead = predecessor(); !ahead.empty(); ahead = predecessor()) {
            int size = 0;
            const int found =
                zoo_wget(handle_.get(), ahead.c_str(), wake, &woken_, path.data(), &size, nullptr);
            if (found == ZNONODE) continue;
            check(found);
            wait();
        }
    }

    void unlock() override { check(zoo_delete(handle_.get(), own_.c_str(), -1)); }

private:
    static void wake(zhandle_t* /*handle*/, int /*type*/, int /*state*/, const char* /*path*/, void* woken) {
        sem_post(static_cast<sem_t*>(woken));
    }
    static void check(int code) {
        if (code != ZOK) throw std::runtime_error{zerror(code)};
    }
    void wait() {
        const timespec until{.tv_sec = time(nullptr) + 30};
        if (sem_timedwait(&woken_, &until) != 0) throw std::runtime_error{"ZooKeeper does not answer"};
    }

    std::string predecessor() {
        String_vector children{};
        check(zoo_get_children(handle_.get(), "/bench", 0, &children));
        std::string ahead;
        for (const char* child : std::span{children.data, static_cast<std::size_t>(children.count)}) {
            const std::string path = std::string{"/bench/"} + child;
            if (path < own_) ahead = std::max(ahead, path);
        }
        deallocate_String_vector(&children);
        return ahead;
    }

    sem_t woken_{};
    std::unique_ptr<zhandle_t, int (*)(zhandle_t*)> handle_{nullptr, zookeeper_close};
    std::string own_;
};

std::unique_ptr<Lock> make(const std::vector<std::string>& arguments) {
    if (arguments.at(0) == "zookeeper") return std::make_unique<ZooKeeper>(arguments.at(1));
    return std::make_unique<Redis>(arguments.at(1), std::stoi(arguments.at(2)),
                                   std::span{arguments}.subspan(3));
}

}  // namespace
}  // namespace raa::bench

int main(int argc, char** argv) {
    return raa::bench::run_client(argc, argv, raa::bench::make);
}
