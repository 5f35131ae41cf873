// A Channel for many threads, kept renewed in the background.
//
// Passing an answer from one thread to another would take longer than the node takes to give it. So a caller
// writes its own request and reads the socket itself. While it reads, further callers sleep, and it wakes
// them when their answers come. The background thread runs the timers, and reads the answers for which no
// thread waits.
#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <thread>

#include "common/clock/spinner.hpp"
#include "common/net/guest.hpp"
#include "node/client/channel.hpp"

namespace raa {

class SharedChannel {
public:
    class Guard : Uncancellable, public std::unique_lock<std::mutex> {
    public:
        explicit Guard(std::mutex& guarded) : std::unique_lock<std::mutex>{guarded} {}
    };

    // It runs under the guard, on any thread, and must neither block nor use the channel.
    using Listener = std::function<void(const Notice&)>;
    using Bell = std::list<Descriptor>::const_iterator;

    SharedChannel(Destination node, std::string_view command, std::optional<Duration> lease = {});
    SharedChannel(const SharedChannel&) = delete;
    SharedChannel& operator=(const SharedChannel&) = delete;
    ~SharedChannel();

    // Whether this is a copy that fork() made. Its holds are the parent's, and its threads and descriptors
    // are gone, so it must not be used or destroyed.
    [[nodiscard]] bool inherited() const { return inherited_; }

    // Everything below needs this guard, which may protect the caller's own state too.
    [[nodiscard]] Guard guard() { return Guard{mutex_}; }

    // Lets go of the guard while it waits for the answer.
    Notice call(Guard& guard, Session::Question&& question);
    // Does not wait. `listener` gets the answer, or each one of a watch, until the call is released.
    CallId start(Session::Question&& question, Listener listener);

    [[nodiscard]] Duration lease() const { return channel_.session().lease(); }

    // Whether the hold is being renewed and its deadline is still ahead.
    [[nodiscard]] bool trusted(CallId hold) const;
    // The hold must be trusted now. `listener` is told once, when it no longer is.
    void on_distrust(CallId hold, Listener listener);
    void release(CallId hold, bool unused = false);  // as Session::release

    // Takes a new descriptor that the program is to poll. It is kept here so that a child of fork() closes
    // it.
    Bell open_bell(Descriptor made);
    void close_bell(Bell bell) { bells_.erase(bell); }

private:
    struct Waiter {
        std::optional<Notice> answer;
        std::condition_variable turn;
    };

    // Every channel of the process, for the handlers of fork().
    struct Registry;
    static Registry* const registry;

    SharedChannel(const std::lock_guard<std::mutex>& no_fork, Destination node, std::string_view command,
                  std::optional<Duration> lease);
    void close_descriptors();
    CallId ask(Session::Question&& question);
    void read_for(Guard& guard, Waiter& waiter);
    void exchange();
    void deliver(Notice notice);
    void wake_by(Instant at);
    void keep_renewed();

    bool inherited_{};
    std::mutex mutex_;
    Channel channel_;
    std::map<CallId, Waiter*> waiters_;
    std::map<CallId, Listener> started_;  // the calls of start() that have not ended
    std::map<CallId, Listener> trusted_;
    std::list<Descriptor> bells_;
    const Waiter* reader_{};  // the caller that is polling the socket
    Spinner spinner_;         // used only by that caller
    Descriptor reader_bell_;  // wakes that caller
    Descriptor timer_;        // wakes the background thread
    Instant timer_at_ = never;
    bool called_{};               // whether call() has run since the background thread last woke
    bool reads_in_background_{};  // the background thread wakes for anything that the node sends
    bool closing_{};
    std::thread background_;
};

}  // namespace raa
