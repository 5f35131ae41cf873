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

}  // namespace
}  // namespace raa::monitor
