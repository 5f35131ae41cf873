#include "common/net/worker.hpp"

#include <fcntl.h>
#include <poll.h>

#include <array>
#include <future>
#include <vector>

#include "common/net/async_log.hpp"
#include "common/net/descriptor.hpp"
#include "common/net/resolver.hpp"
#include "tests/unit/catch.hpp"

namespace raa {
namespace {

using namespace std::chrono_literals;

bool becomes_readable(int descriptor) {
    pollfd readable{descriptor, POLLIN, 0};
    return poll(&readable, 1, 10'000) == 1;
}

Worker::Job blocked_until(std::promise<void>& gate) {
    return [opened = gate.get_future().share()] {
        opened.wait();
        return Worker::Completion{};
    };
}

TEST_CASE("a worker completes its jobs in order, and only when asked") {
    Worker worker;
    std::vector<int> completed;
    for (const int job : {1, 2, 3}) {
        worker.submit([&, job]() -> Worker::Completion { return [&, job] { completed.push_back(job); }; });
    }
    worker.drain();
    CHECK(completed.empty());
    CHECK(becomes_readable(worker.descriptor()));
    worker.run_completions();
    CHECK(completed == std::vector{1, 2, 3});
}

TEST_CASE("an address in numbers is resolved at once, with no thread") {
    net::Resolver resolver;
    for (std::uint16_t port = 1; port <= 200; ++port) {
        resolver.ask(Address{"127.0.0.1", port});
        const auto answers = resolver.take();
        REQUIRE(answers.size() == 1);
        CHECK(answers.front().endpoints == std::vector{net::Endpoint{"127.0.0.1", port}});
    }
}

TEST_CASE("a blocked job holds up neither a second thread nor the worker's end") {
    std::promise<void> gate;
    {
        Worker worker{2};
        worker.submit(blocked_until(gate));
        worker.submit([]() -> Worker::Completion { return [] {}; });
        CHECK(becomes_readable(worker.descriptor()));
        CHECK_FALSE(worker.drain(1ms));
    }
    gate.set_value();
}

TEST_CASE("an asynchronous log loses no line by ending") {
    std::array<int, 2> ends{};
    REQUIRE(pipe2(ends.data(), O_CLOEXEC) == 0);
    const Descriptor reader{ends[0]};
    const Descriptor writer{ends[1]};
    AsyncLog{writer.get()}.write("a line");
    REQUIRE(becomes_readable(reader.get()));
    std::array<char, 16> text{};
    REQUIRE(read(reader.get(), text.data(), text.size() - 1) > 0);
    CHECK(std::string{text.data()} == "a line\n");
}

}  // namespace
}  // namespace raa
