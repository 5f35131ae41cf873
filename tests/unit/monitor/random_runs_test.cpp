// The checker against the definition, worked out from the messages themselves and with no vector clock.
#include <random>
#include <set>

#include "tests/unit/catch.hpp"
#include "tests/unit/monitor/script.hpp"

namespace raa::monitor {
namespace {

// The actors enter when they like, but mostly wait until they know that the others have left.
class RandomRun : public Script {
public:
    explicit RandomRun(std::mt19937& random) {
        const std::array actors{&a, &b, &c};
        for (int step = 0; step < 60; ++step) {
            const std::size_t who = random() % 3;
            Knowledge& own = knowledge_.at(who);
            if (random() % 3 > 0) {
                const std::size_t sender = random() % 3;
                actors.at(who)->hear(*actors.at(sender));
                own.ended.merge(std::set{knowledge_.at(sender).ended});
            } else if (own.inside) {
                actors.at(who)->exit();
                own.ended.insert(*std::exchange(own.inside, {}));
            } else {
                const Mode mode = random() % 3 == 0 ? Mode::shared : Mode::exclusive;
                const bool safe = may_enter(own, mode);
                if (!safe && random() % 12 > 0) continue;
                overlapped = overlapped || !safe;
                own.inside = sections_.size();
                sections_.push_back(mode);
                actors.at(who)->enter("x", mode);
            }
        }
    }

    bool overlapped{};

private:
    struct Knowledge {
        std::set<std::size_t> ended;  // sections
        std::optional<std::size_t> inside;
    };

    [[nodiscard]] bool may_enter(const Knowledge& own, Mode mode) const {
        for (std::size_t section = 0; section < sections_.size(); ++section) {
            if (conflict(mode, sections_[section]) && !own.ended.contains(section)) return false;
        }
        return true;
    }

    std::array<Knowledge, 3> knowledge_;
    std::vector<Mode> sections_;
};

TEST_CASE("random runs in random orders get the verdict of the definition") {
    constexpr unsigned runs = 1'000;
    unsigned overlapped = 0;
    for (unsigned seed = 1; seed <= runs; ++seed) {
        CAPTURE(seed);
        std::mt19937 random{seed};
        RandomRun run{random};
        overlapped += run.overlapped ? 1 : 0;
        std::ranges::shuffle(run.events, random);
        Checker whole;
        feed(whole, run.events);
        REQUIRE(whole.finish().verdict() == (run.overlapped ? Verdict::overlap : Verdict::clean));

        // With events missed it is never clean, and never a false alarm.
        const std::size_t missed = 1 + (random() % 3);
        run.events.resize(run.events.size() - missed);
        Checker partial;
        feed(partial, run.events);
        for (const Actor* actor : {&run.a, &run.b, &run.c}) partial.see(actor->heartbeat());
        REQUIRE(partial.finish().missed == missed);
        if (!run.overlapped) REQUIRE(partial.summary().verdict() == Verdict::incomplete);
    }
    CHECK(overlapped > runs / 5);
    CHECK(overlapped < runs * 4 / 5);
}

// Holders crash, a few others drop them, and the rest hear of that at second hand.
class RunWithDeaths : public Stage {
public:
    explicit RunWithDeaths(std::mt19937& random) {
        for (std::uint8_t member = 0; member < size; ++member)
            nodes_.push_back({{*this, {Member{member}, 1}}});
        for (Node& node : nodes_) {
            node.actor.record(event::Start{});
            for (const Node& peer : nodes_) node.actor.know(peer.actor);
            node.actor.record(event::Join{});
        }
        for (int step = 0; step < 300; ++step) {
            Node& node = nodes_.at(random() % size);
            const Node& other = nodes_.at(random() % size);
            if (node.crashed || !node.actor.heartbeat().vector.contains(other.actor.id)) continue;
            if (&node == &other) {
                act(node, random);
            } else if (other.crashed && random() % (other.inside ? 20 : 2) == 0) {
                node.actor.drop(other.actor);
                node.knows_dead.insert(other.actor.id);
            } else {
                node.actor.hear(other.actor).record(event::Receive{});
                node.knows_ended.merge(std::set{other.knows_ended});
                node.knows_dead.merge(std::set{other.knows_dead});
            }
        }
    }

    bool overlapped{};

private:
    static constexpr std::uint8_t size = 6;
    struct Node {
        Actor actor;
        std::set<std::size_t> knows_ended;  // sections
        std::set<Incarnation> knows_dead;
        std::optional<std::size_t> inside;
        bool crashed{};
    };

    void act(Node& node, std::mt19937& random) {
        node.crashed = random() % (node.inside || !node.knows_dead.empty() ? 3 : 12) == 0;
        if (node.crashed) return;
        if (node.inside) {
            node.actor.exit();
            node.knows_ended.insert(*std::exchange(node.inside, {}));
            return;
        }
        bool safe = true;
        for (std::size_t section = 0; section < holders_.size(); ++section)
            safe =
                safe && (node.knows_ended.contains(section) || node.knows_dead.contains(holders_[section]));
        if (!safe && random() % 30 > 0) return;
        overlapped = overlapped || !safe;
        node.inside = holders_.size();
        holders_.push_back(node.actor.id);
        node.actor.enter();
    }

    std::vector<Node> nodes_;
    std::vector<Incarnation> holders_;  // by section
};

TEST_CASE("random runs with deaths get the verdict of the definition") {
    constexpr unsigned runs = 1'000;
    unsigned overlapped = 0;
    for (unsigned seed = 1; seed <= runs; ++seed) {
        CAPTURE(seed);
        std::mt19937 random{seed};
        RunWithDeaths run{random};
        overlapped += run.overlapped ? 1 : 0;
        std::ranges::shuffle(run.events, random);
        Checker checker;
        feed(checker, run.events);
        REQUIRE(checker.finish().verdict() == (run.overlapped ? Verdict::overlap : Verdict::clean));
    }
    CHECK(overlapped > runs / 10);
    CHECK(overlapped < runs * 4 / 5);
}

}  // namespace
}  // namespace raa::monitor
