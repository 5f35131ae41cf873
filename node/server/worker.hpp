// A thread for what may block, such as a disk. The event loop must not: it renews the lease.
#pragma once

#include <condition_variable>
#include <deque>
#include <thread>

#include "common/net/mailbox.hpp"
#include "node/server/poller.hpp"

namespace raa::server {

class Worker {
public:
    using Completion = std::function<void()>;  // runs in the event loop
    using Job = std::function<Completion()>;   // runs on the thread, in order

    explicit Worker(Poller& poller);
    Worker(const Worker&) = delete;
    Worker& operator=(const Worker&) = delete;
    ~Worker();  // finishes the jobs, without their completions

    void submit(Job job);

private:
    void work(const std::stop_token& stop);

    Poller* poller_;
    Mailbox<Completion> completions_;
    std::mutex mutex_;
    std::condition_variable_any submitted_;
    std::deque<Job> jobs_;
    std::jthread thread_;
};

}  // namespace raa::server
