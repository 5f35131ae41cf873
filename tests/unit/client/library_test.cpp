// <raa/client.hpp> against real nodes.
#include <sys/fsuid.h>
#include <sys/stat.h>

#include <atomic>
#include <deque>
#include <map>

#include "tests/unit/client/group.hpp"

namespace library_test {
namespace {

TEST_CASE("a hold has a token, excludes other nodes, and ends with its guard") {
    raa::Mutex here{healthy().client(0), "plain"};
    raa::Mutex there{healthy().client(1), "plain"};
    CHECK_FALSE(here.held());
    CHECK(here.token() == 0);

    std::unique_lock guard{here};
    const std::int64_t first = here.token();
    CHECK(first > 0);
    CHECK(here.held());
    CHECK_FALSE(there.try_lock());
    CHECK_FALSE(there.try_lock_shared());
    const Clock::time_point start = Clock::now();
    CHECK_FALSE(std::unique_lock{there, brief_wait}.owns_lock());
    CHECK_FALSE(std::shared_lock{there, std::chrono::system_clock::now() + brief_wait}.owns_lock());
    CHECK(Clock::now() - start >= 2 * brief_wait - 5ms);

    guard.unlock();
    CHECK_FALSE(here.held());
    const std::unique_lock next{there, Clock::time_point::max()};
    CHECK(there.token() > first);
}

TEST_CASE("waits of any length are taken as they are meant") {
    raa::Mutex mutex{healthy().client(0), "lengths"};
    CHECK(std::unique_lock{mutex, std::chrono::hours::max()}.owns_lock());
    CHECK(std::unique_lock{mutex, -5s}.owns_lock());
    CHECK(std::unique_lock{mutex, 0.5s}.owns_lock());
    CHECK(std::unique_lock{mutex, Clock::time_point::min()}.owns_lock());
}

TEST_CASE("threads that share a Mutex exclude each other, and their tokens rise") {
    raa::Mutex mutex{healthy().client(0), "threads"};
    std::vector<std::int64_t> tokens;  // ThreadSanitizer watches this
    in_threads(8, [&](int index) {
        for (int round = 0; round < 100; ++round) {
            if (index % 4 == 0) {
                const std::shared_lock guard{mutex};
                if (!tokens.empty() && tokens.back() > mutex.token()) throw std::logic_error{"a token fell"};
            } else {
                const std::unique_lock guard{mutex};
                tokens.push_back(mutex.token());
            }
        }
    });
    CHECK(tokens.size() == 600);
    CHECK(std::ranges::adjacent_find(tokens, std::greater_equal{}) == tokens.end());
}

void check_exclusion(const Group& group) {
    group.wait_ready();
    const std::array clients{group.client(0), group.client(1), group.client(2)};
    std::atomic<int> inside;
    std::atomic<int> overlaps;
    in_threads(6, [&](int index) {
        raa::Mutex mutex{clients.at(static_cast<std::size_t>(index % 3)), "nodes"};
        for (int round = 0; round < 100; ++round) {
            const std::unique_lock guard{mutex};
            if (++inside > 1) ++overlaps;
            std::this_thread::yield();
            --inside;
        }
    });
    CHECK(overlaps == 0);

    raa::Mutex reader{clients[0], "nodes"};
    raa::Mutex other{clients[1], "nodes"};
    const std::shared_lock reading{reader};
    CHECK(std::shared_lock{other, patience}.owns_lock());
    CHECK_FALSE(other.try_lock());
    CHECK_FALSE(other.try_lock_for(brief_wait));
}

TEST_CASE("with each algorithm, threads on three nodes are never inside together") {
    std::map<std::string, Group> groups;  // started together, to wait out one lease and not four
    for (const char* name : {"ricart-agrawala", "lamport", "maekawa", "central"})
        groups.try_emplace(name, std::vector<std::string>{"--algorithm", name, patient});
    for (const auto& [algorithm, group] : groups) {
        INFO(algorithm);
        check_exclusion(group);
    }
}

TEST_CASE("readers are inside together, each with a hold of its own") {
    raa::Mutex mutex{healthy().client(0), "readers"};
    const std::shared_lock mine{mutex};
    const auto [before, during] = in_thread([&] {
                                      const bool held = mutex.held();
                                      const std::shared_lock theirs{mutex, patience};
                                      return std::pair{held, mutex.held()};
                                  }).get();
    CHECK_FALSE(before);
    CHECK(during);
    CHECK(mutex.held());
}

TEST_CASE("holds stay renewed while their thread is busy, and while another waits") {
    const raa::Client client = healthy().client(0);
    std::deque<raa::Mutex> many;
    for (int index = 0; index < 2000; ++index)
        many.emplace_back(client, fmt::format("busy {}", index)).lock();
    raa::Mutex rival{client, "busy 0"};
    CHECK_FALSE(in_thread([&] { return rival.try_lock_for(2500ms); }).get());
    std::this_thread::sleep_for(2500ms);
    CHECK(std::ranges::all_of(many, &raa::Mutex::held));

    many.clear();
    CHECK(rival.try_lock_for(patience));
}

TEST_CASE("misuse is refused, and harms no hold") {
    const raa::Client client = healthy().client(0);
    CHECK_THROWS_AS(raa::Mutex(client, ""), std::invalid_argument);
    CHECK_THROWS_AS(raa::Mutex(client, std::string(256, 'x')), std::invalid_argument);
    CHECK_THROWS_AS(raa::Eventcount(client, "\xff"), std::invalid_argument);
    CHECK_THROWS_AS(raa::Client{"70000"}, std::invalid_argument);
    CHECK_THROWS_AS(raa::Client{healthy().socket(9)}, raa::Unavailable);

    raa::Mutex mutex{client, "misuse"};
    mutex.unlock();
    const std::unique_lock guard{mutex};
    CHECK_THROWS_AS(mutex.lock(), std::system_error);
    CHECK_FALSE(mutex.try_lock());
    in_thread([&] { raa::Mutex{client, "misuse"}.unlock(); }).get();
    CHECK(mutex.held());
}

TEST_CASE("a child of fork() holds nothing, and leaves its parent's hold alone") {
    std::optional<raa::Mutex> mutex{std::in_place, healthy().client(0), "fork"};
    mutex->lock();
    const pid_t child = fork();
    if (child == 0) {
        bool refused = false;
        try {
            mutex->lock();
        } catch (const raa::Unavailable&) {
            refused = !mutex->held() && mutex->token() == 0;
        }
        mutex->unlock();
        mutex.reset();
        _exit(refused ? 0 : 1);
    }
    CHECK(wait_status(child) == 0);
    CHECK_FALSE(raa::Mutex(healthy().client(1), "fork").try_lock_for(brief_wait));
    CHECK(mutex->held());
}

TEST_CASE("a semaphore lets two threads in and no third, each with a slot and its label") {
    raa::Semaphore here{healthy().client(0), "two", 2};
    raa::Semaphore there{healthy().client(1), "two", 2};
    here.set_label("first");
    std::array<std::atomic<int>, 3> in_slot{};
    std::atomic<int> faults;
    in_threads(6, [&](int index) {
        raa::Semaphore& semaphore = index % 2 == 0 ? here : there;
        for (int round = 0; round < 20; ++round) {
            const std::unique_lock guard{semaphore};
            std::atomic<int>& inside = in_slot.at(static_cast<std::size_t>(semaphore.slot()));
            if (++inside > 1 || semaphore.slot() == 0 || semaphore.token() <= 0) ++faults;
            std::this_thread::yield();
            --inside;
        }
    });
    CHECK(faults == 0);

    const std::unique_lock one{here};
    const std::unique_lock other{there};
    CHECK(here.slot() + there.slot() == 3);
    CHECK_THROWS_AS(raa::Semaphore(healthy().client(0), "two", 0), std::invalid_argument);
    CHECK_THROWS_AS(here.set_label(std::string(129, 'x')), std::invalid_argument);
}

TEST_CASE("once runs a job until it has returned") {
    int runs = 0;
    const auto job = [&](const raa::Mutex& mutex) {
        if (++runs == 1) throw std::runtime_error{mutex.name()};
    };
    CHECK_THROWS_WITH(healthy().client(0).once("report", "monday", job), "report");
    CHECK(healthy().client(1).once("report", "monday", job));
    CHECK_FALSE(healthy().client(2).once("report", "monday", job));
    CHECK(runs == 2);
}

TEST_CASE("once does not record a job that stopped because its hold went bad") {
    const std::unique_ptr<Group> group = fresh_group();
    const auto stops_early = [&](const raa::Mutex& mutex) {
        group->signal_nodes_of_client(SIGSTOP);
        const bool lost = eventually([&] { return !mutex.held(); });
        group->signal_nodes_of_client(SIGCONT);
        REQUIRE(lost);
    };
    CHECK_THROWS_AS(group->client(0).once("import", "monday", stops_early), raa::Unavailable);
    CHECK(group->client(1).once("import", "monday", [](const raa::Mutex& /*mutex*/) {}));
}

TEST_CASE("once records a job that returns while its node is restarting", "[local]") {
    const std::unique_ptr<Group> group = fresh_group();
    std::promise<void> gone;
    auto ran = in_thread([&] {
        const raa::Client client = group->client(0);
        return client.once("import", "monday", [&](const raa::Mutex& /*mutex*/) {
            group->stop(0, SIGUSR2);
            // The client has seen its node go once a call of its own fails.
            eventually([&] {
                try {
                    return raa::Eventcount{client, "probe"}.read(0s) < 0;
                } catch (const raa::Unavailable&) {
                    return true;
                }
            });
            gone.set_value();
        });
    });
    gone.get_future().wait();
    CHECK(ran.wait_for(200ms) == std::future_status::timeout);
    group->start(0);
    CHECK(ran.get());
    CHECK_FALSE(group->client(1).once("import", "monday", [](const raa::Mutex& /*mutex*/) {}));
}

TEST_CASE("once records a job whose node is killed and started again while it runs") {
    const std::unique_ptr<Group> group = fresh_group();
    CHECK(group->client(0).once("import", "monday", [&](const raa::Mutex& /*mutex*/) {
        group->stop(0, SIGKILL);
        group->start(0);
    }));
    CHECK_FALSE(group->client(1).once("import", "monday", [](const raa::Mutex& /*mutex*/) {}));
}

TEST_CASE("a socket that this user may not reach is Denied", "[local]") {
    const std::string closed = healthy().socket(0) + ".closed";
    REQUIRE(mkdir(closed.c_str(), 0) == 0);
    auto refused = in_thread([&] {
        setfsuid(65534);  // for this thread alone; root could otherwise reach anything
        return raa::Client{closed + "/node.sock"};
    });
    CHECK_THROWS_AS(refused.get(), raa::Denied);
    rmdir(closed.c_str());
}

TEST_CASE("advances from many threads count once each, and wake an await") {
    raa::Eventcount count{healthy().client(0), "count"};
    raa::Eventcount far{healthy().client(1), "count"};
    CHECK(far.read() == 0);
    CHECK(far.await(-3) >= 0);
    CHECK_FALSE(far.await_for(1, brief_wait));

    auto awaited = in_thread([&] { return far.await(100); });
    std::array<std::atomic<int>, 101> seen{};
    in_threads(4, [&](int /*index*/) {
        for (int round = 0; round < 25; ++round) ++seen.at(static_cast<std::size_t>(count.advance()));
    });
    CHECK(awaited.get() == 100);
    CHECK(std::count(seen.begin() + 1, seen.end(), 1) == 100);
    CHECK(far.read(patience) == 100);
}

TEST_CASE("an advance counts once across restarts, and a value that is gone is reported") {
    const std::unique_ptr<Group> group = fresh_group();
    raa::Eventcount count{group->client(0), "x"};
    CHECK(count.advance() == 1);

    // Whichever node owns it, no answer can come.
    for (std::size_t node = 0; node < 3; ++node) group->signal(node, SIGSTOP);
    auto advanced = in_thread([&] { return count.advance(); });
    CHECK(advanced.wait_for(200ms) == std::future_status::timeout);
    for (std::size_t node = 0; node < 3; ++node) group->stop(node, SIGKILL);
    for (std::size_t node = 0; node < 3; ++node) group->start(node);
    CHECK(advanced.get() == 2);
    CHECK(count.read() == 2);

    const auto is_lost = [&] {
        try {
            return count.read() != 2;
        } catch (const raa::ValueLost&) {
            return true;
        }
    };
    for (std::size_t node = 0; node < 3 && !is_lost(); ++node) {
        group->stop(node, SIGTERM);
        group->erase_state(node);
        group->start(node);
        group->wait_ready(node);
    }
    CHECK_THROWS_AS(count.advance(), raa::ValueLost);
}

TEST_CASE("a holder learns of its loss before the next one enters", "[local]") {
    const std::unique_ptr<Group> group = fresh_group();
    raa::Mutex mutex{group->client(0), "x"};
    raa::Mutex next{group->client(1), "x"};
    std::atomic<std::int64_t> lost;
    mutex.on_lost([&](std::int64_t token) { lost = token; });
    mutex.lock();

    group->signal(0, GENERATE(SIGSTOP, SIGKILL));
    next.lock();
    CHECK_FALSE(mutex.held());
    CHECK(eventually([&] { return lost == mutex.token(); }));
    CHECK(next.token() > mutex.token());
    mutex.unlock();
    CHECK_THROWS_AS(mutex.try_lock(), raa::Unavailable);
}

TEST_CASE("a holder that hears from no node is told of its loss") {
    const std::unique_ptr<Group> group = fresh_group();
    raa::Mutex mutex{group->client(0), "x"};
    std::atomic<std::int64_t> lost;
    mutex.on_lost([&](std::int64_t token) { lost = token; });
    mutex.lock();
    group->signal_nodes_of_client(GENERATE(SIGSTOP, SIGKILL));
    CHECK(eventually([&] { return lost == mutex.token(); }));
    CHECK_FALSE(mutex.held());
    mutex.unlock();
    CHECK_THROWS_AS(mutex.try_lock(), raa::Unavailable);
}

TEST_CASE("a hold outlives a restart of its node") {
    // Under a sanitizer on a busy machine, a restart takes more time than the usual lease leaves.
    const auto group = std::make_unique<Group>(std::vector<std::string>{}, "5s");
    group->wait_ready();
    raa::Mutex mutex{group->client(0), "x"};
    raa::Mutex rival{group->client(1), "x"};
    mutex.lock();
    const auto token = mutex.token();

    for (const int signal : {SIGUSR2, SIGKILL}) {
        group->stop(0, signal);
        group->start(0);
        CHECK_FALSE(rival.try_lock_for(7s));  // the old node's lease runs out meanwhile
        CHECK(mutex.held());
        CHECK(mutex.token() == token);
    }
    mutex.unlock();
    CHECK(rival.try_lock_for(patience));
}

TEST_CASE("a stopping node revokes a hold, and a waiter carries on after the restart", "[local]") {
    const std::unique_ptr<Group> group = fresh_group();
    raa::Mutex mutex{group->client(0), "x"};
    mutex.lock();
    std::atomic<bool> entered;
    auto waiter = in_thread([&] {
        const std::unique_lock guard{mutex};
        entered = true;
        return mutex.held();
    });
    CHECK_FALSE(raa::Mutex(group->client(1), "x").try_lock_for(brief_wait));

    group->signal(0, SIGTERM);
    CHECK(eventually([&] { return !mutex.held(); }));
    group->stop(0, SIGTERM);
    group->start(0);
    group->wait_ready(0);

    // The group has given the lock up, but a thread that shares this Mutex stays out until we unlock.
    CHECK(raa::Mutex(group->client(1), "x").try_lock_for(patience));
    CHECK(waiter.wait_for(300ms) == std::future_status::timeout);
    CHECK_FALSE(entered);
    mutex.unlock();
    CHECK(waiter.get());
}

TEST_CASE("a durable hold outlives its client, and any node renews and releases it") {
    const raa::Client::Durable hold = healthy().client(0).acquire("durable", 1h, {.owner = "ann"}).value();
    CHECK((hold.valid_for > 53min && hold.valid_for < 54min));
    const raa::Client other = healthy().client(1);
    CHECK_FALSE(raa::Mutex(other, "durable").try_lock());
    CHECK_FALSE(other.acquire("durable", std::nullopt, {.timeout = 0s}));
    CHECK(other.acquire("durable", 1h, {.owner = "ann"}).value().token == hold.token);
    CHECK(other.renew("durable", "ann").value().token == hold.token);
    CHECK(healthy().client(2).release("durable", hold.token));
    CHECK_FALSE(other.renew("durable", hold.token));
    CHECK_FALSE(other.release("durable", "ann"));

    const raa::Client::Durable slot = other.acquire("durable", std::nullopt, {.limit = 2}).value();
    CHECK((slot.slot == 1 && !slot.valid_for && slot.token > hold.token));
    CHECK_THROWS_AS(other.acquire("durable", 0s, {}), std::invalid_argument);
    CHECK_THROWS_AS(other.release("durable", -1), std::invalid_argument);
}

TEST_CASE("without a majority a try throws, and lock waits until it is back") {
    const std::unique_ptr<Group> group = fresh_group();
    const raa::Client client = group->client(0);
    raa::Mutex mutex{client, "x"};
    group->signal(1, SIGSTOP);
    group->signal(2, SIGSTOP);
    CHECK_THROWS_AS(mutex.try_lock_for(2500ms), raa::Unavailable);
    CHECK_THROWS_AS(mutex.try_lock(), raa::Unavailable);

    auto waiter = in_thread([&] { return std::unique_lock{mutex}.owns_lock(); });
    CHECK(waiter.wait_for(200ms) == std::future_status::timeout);
    group->signal(1, SIGCONT);
    group->signal(2, SIGCONT);
    CHECK(waiter.get());

    // An idle client, too, finds its node again.
    group->stop(0, SIGKILL);
    group->start(0);
    group->wait_ready(0);
    CHECK(mutex.try_lock_for(patience));
}

}  // namespace
}  // namespace library_test
