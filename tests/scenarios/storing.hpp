// A group whose messages about registers can be lost or held back one by one.
#pragma once

#include "tests/scenarios/changing.hpp"

namespace raa::sim {

class Storing : public Changing {
public:
    using Picker = std::function<bool(std::size_t from, std::size_t to, const PeerMessage&)>;

    explicit Storing(std::uint8_t size) : Changing{size} {
        run_for(lease / 5);  // so that no lock is marked any more
        network = [this](std::size_t from, std::size_t to, const PeerMessage& message) {
            const auto picks = [&](const Picker& picker) { return picker(from, to, message); };
            if (std::ranges::any_of(lost_, picks)) return Delays{};
            if (!held_back_ || !picks(held_back_)) return Delays{1ms};
            kept_.emplace_back(to, message);
            return Delays{};
        };
    }

    void lose_if(Picker picker) { lost_.push_back(std::move(picker)); }
    void lose_nothing() { lost_.clear(); }
    void lose_accepts_to(std::size_t host) {
        lose_if([host](std::size_t, std::size_t to, const PeerMessage& it) {
            return to == host && is(RoundVerb::accept, it);
        });
    }
    // It hears nothing of any register, and goes on with everything else.
    void keep_ignorant(std::size_t host) {
        lose_if([host](std::size_t from, std::size_t to, const PeerMessage& it) {
            return (to == host && question<RoundQuery>(it) != nullptr) ||
                   (from == host && question<SweepQuery>(it) != nullptr);
        });
    }
    void lose_sweeps() {
        lose_if([](std::size_t, std::size_t, const PeerMessage& it) {
            return question<SweepQuery>(it) != nullptr;
        });
    }
    void lose_sweeps_of(std::size_t source) {
        lose_if([source](std::size_t, std::size_t to, const PeerMessage& it) {
            return to == source && question<SweepQuery>(it) != nullptr;
        });
    }
    // Its link to the other carries nothing, by any path.
    void lose_link(std::size_t from, std::size_t to) {
        lose_if([from, to](std::size_t, std::size_t, const PeerMessage& it) {
            const auto* segment = body<Segment>(it);
            return segment != nullptr && raw(segment->from.member) == from && raw(segment->to.member) == to;
        });
    }

    void hold_back_if(Picker picker) { held_back_ = std::move(picker); }
    void hold_back_prepares_from(std::size_t host) {
        hold_back_if([host](std::size_t from, std::size_t, const PeerMessage& it) {
            return from == host && is(RoundVerb::prepare, it);
        });
    }
    void deliver_held_back() {
        held_back_ = {};
        for (const auto& [to, message] : std::exchange(kept_, {})) {
            input(to, hosts[to].process,
                  [frame = std::get<Frame>(message)](Node& node, Now at) { node.receive(at, frame); });
        }
    }

    static bool is(RoundVerb verb, const PeerMessage& message) {
        const auto* query = question<RoundQuery>(message);
        return query != nullptr && query->verb == verb;
    }

    static call::Durable acquiring(const std::string& owner, std::optional<Duration> ttl = {}) {
        return {.lock = "a", .owner = owner, .ttl = ttl};
    }
    Client& begin_call(std::size_t host, Session::Question asked) {
        Client& client = add_client(host);
        client.ask(std::move(asked));
        return client;
    }
    Token acquire(std::size_t host, const std::string& owner = "ann", std::optional<Duration> ttl = {}) {
        return call(host, acquiring(owner, ttl)).stored.value().token;
    }
    bool renew(std::size_t host, Token token) {
        return call(host,
                    call::Durable{.operation = call::DurableOperation::renew, .lock = "a", .token = token})
            .stored.has_value();
    }
    bool release(std::size_t host, Token token) {
        return call(host,
                    call::Durable{.operation = call::DurableOperation::release, .lock = "a", .token = token})
                   .value.value() == 1;
    }

    void restart(std::size_t host) {
        crash(host);
        start(host);
    }
    void replace_disk(std::size_t host) {
        crash(host);
        hosts[host].disk.reset();
        start(host);
    }
    void await_safe_to_restart(std::size_t host = 0) {
        await(
            [&] {
                return call(host, call::Inspect{.lock = "other"})
                    .status.value()
                    .restart_obstacles.value()
                    .empty();
            },
            5 * lease);
    }

    // Those of the lock "a", on that host's disk.
    [[nodiscard]] std::size_t holds_at(std::size_t host) const {
        const auto row = hosts[host].registers.find("La");
        return row == hosts[host].registers.end() ? 0 : row->second.value.holds.size();
    }

private:
    std::vector<Picker> lost_;
    Picker held_back_;
    std::vector<std::pair<std::size_t, PeerMessage>> kept_;
};

}  // namespace raa::sim
