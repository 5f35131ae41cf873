// A Channel for many threads, kept renewed in the background.
//
// A hop between threads would cost more than the node's answer does. So a caller writes its own request and
// reads the socket itself; only while one is reading do further callers sleep, and the reader wakes them. The
// background thread runs the timers.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "node/client/channel.hpp"

namespace raa {

class SharedChannel {
public:
    using Guard = std::unique_lock<std::mutex>;

    SharedChannel(LocalNode node, std::string_view command);
    SharedChannel(const SharedChannel&) = delete;
    SharedChannel& operator=(const SharedChannel&) = delete;
    ~SharedChannel();

    // Whether this is a copy that fork() made. Its holds are the parent's, and its threads are gone, so it
    // must not be used or destroyed.
    [[nodiscard]] bool inherited() const;

    // Everything below needs this guard, which may protect the caller's own state too.
    [[nodiscard]] Guard guard() { return Guard{mutex_}; }

    // Lets go of the guard while it waits for the answer.
    Notice call(Guard& guard, Session::Question question);

    // Whether the hold is being renewed and its deadline is still ahead.
    [[nodiscard]] bool trusted(CallId hold) const;
    // For a trusted hold. `callback` runs once it no longer is, under the guard, and must not block.
    void on_distrust(CallId hold, std::function<void()> callback);
    void release(CallId hold, bool unused = false);

private:
    struct Waiter {
        std::optional<Notice> answer;
        std::condition_variable turn;
    };

    void read_for(Guard& guard, Waiter& waiter);
    void exchange();
    void deliver(Notice notice);
    void wake_by(Instant at);
    void keep_renewed();

    unsigned generation_;
    std::mutex mutex_;
    Channel channel_;
    std::map<CallId, Waiter*> waiters_;
    std::map<CallId, std::function<void()>> trusted_;
    const Waiter* reader_{};  // the caller that is polling the socket
    Descriptor reader_bell_;
    Descriptor timer_;
    Instant timer_at_ = never;
    bool called_{};  // since the background thread last looked
    bool closing_{};
    std::thread background_;
};

// With every signal blocked, so that the program's handlers run only on its own threads.
std::thread start_quiet_thread(std::function<void()> run);

}  // namespace raa
