// Locks and eventcounts across hosts, through the raa node on this one, or with a key through any. Needs
// C++17.
//
//     raa::Client client{"1234"};
//     raa::Mutex mutex{client, "orders"};
//     std::unique_lock guard{mutex};
//     store.write(row, mutex.token());
//
// Threads may share every class here. A child of fork() holds nothing, and makes a Client of its own.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <stdexcept>
#include <string>
#include <utility>
#include <variant>

#define RAA_PUBLIC __attribute__((visibility("default")))

namespace raa {
inline namespace v1 {

// A wrong name or port is std::invalid_argument instead.
class RAA_PUBLIC Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

// There is no node, or it cannot reach its group, or it is at one of its limits.
class RAA_PUBLIC Unavailable : public Error {
public:
    using Error::Error;
};

// This user may not use the node's socket, or the key is not listed, or its role does not allow the call.
class RAA_PUBLIC Denied : public Error {
public:
    using Error::Error;
};

// The eventcount's value is lost: its owner restarted with no state directory, or was removed while dead.
class RAA_PUBLIC ValueLost : public Error {
public:
    using Error::Error;
};

// A wait of any length, such as hours::max(), as the node takes it.
class RAA_PUBLIC Timeout {
public:
    template <class Rep, class Period>
    Timeout(std::chrono::duration<Rep, Period> wait) {
        const std::chrono::duration<double> seconds = wait;
        if (seconds.count() > 0)
            wait_ = std::chrono::ceil<std::chrono::microseconds>(std::min(seconds, most));
    }
    [[nodiscard]] std::chrono::microseconds get() const { return wait_; }

private:
    static constexpr std::chrono::duration<double> most = std::chrono::hours{24 * 3653};
    std::chrono::microseconds wait_{};
};

class Mutex;

// One connection to a node, and a thread that keeps its holds renewed. Copies share them, and they last as
// long as any Client, Mutex or Eventcount that uses them.
class RAA_PUBLIC Client {
public:
    // These throw Unavailable or Denied. After the node restarts, a Client connects again by itself.
    Client();                                  // the node that RAA_NODE names, or port 1234
    explicit Client(const std::string& node);  // a port, or a socket's path
    // From any host: "alpha:1234,beta:1234". It learns the other members, and moves when its node fails. With
    // one argument or an empty `key_file`, such addresses take the key that RAA_KEY_FILE names.
    Client(const std::string& nodes, const std::string& key_file);
    // With a shorter lease than the group's, the locks of a dead client move on sooner, and a shorter pause
    // loses them. It is at least 200 ms. Here an empty `nodes` stands for RAA_NODE.
    Client(const std::string& nodes, const std::string& key_file, Timeout lease);

    // Takes the lock `name`, and runs the job unless the group has recorded `key` as done. True if it ran
    // here. If the job returns while held() is true, that is recorded before the lock moves on. If it throws,
    // or held() has turned false, the next caller tries; in the second case this throws Unavailable.
    bool once(const std::string& name, const std::string& key,
              const std::function<void(const Mutex&)>& job) const;

    // A durable hold outlives this process, until it is released or its TTL has passed.
    struct Durable {
        std::int64_t token{};
        int slot{};  // of a semaphore
        // Rely on it for this long from the call's return. It is empty if the hold never expires.
        std::optional<std::chrono::microseconds> valid_for;
    };
    struct Terms {
        std::string owner;  // if this user's owner has the hold already, it is renewed; empty for a new one
        std::optional<Timeout> timeout;  // for the wait; 0 is a try
        bool shared{};
        int limit{};  // from 1 to 128 for a semaphore
        std::string label;
    };
    // As `raa acquire`; a TTL of std::nullopt never ends. It returns nothing if the time ran out while
    // somebody else had the lock, and throws Unavailable if the owner's hold has been broken.
    [[nodiscard]] std::optional<Durable> acquire(const std::string& name, std::optional<Timeout> ttl,
                                                 const Terms& terms) const;
    // These name the hold by its token or its owner, and wait up to 30 seconds for the group. A renewal
    // returns nothing if the hold is gone or broken, and a release returns false if it is gone.
    using TokenOrOwner = std::variant<std::int64_t, std::string>;
    [[nodiscard]] std::optional<Durable> renew(const std::string& name, const TokenOrOwner& hold) const;
    bool release(const std::string& name, const TokenOrOwner& hold) const;

private:
    friend class Mutex;
    friend class Eventcount;
    friend struct CInterface;
    struct Parts;
    std::shared_ptr<Parts> parts_;
};

// A named lock of the whole group, with the interface of std::shared_timed_mutex. A hold belongs to the
// thread that locked.
class RAA_PUBLIC Mutex {
public:
    Mutex(const Client& client, std::string name);
    Mutex(const Mutex&) = delete;
    Mutex& operator=(const Mutex&) = delete;
    ~Mutex();

    // These wait as long as it takes: through a lost majority and a restart of the node too. They throw
    // Unavailable if no node is there to ask, and std::system_error if this thread would wait for a hold of
    // its own, whether of this Mutex or of another with its name.
    void lock();
    void lock_shared();

    // False means that somebody else holds or awaits the lock. If the group cannot say, these throw
    // Unavailable.
    [[nodiscard]] bool try_lock() { return try_lock_for(std::chrono::seconds{0}); }
    [[nodiscard]] bool try_lock_shared() { return try_lock_shared_for(std::chrono::seconds{0}); }
    [[nodiscard]] bool try_lock_for(Timeout timeout);
    [[nodiscard]] bool try_lock_shared_for(Timeout timeout);
    template <class Clock, class Unit>
    [[nodiscard]] bool try_lock_until(const std::chrono::time_point<Clock, Unit>& time) {
        return try_lock_for(left_until(time));
    }
    template <class Clock, class Unit>
    [[nodiscard]] bool try_lock_shared_until(const std::chrono::time_point<Clock, Unit>& time) {
        return try_lock_shared_for(left_until(time));
    }

    // These wait for no answer. A hold that has been lost is still to be unlocked. They release the calling
    // thread's hold, or else this Mutex's only one; failing both, they release nothing and say so on stderr.
    void unlock() noexcept;
    void unlock_shared() noexcept { unlock(); }

    // The fencing token of the calling thread's hold, lost or not; 0 if it has none.
    [[nodiscard]] std::int64_t token() const;

    // Whether the calling thread has a hold that can still be trusted. It turns false, for good, when the
    // node is stopping or about a quarter of the lease is left with no renewal. Stop, and unlock.
    [[nodiscard]] bool held() const;

    // `callback` gets the token of each hold whose held() turns false, on a thread of the Client's. It may
    // still run after unlock(), but never after this Mutex is destroyed. It must not throw.
    void on_lost(std::function<void(std::int64_t token)> callback);

    // Shown with the holds that are taken from now on, in `raa status`. At most 128 bytes.
    void set_label(std::string label);

    [[nodiscard]] const std::string& name() const;

private:
    friend class Semaphore;
    template <class Clock, class Unit>
    static Timeout left_until(const std::chrono::time_point<Clock, Unit>& time) {
        // In floating point, where time_point::max() does not overflow.
        using Seconds = std::chrono::duration<long double>;
        return Seconds{time.time_since_epoch()} - Seconds{Clock::now().time_since_epoch()};
    }

    class Holds;
    std::unique_ptr<Holds> holds_;
};

// At most `limit` holders in the whole group, in the order of their asking; an exclusive Mutex of the same
// name keeps them all out. A thread has one hold at most, and the calls are otherwise those of Mutex.
class RAA_PUBLIC Semaphore {
public:
    Semaphore(const Client& client, std::string name, int limit);  // from 1 to 128

    void acquire() { mutex_.lock_shared(); }
    [[nodiscard]] bool try_acquire() { return mutex_.try_lock_shared(); }
    [[nodiscard]] bool try_acquire_for(Timeout timeout) { return mutex_.try_lock_shared_for(timeout); }
    void release() noexcept { mutex_.unlock_shared(); }

    // For std::unique_lock.
    void lock() { acquire(); }
    [[nodiscard]] bool try_lock() { return try_acquire(); }
    [[nodiscard]] bool try_lock_for(Timeout timeout) { return try_acquire_for(timeout); }
    void unlock() noexcept { release(); }

    // From 1 to the limit, and no other holder's; 0 if the calling thread has no hold.
    [[nodiscard]] int slot() const;

    [[nodiscard]] std::int64_t token() const { return mutex_.token(); }
    [[nodiscard]] bool held() const { return mutex_.held(); }
    void on_lost(std::function<void(std::int64_t token)> callback) { mutex_.on_lost(std::move(callback)); }
    void set_label(std::string label) { mutex_.set_label(std::move(label)); }
    [[nodiscard]] const std::string& name() const { return mutex_.name(); }

private:
    Mutex mutex_;
};

// A named counter of the whole group that starts at 0 and only rises (Reed and Kanodia, 1979).
//
// With no timeout, a call waits for the counter's owner as long as it takes. Any call may throw ValueLost.
class RAA_PUBLIC Eventcount {
public:
    Eventcount(const Client& client, std::string name);

    // Adds 1, once, however often nodes restart meanwhile, and returns the new value. If it throws
    // Unavailable, the advance may or may not have counted.
    std::int64_t advance(std::optional<Timeout> timeout = std::nullopt);

    // A lower bound of the value, which never falls.
    std::int64_t read(std::optional<Timeout> timeout = std::nullopt);

    // The value, once it is at least `value`; nothing if the time runs out first.
    std::int64_t await(std::int64_t value);
    [[nodiscard]] std::optional<std::int64_t> await_for(std::int64_t value, Timeout timeout);

    [[nodiscard]] const std::string& name() const { return name_; }

private:
    std::shared_ptr<Client::Parts> client_;
    std::string name_;
};

}  // namespace v1
}  // namespace raa

#undef RAA_PUBLIC
