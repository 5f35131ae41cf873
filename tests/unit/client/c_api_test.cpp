// <raa/client.h> against real nodes.
#include <poll.h>
#include <raa/client.h>

#include <atomic>

#include "tests/unit/client/group.hpp"

namespace library_test {
namespace {

using OpenClient = std::unique_ptr<raa_client, decltype(&raa_close)>;
using OpenHold = std::unique_ptr<raa_hold, decltype(&raa_unlock)>;

OpenClient open_client(const Group& group, std::size_t node) {
    raa_client* client = nullptr;
    REQUIRE(raa_open(group.address(node).c_str(), nullptr, &client) == RAA_OK);
    return {client, raa_close};
}

// `how` is raa_lock or raa_request.
OpenHold take(decltype(&raa_lock) how, const OpenClient& client, const char* name,
              std::int64_t timeout_ms = RAA_FOREVER, raa_options options = {}) {
    raa_hold* hold = nullptr;
    if (how(client.get(), name, timeout_ms, &options, &hold) != RAA_OK)
        throw std::runtime_error{raa_last_error()};
    return {hold, raa_unlock};
}

bool readable(const OpenHold& hold, std::chrono::milliseconds within = patience) {
    pollfd state{-1, POLLIN};
    return raa_fd(hold.get(), &state.fd) == RAA_OK && poll(&state, 1, static_cast<int>(within.count())) == 1;
}

raa_result answer_to(const OpenHold& hold) {
    raa_result result = RAA_PENDING;
    while (result == RAA_PENDING && readable(hold)) result = raa_check(hold.get());
    return result;
}

bool last_error_has(std::string_view words) {
    return std::string_view{raa_last_error()}.find(words) != std::string_view::npos;
}

TEST_CASE("C: a durable hold is taken, renewed and released, and the wait for one can be cancelled") {
    const OpenClient here = open_client(healthy(), 0);
    const OpenClient there = open_client(healthy(), 1);
    raa_durable hold{};
    REQUIRE(raa_acquire(here.get(), "c-durable", "ann", RAA_FOREVER, 0, nullptr, nullptr, &hold) == RAA_OK);
    CHECK((hold.token > 0 && hold.valid_for_ms == RAA_FOREVER));

    raa_durable other{};
    CHECK(raa_acquire(there.get(), "c-durable", nullptr, 1000, 0, nullptr, nullptr, &other) == RAA_BUSY);
    const int cancel = 1;
    CHECK(raa_acquire(there.get(), "c-durable", nullptr, RAA_FOREVER, RAA_FOREVER, nullptr, &cancel,
                      &other) == RAA_CANCELLED);
    CHECK(raa_renew(there.get(), "c-durable", 0, "ann", &other) == RAA_OK);
    CHECK(other.token == hold.token);
    CHECK(raa_release(there.get(), "c-durable", hold.token, "ann") == RAA_INVALID);
    CHECK(raa_release(there.get(), "c-durable", hold.token, nullptr) == RAA_OK);
    CHECK(raa_renew(here.get(), "c-durable", hold.token, nullptr, &other) == RAA_LOST);
    CHECK_NOTHROW(take(raa_lock, here, "c-durable", 5000));
}

TEST_CASE("C: a job runs until it has succeeded, and is then done in C++ too") {
    const OpenClient client = open_client(healthy(), 0);
    const OpenHold hold = take(raa_lock, client, "c-once");
    CHECK(raa_once_end(hold.get(), 0) == RAA_INVALID);
    int done = -1;
    for (const int exit_code : {3, 0}) {
        REQUIRE(raa_once_begin(hold.get(), "v1", &done) == RAA_OK);
        CHECK(done == 0);
        CHECK(raa_once_end(hold.get(), 256) == RAA_INVALID);
        CHECK(raa_once_end(hold.get(), exit_code) == RAA_OK);
    }
    CHECK(raa_once_begin(hold.get(), "v1", &done) == RAA_OK);
    CHECK(done == 1);
    CHECK(raa_once_end(hold.get(), 0) == RAA_INVALID);
    CHECK(raa_once_begin(hold.get(), nullptr, &done) == RAA_INVALID);
    CHECK(raa_once_begin(take(raa_request, client, "c-once").get(), "v2", &done) == RAA_INVALID);
    const OpenHold shared = take(raa_lock, client, "c-once-shared", RAA_FOREVER, {.flags = RAA_SHARED});
    CHECK(raa_once_begin(shared.get(), "v2", &done) == RAA_INVALID);

    CHECK(raa_cancel(hold.get()) == RAA_OK);
    CHECK(raa_once_begin(hold.get(), "v2", &done) == RAA_CANCELLED);
    CHECK_FALSE(healthy().client(1).once("c-once", "v1", [](const raa::Mutex& /*mutex*/) {}));
}

TEST_CASE("C: a watch and a question name the holder, and another thread ends the watch") {
    const OpenClient here = open_client(healthy(), 0);
    const OpenClient there = open_client(healthy(), 1);
    raa_watch* watch = nullptr;
    const raa_status* status = nullptr;
    const auto next_token = [&] {
        do {
            raa_free_status(status);
            REQUIRE(raa_watch_next(watch, patience / 1ms, &status) == RAA_OK);
        } while (status->complete == 0);
        return status->holders != nullptr ? status->holders->token : 0;
    };
    REQUIRE(raa_watch_open(there.get(), "c-watched", &watch) == RAA_OK);
    CHECK(next_token() == 0);
    const OpenHold hold = take(raa_lock, here, "c-watched", RAA_FOREVER, {.label = "first"});
    CHECK(next_token() == raa_token(hold.get()));
    raa_free_status(status);
    CHECK(raa_watch_next(watch, 20, &status) == RAA_PENDING);
    CHECK(status == nullptr);

    const OpenHold waiter = take(raa_request, there, "c-watched");
    REQUIRE(raa_inspect(there.get(), "c-watched", &status) == RAA_OK);
    REQUIRE((status->holders != nullptr && status->waiters != nullptr));
    CHECK(std::string_view{status->holders->label} == "first");
    CHECK((status->holders->next == nullptr && status->holders->owner == nullptr));
    CHECK((status->waiters->token == 0 && status->waiters->pid == getpid()));
    raa_free_status(status);

    auto waiting = in_thread([&] { return raa_watch_next(watch, RAA_FOREVER, &status); });
    CHECK(waiting.wait_for(50ms) == std::future_status::timeout);
    raa_watch_cancel(watch);
    CHECK(waiting.get() == RAA_CANCELLED);
    raa_watch_close(watch);
    CHECK(raa_watch_open(there.get(), "", &watch) == RAA_INVALID);
    CHECK(raa_inspect(nullptr, "c-watched", &status) == RAA_INVALID);
}

TEST_CASE("C and C++: a client may ask for any lease but one that is too short") {
    const std::string node = healthy().address(0);
    raa_client* client = nullptr;
    CHECK(raa_open_with_lease(node.c_str(), nullptr, 0, &client) == RAA_INVALID);
    CHECK(last_error_has("a lease is at least"));
    CHECK_THROWS_AS(raa::Client(node, "", 199ms), std::invalid_argument);
    raa::Mutex mutex{raa::Client{node, "", std::chrono::hours::max()}, "c-lease"};
    const std::unique_lock guard{mutex};
    CHECK(mutex.held());
}

TEST_CASE("C: a request's descriptor tells of its grant, and is then quiet") {
    const OpenClient here = open_client(healthy(), 0);
    const OpenClient there = open_client(healthy(), 1);
    OpenHold first = take(raa_lock, here, "c-grant");
    const std::int64_t token = raa_token(first.get());
    CHECK_FALSE(readable(first, 0ms));

    const OpenHold second = take(raa_request, there, "c-grant");
    CHECK(raa_check(second.get()) == RAA_PENDING);
    CHECK(raa_token(second.get()) == 0);
    CHECK_FALSE(readable(second, 0ms));

    CHECK(in_thread([&] { return raa_unlock(first.release()); }).get() == RAA_OK);
    CHECK(answer_to(second) == RAA_OK);
    CHECK(raa_token(second.get()) > token);
    CHECK_FALSE(readable(second, 0ms));
}

TEST_CASE("C: a request that runs out of time says so for good") {
    const OpenClient client = open_client(healthy(), 0);
    const OpenHold holder = take(raa_lock, client, "c-busy");
    const OpenHold late = take(raa_request, client, "c-busy", brief_wait.count());
    CHECK(answer_to(late) == RAA_BUSY);
    CHECK(last_error_has("c-busy"));
    CHECK(readable(late, 0ms));
    CHECK(raa_check(late.get()) == RAA_BUSY);
}

TEST_CASE("C: cancelling wakes a thread that polls, and gives back a grant that nobody saw") {
    OpenClient client = open_client(healthy(), 0);
    const OpenHold unseen = take(raa_request, client, "c-cancel");
    REQUIRE(readable(unseen));
    const OpenHold waiter = take(raa_request, client, "c-cancel");
    const OpenHold last = take(raa_request, client, "c-cancel");
    client.reset();  // Its holds keep the connection.

    auto polling = in_thread([&] { return answer_to(waiter); });
    CHECK(raa_cancel(waiter.get()) == RAA_OK);
    CHECK(polling.get() == RAA_CANCELLED);
    CHECK(raa_cancel(unseen.get()) == RAA_OK);
    CHECK(answer_to(last) == RAA_OK);
    CHECK(raa_check(unseen.get()) == RAA_CANCELLED);
}

TEST_CASE("C: threads that block, poll and give up on one client take turns") {
    const OpenClient client = open_client(healthy(), 0);
    std::atomic<int> inside;
    std::atomic<int> faults;
    in_threads(4, [&](int index) {
        for (int round = 0; round < 25; ++round) {
            take(raa_request, client, "c-turns");
            const OpenHold hold = take(index % 2 == 0 ? raa_lock : raa_request, client, "c-turns");
            if (index % 2 != 0 && answer_to(hold) != RAA_OK) ++faults;
            if (++inside != 1) ++faults;
            std::this_thread::yield();
            --inside;
        }
    });
    CHECK(faults == 0);
}

TEST_CASE("C: when a node stops, a hold is lost, but a grant that nobody saw is asked for again", "[local]") {
    const auto group = fresh_group();
    const OpenClient client = open_client(*group, 0);
    const OpenHold hold = take(raa_lock, client, "held");
    const OpenHold waiter = take(raa_request, client, "held");
    const OpenHold unseen = take(raa_request, client, "unseen");
    REQUIRE(readable(unseen));

    group->signal(0, SIGTERM);
    CHECK(readable(hold));
    CHECK(raa_check(hold.get()) == RAA_LOST);
    CHECK(readable(hold, 0ms));
    CHECK(raa_cancel(hold.get()) == RAA_LOST);
    CHECK(last_error_has("lost the lock 'held'"));

    group->stop(0, SIGTERM);
    group->start(0);
    CHECK(answer_to(waiter) == RAA_OK);
    CHECK(answer_to(unseen) == RAA_OK);
    CHECK(raa_token(unseen.get()) > raa_token(waiter.get()));
}

TEST_CASE("C: a wrong argument is named, and leaves no handle") {
    const OpenClient client = open_client(healthy(), 0);
    const OpenHold stale = take(raa_lock, client, "c-wrong");
    const auto refused = [&](const char* name, raa_options options, std::string_view words) {
        raa_hold* hold = stale.get();
        return raa_lock(client.get(), name, 0, &options, &hold) == RAA_INVALID && hold == nullptr &&
               last_error_has(words);
    };
    CHECK(refused(nullptr, {}, "`name` is a null pointer"));
    CHECK(refused("", {}, "a lock name"));
    CHECK(refused("x", {.flags = 2}, "unknown flag"));
    CHECK(refused("x", {.limit = 257}, "from 1 to 128"));
    CHECK(refused("x", {.flags = RAA_SHARED, .limit = 2}, "either shared or"));
    CHECK(refused("x", {.label = "\xff"}, "UTF-8"));
    CHECK(raa_check(nullptr) == RAA_INVALID);
    CHECK(raa_unlock(nullptr) == RAA_OK);

    raa_client* other = client.get();
    CHECK(raa_open((healthy().socket(0) + ".none").c_str(), nullptr, &other) == RAA_UNAVAILABLE);
    CHECK(other == nullptr);
    CHECK(raa_open("70000", nullptr, &other) == RAA_INVALID);
}

TEST_CASE("C: a failure's text is found on another thread, and a thread that asks for its own gets that") {
    const auto fail = [](const char* node) {
        raa_client* client = nullptr;
        return raa_open(node, nullptr, &client) == RAA_INVALID;
    };
    REQUIRE(fail("70001"));
    CHECK(in_thread([] { return last_error_has("70001"); }).get());
    REQUIRE(in_thread([&] { return fail("70002"); }).get());
    CHECK(last_error_has("70002"));  // though this thread has failed before

    REQUIRE(fail("70003"));
    REQUIRE(in_thread([&] { return fail("70004"); }).get());
    CHECK(last_error_has("70003"));
    CHECK(in_thread([&] { return fail("70005") && last_error_has("70005"); }).get());
    CHECK(last_error_has("70003"));
}

TEST_CASE("C: a hold is of the same group as a client of any of its nodes, and of no other") {
    const auto elsewhere = fresh_group();
    const OpenClient client = open_client(healthy(), 0);
    const OpenHold hold = take(raa_lock, client, "c-same");
    const auto same_group = [&](const OpenClient& other) {
        int same = -1;
        REQUIRE(raa_same_group(other.get(), hold.get(), &same) == RAA_OK);
        return same;
    };
    const OpenClient stranger = open_client(*elsewhere, 0);
    const OpenHold namesake = take(raa_lock, stranger, "c-same");
    CHECK(same_group(client) == 1);
    CHECK(same_group(open_client(healthy(), 1)) == 1);
    CHECK(same_group(stranger) == 0);
    raa_cancel(hold.get());
    CHECK(same_group(client) == 0);
}

TEST_CASE("C: a child of fork() has neither the parent's hold nor its descriptor") {
    const OpenClient client = open_client(healthy(), 0);
    const OpenHold hold = take(raa_lock, client, "c-fork");
    int fd = -1;
    REQUIRE(raa_fd(hold.get(), &fd) == RAA_OK);
    const pid_t child = fork();
    if (child == 0) {
        const bool apart = fcntl(fd, F_GETFD) < 0 && raa_check(hold.get()) == RAA_FORKED &&
                           raa_unlock(hold.get()) == RAA_FORKED;
        _exit(apart ? 0 : 1);
    }
    CHECK(wait_status(child) == 0);
    CHECK_FALSE(readable(hold, 0ms));
    CHECK(raa_check(hold.get()) == RAA_OK);
}

}  // namespace
}  // namespace library_test
