// Which thread owns a hold, who may unlock it, and a thread that would wait for itself.
#include <sys/mman.h>

#include <system_error>

#include "tests/unit/client/group.hpp"

namespace library_test {
namespace {

std::string stderr_of(const std::function<void()>& work) {
    const raa::Descriptor saved{dup(STDERR_FILENO)};
    const raa::Descriptor file{memfd_create("stderr", MFD_CLOEXEC)};
    dup2(file.get(), STDERR_FILENO);
    work();
    dup2(saved.get(), STDERR_FILENO);
    std::string text(1000, '\0');
    text.resize(static_cast<std::size_t>(pread(file.get(), text.data(), text.size(), 0)));
    return text;
}

// Whether a thread that holds `first` is refused `second`. If it waits instead, destroying `first` lets it
// in.
bool refused_as_deadlock(const raa::Client& one, void (raa::Mutex::*first)(), const raa::Client& other,
                         void (raa::Mutex::*second)()) {
    auto held = std::make_unique<raa::Mutex>(one, "twice");
    std::promise<void> holding;
    auto refused = in_thread([&] {
        std::invoke(first, *held);
        holding.set_value();
        try {
            raa::Mutex wanted{other, "twice"};
            std::invoke(second, wanted);
            return false;
        } catch (const std::system_error& error) {
            return error.code() == std::errc::resource_deadlock_would_occur;
        }
    });
    holding.get_future().wait();
    refused.wait_for(5s);
    held.reset();
    return refused.get();
}

TEST_CASE("another thread may unlock a Mutex's only hold") {
    raa::Mutex mutex{healthy().client(0), "moved"};
    raa::Mutex there{healthy().client(1), "moved"};
    SECTION("exclusive") {
        std::unique_lock guard{mutex};
        CHECK(stderr_of([&] { in_thread([&] { guard.unlock(); }).get(); }).empty());
    }
    SECTION("shared, of a thread that has ended") {
        in_thread([&] { mutex.lock_shared(); }).get();
        CHECK(stderr_of([&] { mutex.unlock_shared(); }).empty());
    }
    CHECK_FALSE(mutex.held());
    CHECK(there.try_lock_for(5s));
}

TEST_CASE("an unlock that means no one hold releases nothing, and says so") {
    raa::Mutex mutex{healthy().client(0), "whose\n"};
    CHECK(stderr_of([&] { mutex.unlock(); }) ==
          "raa: unlock() of 'whose\\n' released nothing: this Mutex is not locked; unlock once for each "
          "lock\n");

    mutex.lock_shared();
    in_thread([&] { mutex.lock_shared(); }).get();
    const std::string said = stderr_of([&] { in_thread([&] { mutex.unlock_shared(); }).get(); });
    CHECK(said.find("released nothing: 2 other threads share it") != std::string::npos);
    CHECK(mutex.held());

    raa::Mutex writer{healthy().client(1), mutex.name()};
    mutex.unlock_shared();
    CHECK_FALSE(mutex.held());
    CHECK_FALSE(writer.try_lock_for(brief_wait));
    mutex.unlock_shared();
    CHECK(writer.try_lock_for(5s));
}

TEST_CASE("a new thread does not inherit the hold of one that has ended") {
    raa::Mutex mutex{healthy().client(0), "heir"};
    in_thread([&] { mutex.lock_shared(); }).get();
    // The C library gives the next thread the same std::thread::id.
    CHECK_FALSE(in_thread([&] { return mutex.held() || mutex.token() != 0; }).get());
    CHECK(in_thread([&] { return mutex.try_lock_shared_for(patience); }).get());
}

TEST_CASE("a thread that would wait for its own hold of another Mutex is refused") {
    const raa::Client one = healthy().client(0);
    const int node = GENERATE(-1, 0, 1);  // the same Client, another of the same node, and of another node
    CAPTURE(node);
    const raa::Client other = node < 0 ? one : healthy().client(static_cast<std::size_t>(node));
    CHECK(refused_as_deadlock(one, &raa::Mutex::lock, other, &raa::Mutex::lock));
    CHECK(refused_as_deadlock(one, &raa::Mutex::lock, other, &raa::Mutex::lock_shared));
    CHECK(refused_as_deadlock(one, &raa::Mutex::lock_shared, other, &raa::Mutex::lock));
    CHECK_FALSE(refused_as_deadlock(one, &raa::Mutex::lock_shared, other, &raa::Mutex::lock_shared));

    raa::Mutex first{one, "twice"};
    raa::Mutex second{other, "twice"};
    first.lock();
    CHECK_FALSE(second.try_lock());
    CHECK_FALSE(second.try_lock_for(brief_wait));
    first.unlock();
    CHECK_NOTHROW(second.lock());
}

TEST_CASE("a thread that has every slot of a semaphore is refused another") {
    auto first = std::make_unique<raa::Semaphore>(healthy().client(0), "slots", 2);
    raa::Semaphore second{healthy().client(1), "slots", 2};
    std::promise<void> holding;
    auto third = in_thread([&] {
        first->acquire();
        second.acquire();
        holding.set_value();
        raa::Semaphore{healthy().client(0), "slots", 2}.acquire();
    });
    holding.get_future().wait();
    third.wait_for(5s);
    first.reset();
    CHECK_THROWS_AS(third.get(), std::system_error);
}

TEST_CASE("a thread may lock a name that it holds in another group, or whose hold it has lost") {
    const std::unique_ptr<Group> group = fresh_group();
    const raa::Client client = group->client(0);
    raa::Mutex elsewhere{healthy().client(0), "apart"};
    raa::Mutex first{client, "apart"};
    elsewhere.lock();
    REQUIRE_NOTHROW(first.lock());

    group->signal_nodes_of_client(SIGSTOP);
    CHECK(eventually([&] { return !first.held(); }));
    group->signal_nodes_of_client(SIGCONT);
    raa::Mutex second{client, "apart"};
    REQUIRE_NOTHROW(second.lock());
    CHECK(second.token() > first.token());
}

}  // namespace
}  // namespace library_test
