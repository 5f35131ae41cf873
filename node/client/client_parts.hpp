// What the classes of <raa/client.hpp> share.
#pragma once

#include <deque>
#include <raa/client.hpp>

#include "node/client/shared_channel.hpp"

namespace raa {

// Runs the program's callbacks on a thread of their own, so that a slow one delays no renewal.
class CallbackThread {
public:
    CallbackThread() = default;
    CallbackThread(const CallbackThread&) = delete;
    CallbackThread& operator=(const CallbackThread&) = delete;
    ~CallbackThread();

    void start();  // unless it runs already
    void post(std::function<void()> callback);

private:
    struct Queue {
        std::mutex mutex;
        std::condition_variable changed;
        std::deque<std::function<void()>> callbacks;
        bool closing{};
    };
    // Shared with the thread, as a callback may destroy the last user of the Client.
    std::shared_ptr<Queue> queue_ = std::make_shared<Queue>();
    std::thread thread_;
};

struct __attribute__((visibility("hidden"))) Client::Parts {
    explicit Parts(Destination node);
    static std::shared_ptr<Parts> make(std::optional<std::string> node,
                                       const std::optional<std::string>& key_file = {});

    // The channel's guard, to begin a call. Throws Unavailable in a child of fork().
    SharedChannel::Guard begin();
    // Throws the library's exceptions, for every Failed but `busy`.
    Notice call(SharedChannel::Guard& guard, Session::Question question);
    std::optional<std::int64_t> count(call::Count question, std::optional<Timeout> timeout);

    CallbackThread callbacks;
    SharedChannel channel;
    std::vector<AdvanceId> idle_callers;  // under the channel's guard
};

// Throws std::invalid_argument. `what` reads like "a lock name".
std::string checked_name(std::string name, std::string_view what);

}  // namespace raa
