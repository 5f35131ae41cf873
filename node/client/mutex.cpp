// raa::Mutex and raa::Semaphore. Each thread's request goes to the node, which orders it among those of the
// whole group.
#include <algorithm>
#include <cstdio>
#include <list>
#include <system_error>
#include <tuple>

#include "common/text/text.hpp"
#include "node/client/client_parts.hpp"
#include "node/client/owned_hold.hpp"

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

    // False if the time runs out while somebody else holds or awaits the lock.
    bool acquire(Mode mode, std::optional<Duration> wait) {
        SharedChannel::Guard guard = client_->begin();
        if (own() != holds_.end()) {
            if (wait) return false;
            refuse_deadlock();
        }
        if (!wait) check_other_mutexes(guard, mode);

        auto hold = std::make_shared<Hold>(
            std::shared_ptr<SharedChannel>{client_, &channel()},
            call::Acquire{.lock = name_, .mode = mode, .wait = wait, .remarks = remarks_},
            [this](const Hold& changed) { report_if_lost(changed); });
        const auto is_free = [&] {
            return holds_.empty() || !conflict(mode, holds_.front().hold().request().mode);
        };
        while (true) {
            translated([&] { hold->wait(guard); });
            if (hold->state() == Hold::State::failed) {
                if (wait && hold->failure().error == call::Error::busy) return false;
                throw_exception(hold->failure());
            }
            if (is_free()) break;
            // The group has moved on from a thread that lost its hold, but that thread may still be at work
            // on memory that this mutex guards. So we wait for it to unlock, and then ask again.
            hold->give_back();
            if (!wait) left_.wait(guard, is_free);
            if (wait && !left_.wait_for(guard, hold->time_left(), is_free)) return false;
        }
        holds_.emplace_back(std::move(hold));
        return true;
    }

    void release() {
        if (inherited()) return;
        SharedChannel::Guard guard = channel().guard();
        // A std::unique_lock may have moved to another thread, so any thread may end the only hold. Among
        // several shared holds, a guess could end one that is in use.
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

    // Applies `ask` to the calling thread's hold. If it has none, the answer is 0 or false.
    template <class Ask, class Answer = std::invoke_result_t<Ask, Hold&>>
    Answer ask_own_hold(Ask ask) const {
        if (inherited()) return {};
        const SharedChannel::Guard guard = channel().guard();
        const auto owned = own();
        return owned != holds_.end() ? std::invoke(ask, owned->hold()) : Answer{};
    }

    void set_limit(int limit) { remarks_.limit = checked_limit(limit); }

    void set_label(std::string label) {
        std::optional<std::string> checked = checked_label(std::move(label));
        const SharedChannel::Guard guard = client_->begin();
        remarks_.label = std::move(checked);
    }

    void listen(std::function<void(std::int64_t)> callback) {
        if (inherited()) return;  // A thread of the parent's may have been inside the callback.
        if (callback) {
            const SharedChannel::Guard guard = channel().guard();
            if (!client_->callbacks) translated([&] { client_->callbacks.emplace(Worker::NoCompletions{}); });
        }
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

    std::list<OwnedHold>::const_iterator own() const {
        return std::ranges::find_if(holds_, &OwnedHold::is_of_this_thread);
    }

    [[noreturn]] void refuse_deadlock() const {
        throw std::system_error{std::make_error_code(std::errc::resource_deadlock_would_occur),
                                "this thread already holds " + quote(name_)};
    }

    // Throws if this thread would wait for holds that it has taken through other objects of this name: for
    // one that conflicts, or for one in every slot. A lost hold does not count, because it runs out.
    void check_other_mutexes(SharedChannel::Guard& guard, Mode mode) const {
        std::vector<std::shared_ptr<Hold>> others = OwnedHold::of_this_thread(name_);
        if (others.empty()) return;
        const int limit = remarks_.limit.value_or(0);
        const auto has_a_slot = [&](const std::shared_ptr<Hold>& it) {
            return it->slot() > 0 && it->slot() <= limit;
        };
        const bool may_fill_slots = limit > 0 && std::ranges::count_if(others, has_a_slot) >= limit;
        int free_slots = limit;
        guard.unlock();
        for (const std::shared_ptr<Hold>& other : others) {
            const bool conflicts = conflict(mode, other->request().mode);
            const bool matters = conflicts || (may_fill_slots && has_a_slot(other));
            if (!matters || !other->is_held_in_group_of(channel())) continue;
            if (conflicts || --free_slots == 0) refuse_deadlock();
        }
        others.clear();
        guard.lock();
    }

    void report_if_lost(const Hold& hold) {
        if (hold.state() != Hold::State::lost || !client_->callbacks) return;
        client_->callbacks->submit([listener = listener_, lost = hold.token()] {
            listener->tell(lost);
            return Worker::Completion{};
        });
    }

    std::shared_ptr<Client::Parts> client_;
    std::string name_;
    std::shared_ptr<Listener> listener_ = std::make_shared<Listener>();

    // The channel's guard protects these.
    Remarks remarks_;
    std::list<OwnedHold> holds_;    // one, or several shared ones
    std::condition_variable left_;  // A thread has unlocked.
};

Mutex::Mutex(const Client& client, std::string name)
    : holds_{std::make_unique<Holds>(client.parts_, std::move(name))} {}

Mutex::~Mutex() {
    // In a child of fork() the holds are the parent's.
    if (holds_->inherited()) std::ignore = holds_.release();
}

void Mutex::lock() {
    holds_->acquire(Mode::exclusive, std::nullopt);
}

void Mutex::lock_shared() {
    holds_->acquire(Mode::shared, std::nullopt);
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
    return raw(holds_->ask_own_hold(&Hold::token));
}

bool Mutex::held() const {
    return holds_->ask_own_hold([](Hold& hold) { return hold.check() == Hold::State::held; });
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
    return mutex_.holds_->ask_own_hold(&Hold::slot);
}

}  // namespace raa
