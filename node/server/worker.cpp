#include "node/server/worker.hpp"

namespace raa::server {

Worker::Worker(Poller& poller)
    : poller_{&poller}, thread_{[this](const std::stop_token& stop) { work(stop); }} {
    poller.watch(completions_.descriptor(), [this] {
        for (const Completion& completion : completions_.take()) completion();
    });
}

Worker::~Worker() {
    poller_->forget(completions_.descriptor());
}

void Worker::submit(Job job) {
    {
        const std::lock_guard guard{mutex_};
        jobs_.push_back(std::move(job));
    }
    submitted_.notify_one();
}

void Worker::work(const std::stop_token& stop) {
    std::unique_lock guard{mutex_};
    while (submitted_.wait(guard, stop, [this] { return !jobs_.empty(); })) {
        const Job job = std::move(jobs_.front());
        jobs_.pop_front();
        guard.unlock();
        completions_.post(job());
        guard.lock();
    }
}

}  // namespace raa::server
