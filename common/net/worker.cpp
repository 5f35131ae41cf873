#include "common/net/worker.hpp"

#include <sys/eventfd.h>

#include <condition_variable>
#include <csignal>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "common/error.hpp"
#include "common/net/descriptor.hpp"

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
            guard.lock();
            if (completion) {
                completions.push_back(std::move(completion));
                eventfd_write(bell.get(), 1);
            }
            if (--unfinished == 0) drained.notify_all();
        }
        --threads;
    }

    Descriptor bell{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    std::mutex mutex;
    std::condition_variable submitted;
    std::condition_variable drained;
    std::deque<Job> jobs;
    std::vector<Completion> completions;
    std::size_t unfinished{};  // jobs that wait or run
    std::size_t threads{};
    bool closed{};
};

Worker::Worker(std::size_t most_threads) : most_threads_{most_threads}, queue_{std::make_shared<Queue>()} {
    if (!queue_->bell) throw Failure{ExitCode::io, "cannot make an eventfd: " + error_text()};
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
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);  // a thread inherits the mask
    try {
        std::thread{[queue = queue_] { queue->work(); }}.detach();
        ++queue_->threads;
    } catch (const std::system_error&) {
        most_threads_ = queue_->threads;  // the jobs take turns on those that there are
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void Worker::submit(Job job) {
    const std::lock_guard guard{queue_->mutex};
    queue_->jobs.push_back(std::move(job));
    if (++queue_->unfinished > queue_->threads && queue_->threads < most_threads_) start_thread();
    queue_->submitted.notify_one();
}

int Worker::descriptor() const {
    return queue_->bell.get();
}

void Worker::run_completions() {
    std::unique_lock guard{queue_->mutex};
    eventfd_t rings = 0;
    if (!queue_->completions.empty()) eventfd_read(queue_->bell.get(), &rings);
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
