// raa::Mutex. Each thread's request goes to the node, which orders it among those of the whole group.
#include "common/clock/host.hpp"
#include "common/text/text.hpp"
#include "node/client/client_parts.hpp"

namespace raa {

class __attribute__((visibility("hidden"))) Mutex::Holds {
public:
    Holds(std::shared_ptr<Client::Parts> client, std::string name)
        : client_{std::move(client)}, name_{checked_name(std::move(name), "a lock name")} {}
    Holds(const Holds&) = delete;
    Holds& operator=(const Holds&) = delete;

    ~Holds() {
        listen(nullptr);
        const SharedChannel::Guard guard = channel().guard();
        for (const auto& [thread, hold] : by_thread_) channel().release(hold.id);
    }

    bool acquire(Mode mode, std::optional<Duration> wait) {
        const Instant until = wait ? host_instant() + *wait : never;
        SharedChannel::Guard guard = client_->begin();
        if (own() != nullptr) {
            if (wait) return false;
            throw std::system_error{std::make_error_code(std::errc::resource_deadlock_would_occur),
                                    "this thread already holds " + quote(name_)};
        }
        // Only after a fault is there a second round.
        while (true) {
            const Notice answer =
                client_->call(guard, call::Acquire{.lock = name_, .mode = mode, .wait = wait});
            const auto* held = std::get_if<notice::Held>(&answer.what);
            if (held == nullptr) return false;
            if (channel().trusted(answer.call) && admits(mode)) {
                enter(mode, {answer.call, held->token});
                return true;
            }
            channel().release(answer.call, true);
            // The group has moved on from a thread that lost its hold, but that thread may still be at work
            // on memory that this mutex guards.
            const auto free = [&] { return admits(mode); };
            if (!wait) {
                left_.wait(guard, free);
            } else if (left_.wait_for(guard, until - host_instant(), free)) {
                wait = std::max(until - host_instant(), Duration::zero());
            } else {
                return false;
            }
        }
    }

    void release() {
        if (inherited()) return;
        const SharedChannel::Guard guard = channel().guard();
        if (const auto hold = by_thread_.extract(std::this_thread::get_id())) {
            channel().release(hold.mapped().id);
            left_.notify_all();
        }
    }

    Token token() const {
        if (inherited()) return {};
        const SharedChannel::Guard guard = channel().guard();
        const Hold* hold = own();
        return hold != nullptr ? hold->token : Token{};
    }

    bool trusted() const {
        if (inherited()) return false;
        const SharedChannel::Guard guard = channel().guard();
        const Hold* hold = own();
        return hold != nullptr && channel().trusted(hold->id);
    }

    void listen(std::function<void(std::int64_t)> callback) {
        if (callback) client_->callbacks.start();
        const std::lock_guard guard{listener_->running};
        listener_->callback = std::move(callback);
    }

    const std::string& name() const { return name_; }
    bool inherited() const { return channel().inherited(); }

private:
    struct Hold {
        CallId id;
        Token token;
    };
    struct Listener {
        std::recursive_mutex running;  // so that the destructor waits for a callback, unless it is in one
        std::function<void(std::int64_t)> callback;

        void tell(Token lost) {
            const std::lock_guard guard{running};
            // A copy, as the callback may replace itself.
            if (const auto current = callback) current(raw(lost));
        }
    };

    SharedChannel& channel() const { return client_->channel; }
    bool admits(Mode mode) const { return by_thread_.empty() || !conflict(mode, mode_); }

    const Hold* own() const {
        const auto found = by_thread_.find(std::this_thread::get_id());
        return found != by_thread_.end() ? &found->second : nullptr;
    }

    void enter(Mode mode, Hold hold) {
        mode_ = mode;
        by_thread_.emplace(std::this_thread::get_id(), hold);
        channel().on_distrust(hold.id, [this, lost = hold.token] {
            client_->callbacks.post([listener = listener_, lost] { listener->tell(lost); });
        });
    }

    std::shared_ptr<Client::Parts> client_;
    std::string name_;
    std::shared_ptr<Listener> listener_ = std::make_shared<Listener>();

    // Under the channel's guard.
    std::map<std::thread::id, Hold> by_thread_;
    Mode mode_{};
    std::condition_variable left_;
};

Mutex::Mutex(const Client& client, std::string name)
    : holds_{std::make_unique<Holds>(client.parts_, std::move(name))} {}

Mutex::~Mutex() {
    // In a child of fork() the holds are the parent's.
    if (holds_->inherited()) std::ignore = holds_.release();
}

void Mutex::lock() {
    if (!holds_->acquire(Mode::exclusive, std::nullopt))
        throw Unavailable{"the node gave up an endless wait"};
}

void Mutex::lock_shared() {
    if (!holds_->acquire(Mode::shared, std::nullopt)) throw Unavailable{"the node gave up an endless wait"};
}

bool Mutex::try_lock_for(Timeout timeout) {
    return holds_->acquire(Mode::exclusive, timeout.get());
}

bool Mutex::try_lock_shared_for(Timeout timeout) {
    return holds_->acquire(Mode::shared, timeout.get());
}

void Mutex::unlock() noexcept {
    holds_->release();
}

std::int64_t Mutex::token() const {
    return raw(holds_->token());
}

bool Mutex::held() const {
    return holds_->trusted();
}

void Mutex::on_lost(std::function<void(std::int64_t)> callback) {
    holds_->listen(std::move(callback));
}

const std::string& Mutex::name() const {
    return holds_->name();
}

}  // namespace raa
