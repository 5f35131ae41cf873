// Whole nodes and clients in virtual time. The world's oracle throws if two clients are ever inside at once,
// or a token fails to rise.
#pragma once

#include "tests/sim/client.hpp"
#include "tests/unit/catch.hpp"

namespace raa::sim {

inline constexpr Duration lease = 10s;

using Delays = std::vector<Duration>;

template <class Body>
const Body* body(const PeerMessage& message) {
    const auto* frame = std::get_if<Frame>(&message);
    return frame == nullptr ? nullptr : std::get_if<Body>(&frame->body);
}

template <class Query>
const Query* question(const PeerMessage& message) {
    const auto* asked = body<SurveyQuestion>(message);
    return asked == nullptr ? nullptr : std::get_if<Query>(&asked->query);
}

class Scenario : public World {
public:
    explicit Scenario(std::uint8_t size, Algorithm algorithm = Algorithm::ricart_agrawala)
        : World{{.size = size, .algorithm = algorithm, .lease = lease, .ephemeral = true}, 1} {}

    void give_disks() {
        for (Host& host : hosts) host.config.settings.ephemeral.reset();
    }

    void start_group() {
        start_all();
        REQUIRE(run_until([&] { return all_ready(); }, 3 * lease));
    }

    // How long it took.
    Duration await(const std::function<bool()>& done, Duration limit = 3 * lease) {
        const Duration from = now();
        REQUIRE(run_until(done, limit));
        return now() - from;
    }

    Client& waiter(std::size_t host, const std::string& lock = "a") {
        Client& client = add_client(host);
        client.acquire(lock);
        return client;
    }

    Client& holder(std::size_t host, const std::string& lock = "a") {
        Client& client = waiter(host, lock);
        await([&] { return client.holding(); });
        return client;
    }

    // Asks, and waits for the answer.
    Client& call(std::size_t host, Session::Question question) {
        Client& client = add_client(host);
        client.ask(std::move(question));
        await([&] { return !client.busy(); });
        return client;
    }

    void cut(std::size_t one, std::size_t other, bool works = false) {
        set_link(one, other, works);
        set_link(other, one, works);
    }

    // Messages from one node to another stop arriving, by any path. Leases go on.
    void stall(std::size_t from, std::size_t to) {
        stalled_.insert({from, to});
        network = [this](std::size_t, std::size_t, const PeerMessage& message) {
            const auto* segment = body<Segment>(message);
            const bool lost =
                segment != nullptr && stalled_.contains({raw(segment->from.member), raw(segment->to.member)});
            return lost ? Delays{} : Delays{1ms};
        };
    }
    void flow(std::size_t from, std::size_t to) { stalled_.erase({from, to}); }

    bool stays_out(const Client& client) {
        return !run_until([&] { return client.holding(); }, 2 * lease);
    }

    [[nodiscard]] bool said(std::size_t host, std::string_view words) const {
        return std::ranges::any_of(hosts[host].log_lines, [&](const std::string& line) {
            return line.find(words) != std::string::npos;
        });
    }

private:
    std::set<std::pair<std::size_t, std::size_t>> stalled_;
};

}  // namespace raa::sim
