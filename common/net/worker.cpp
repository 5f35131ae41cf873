#include "common/net/worker.hpp"

#include <sys/eventfd.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "common/error.hpp"
#include "common/net/descriptor.hpp"
#include "common/net/guest.hpp"

namespace raa {

struct Worker::Queue {
    // The last thread stays, so that a job never depends on starting one.
    void work() {
        std::unique_lock guard{mutex};
        while (!closed && (!jobs.empty() || threads == 1)) {
            if (jobs.empty()) {
                submitted.wait(guard);
                continue;
            }
            Job job = std::move(jobs.front());
            jobs.pop_front();
            guard.unlock();
            Completion completion = std::exchange(job, nullptr)();
            if (completion) hand_back(std::move(completion));
            guard.lock();
            if (--unfinished == 0) drained.notify_all();
        }
        --threads;
    }

    // A thread that is woken while the mutex is held would only go to sleep on that.
    void hand_back(Completion completion) {
        std::unique_lock guard{mutex};
        completions.push_back(std::move(completion));
        guard.unlock();
        eventfd_write(bell.get(), 1);
    }

    Descriptor bell;
    std::mutex mutex;
    std::condition_variable submitted;
    std::condition_variable drained;
    std::deque<Job> jobs;
    std::vector<Completion> completions;
    std::size_t unfinished{};  // jobs that wait or run
    std::size_t threads{};
    bool closed{};
};

Worker::Worker(std::size_t most_threads) : Worker{NoCompletions{}} {
    most_threads_ = most_threads;
    queue_->bell = Descriptor{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    if (!queue_->bell) throw Failure{ExitCode::io, "cannot make an eventfd: " + error_text()};
}

Worker::Worker(NoCompletions /*unused*/) : queue_{std::make_shared<Queue>()} {
    const std::lock_guard guard{queue_->mutex};
    start_thread();
    if (queue_->threads == 0) throw Failure{ExitCode::io, "cannot start a thread; raise `ulimit -u`"};
}

Worker::~Worker() {
    const std::lock_guard guard{queue_->mutex};
    queue_->closed = true;
    queue_->submitted.notify_all();
}

void Worker::start_thread() {
    const SignalsBlocked blocked;
    try {
        std::thread{[queue = queue_] { queue->work(); }}.detach();
        ++queue_->threads;
    } catch (const std::system_error&) {
        most_threads_ = queue_->threads;  // the jobs take turns on those that there are
    }
}

void Worker::submit(Job job) {
    std::unique_lock guard{queue_->mutex};
    queue_->jobs.push_back(std::move(job));
    if (++queue_->unfinished > queue_->threads && queue_->threads < most_threads_) start_thread();
    guard.unlock();
    queue_->submitted.notify_one();
}

void Worker::post(Completion completion) {
    queue_->hand_back(std::move(completion));
}

int Worker::descriptor() const {
    return queue_->bell.get();
}

void Worker::run_completions() {
    eventfd_t rings = 0;
    eventfd_read(queue_->bell.get(), &rings);
    std::unique_lock guard{queue_->mutex};
    const std::vector<Completion> completions = std::exchange(queue_->completions, {});
    guard.unlock();
    for (const Completion& completion : completions) completion();
}

bool Worker::drain(Duration patience) {
    std::unique_lock guard{queue_->mutex};
    return queue_->drained.wait_for(guard, patience, [this] { return queue_->unfinished == 0; });
}

void Worker::drain() {
    std::unique_lock guard{queue_->mutex};
    queue_->drained.wait(guard, [this] { return queue_->unfinished == 0; });
}

}  // namespace raa
