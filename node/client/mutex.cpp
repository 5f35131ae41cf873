// raa::Mutex and raa::Semaphore. Each thread's request goes to the node, which orders it among those of the
// whole group.
#include <algorithm>
#include <cstdio>
#include <list>
#include <system_error>
#include <tuple>

#include "common/clock/host.hpp"
#include "common/text/text.hpp"
#include "node/client/client_parts.hpp"
#include "node/client/hold.hpp"
#include "node/client/remarks.hpp"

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
        holds_.clear();
    }

    bool acquire(Mode mode, std::optional<Duration> wait) {
        const Instant until = wait ? host_instant() + *wait : never;
        SharedChannel::Guard guard = client_->begin();
        if (own() != holds_.end()) {
            if (wait) return false;
            refuse_deadlock();
        }
        if (!wait) check_other_mutexes(guard, mode);
        // Only after a fault is there a second round.
        while (true) {
            const call::Acquire request{.lock = name_, .mode = mode, .wait = wait, .remarks = remarks_};
            const Notice answer =
                client_->call(guard, remarks_.limit ? Session::Question{Compound{request}} : request);
            const auto* held = std::get_if<notice::Held>(&answer.what);
            if (held == nullptr) return false;
            if (channel().trusted(answer.call) && admits(mode)) {
                enter({{client_, &channel()}, answer.call, mode, held->token, held->slot.value_or(0)});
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
        SharedChannel::Guard guard = channel().guard();
        // A guard may have moved to another thread. Among several readers, a guess could end a hold in use.
        const auto hold = holds_.size() == 1 ? holds_.cbegin() : own();
        if (hold != holds_.end()) {
            holds_.erase(hold);
            left_.notify_all();
            return;
        }
        const std::string why =
            holds_.empty()
                ? "this Mutex is not locked; unlock once for each lock"
                : std::to_string(holds_.size()) + " other threads share it; unlock in the thread that locked";
        const std::string line = "raa: unlock() of " + quote(name_) + " released nothing: " + why + "\n";
        guard.unlock();  // A blocked stderr must delay no renewal.
        std::fputs(line.c_str(), stderr);
    }

    // Of the calling thread's hold.
    template <class Value>
    Value granted(Value Hold::Grant::*field) const {
        if (inherited()) return {};
        const SharedChannel::Guard guard = channel().guard();
        const auto hold = own();
        return hold != holds_.end() ? hold->grant().*field : Value{};
    }

    void set_limit(int limit) { remarks_.limit = checked_limit(limit); }

    void set_label(std::string label) {
        std::optional<std::string> checked = checked_label(std::move(label));
        const SharedChannel::Guard guard = client_->begin();
        remarks_.label = std::move(checked);
    }

    bool trusted() const {
        if (inherited()) return false;
        const SharedChannel::Guard guard = channel().guard();
        const auto hold = own();
        return hold != holds_.end() && hold->grant().trusted();
    }

    void listen(std::function<void(std::int64_t)> callback) {
        if (inherited()) return;  // A thread of the parent's may have been inside the callback.
        if (callback) client_->callbacks.start();
        const std::lock_guard guard{listener_->running};
        listener_->callback = std::move(callback);
    }

    const std::string& name() const { return name_; }
    bool inherited() const { return channel().inherited(); }

private:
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
    bool admits(Mode mode) const { return holds_.empty() || !conflict(mode, holds_.front().grant().mode); }

    std::list<Hold>::const_iterator own() const {
        return std::ranges::find_if(holds_, &Hold::owned_by_this_thread);
    }

    [[noreturn]] void refuse_deadlock() const {
        throw std::system_error{std::make_error_code(std::errc::resource_deadlock_would_occur),
                                "this thread already holds " + quote(name_)};
    }

    // Throws if this thread would wait for holds of its own, taken through other objects of this name: for
    // one that conflicts, or for one in every slot.
    void check_other_mutexes(SharedChannel::Guard& guard, Mode mode) const {
        const int limit = remarks_.limit.value_or(0);
        const auto has_a_slot = [&](const Hold::Grant& it) { return it.slot > 0 && it.slot <= limit; };
        std::vector<Hold::Grant> others = Hold::of_this_thread(name_);
        if (others.empty()) return;
        guard.unlock();
        int free_slots = limit;
        const bool may_fill_slots = limit > 0 && std::ranges::count_if(others, has_a_slot) >= limit;
        for (const Hold::Grant& other : others) {
            const bool conflicts = conflict(mode, other.mode);
            if (!(conflicts || (may_fill_slots && has_a_slot(other))) || !stands(other)) continue;
            if (conflicts || --free_slots == 0) refuse_deadlock();
        }
        others.clear();
        guard.lock();
    }

    // Whether it is a hold in our group. One that is no longer renewed runs out, and so ends a wait.
    bool stands(const Hold::Grant& other) const {
        if (other.channel.get() != &channel()) {
            SharedChannel::Guard guard = client_->begin();
            if (!channel().lists_holder(guard, name_, other.token)) return false;
        }
        const SharedChannel::Guard its_guard = other.channel->guard();
        return other.trusted();
    }

    void enter(const Hold::Grant& grant) {
        holds_.emplace_back(name_, grant);
        channel().on_distrust(grant.id, [this, lost = grant.token](const Notice& /*why*/) {
            client_->callbacks.post([listener = listener_, lost] { listener->tell(lost); });
        });
    }

    std::shared_ptr<Client::Parts> client_;
    std::string name_;
    std::shared_ptr<Listener> listener_ = std::make_shared<Listener>();

    // Under the channel's guard.
    Remarks remarks_;
    std::list<Hold> holds_;  // one, or several shared ones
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
    return raw(holds_->granted(&Hold::Grant::token));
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

void Mutex::set_label(std::string label) {
    holds_->set_label(std::move(label));
}

Semaphore::Semaphore(const Client& client, std::string name, int limit) : mutex_{client, std::move(name)} {
    mutex_.holds_->set_limit(limit);
}

int Semaphore::slot() const {
    return mutex_.holds_->granted(&Hold::Grant::slot);
}

}  // namespace raa
