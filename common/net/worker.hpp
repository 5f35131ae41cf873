// Threads for what may block: a disk, a name server, a full pipe. An event loop must not, as it has leases to
// renew.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "common/clock/time.hpp"

namespace raa {

// Use it from one thread. Destroying it waits for nothing, since a blocked call cannot be interrupted and
// must not delay an exit. So a job owns all that it uses, or its owner calls drain() first.
class Worker {
public:
    using Completion = std::function<void()>;  // runs in run_completions(); may be empty
    using Job = std::function<Completion()>;   // runs on a thread that takes no signals

    // One thread runs the jobs in order. More start only while all are busy. Throws Failure.
    explicit Worker(std::size_t most_threads = 1);
    // For jobs that return no completion. It has one thread, and opens no descriptor.
    struct NoCompletions {};
    explicit Worker(NoCompletions /*unused*/);
    Worker(const Worker&) = delete;
    Worker& operator=(const Worker&) = delete;
    ~Worker();  // drops the jobs that have not begun

    void submit(Job job);
    void post(Completion completion);  // for a result that needs no thread

    [[nodiscard]] int descriptor() const;  // readable: call run_completions()
    void run_completions();

    // Waits until every job has run. False if some are left after `patience`.
    bool drain(Duration patience);
    void drain();

private:
    struct Queue;
    void start_thread();

    std::size_t most_threads_ = 1;
    std::shared_ptr<Queue> queue_;  // shared with the threads, which may outlive this
};

}  // namespace raa
