#include "monitor/view/explanation.hpp"

#include "tests/unit/catch.hpp"
#include "tests/unit/monitor/script.hpp"

namespace raa::monitor {
namespace {

struct Explained : Script {
    static event::Passage passage(const Actor& peer, std::uint64_t number, const std::string& kind,
                                  const EventPtr& about) {
        return {.peer = peer.id,
                .number = number,
                .kind = kind,
                .lock = "x",
                .stamp = about ? about->lamport : LamportTime{}};
    }
    void pass(Actor& from, const std::string& kind, Actor& to, const EventPtr& about = {}) {
        from.record(event::Send{passage(to, ++messages, kind, about)});
        to.hear(from).record(event::Receive{passage(from, messages, kind, about)});
    }

    std::string text(Algorithm algorithm) {
        std::string out;
        Explanation explanation{out, {}, false};
        Checker checker;
        checker.attach(explanation);
        Group watched = group();
        watched.settings.algorithm = algorithm;
        checker.see(watched);
        feed(checker, events);
        checker.finish();
        return out;
    }

    std::uint64_t messages{};
};

TEST_CASE_METHOD(Explained, "--explain: an entry follows the last exit by a chain, here through a voter") {
    a.visit();
    pass(a, "FINISHED", b);
    pass(a, "RELEASE", c);
    pass(a, "REQUEST", c);
    pass(c, "VOTE", b);
    b.visit();
    CHECK_THAT(text(Algorithm::maekawa),
               Catch::Contains("a left, and sent RELEASE to c, which then sent VOTE to b.") &&
                   !Catch::Contains("FINISHED"));
}

TEST_CASE_METHOD(Explained, "--explain: a message that left before the exit is no part of the chain") {
    a.enter();
    pass(a, "REQUEST", b);
    a.exit();
    pass(a, "REQUEST", c);
    pass(c, "REPLY", b);
    pass(a, "REPLY", b);
    b.visit();
    CHECK_THAT(text(Algorithm::ricart_agrawala), Catch::Contains("a left, and sent REPLY to b."));
}

TEST_CASE_METHOD(Explained, "--explain: a node is not said to hold a lock before it has entered") {
    a.record(event::Decide{"x", {{}, b.id}, true, "holding the lock"});
    a.enter();
    a.record(event::Decide{"x", {{}, c.id}, true, "holding the lock"});
    CHECK_THAT(text(Algorithm::ricart_agrawala),
               Catch::Contains("a is about to enter x, so a defers its REPLY to b.") &&
                   Catch::Contains("a holds x, so a defers its REPLY to c."));
}

TEST_CASE_METHOD(Explained, "--explain: an overlap lacks the chain from the exit to the entry") {
    a.enter();
    pass(a, "REPLY", b);
    a.exit();
    b.visit();
    CHECK_THAT(text(Algorithm::ricart_agrawala),
               Catch::Contains("from the exit of a (#5) to the entry of b (#4)") &&
                   Catch::Contains("b knew of its events up to #4, and had last received REPLY from it") &&
                   Catch::Contains("the REPLY of a to b, which a defers") &&
                   !Catch::Contains("happened before that") && Catch::Contains("verdict: overlap"));
}

TEST_CASE_METHOD(Explained,
                 "--explain: a multicast is one sentence, and a vote that is given back counts no more") {
    const EventPtr request = a.request();
    a.record(event::Send{passage(b, 100, "REQUEST", request)});
    a.record(event::Send{passage(c, 100, "REQUEST", request)});
    pass(b, "VOTE", a, request);
    pass(a, "RELINQUISH", b, request);
    pass(c, "VOTE", a, request);
    CHECK_THAT(text(Algorithm::maekawa), Catch::Contains("a sends REQUEST for x (request t=3) to b and c.") &&
                                             Catch::Contains("from c, and so has 1 of 2."));
}

TEST_CASE_METHOD(Explained,
                 "--explain: a voter takes its own vote back, and then all the others do not suffice") {
    const EventPtr earlier = b.request();
    const EventPtr request = a.request();
    a.record(event::Send{passage(c, 100, "REQUEST", request)});
    a.record(event::Decide{"x", {request->lamport, a.id}, false, ""});
    a.record(event::Decide{"x", {earlier->lamport, b.id}, true, "the vote is taken"});
    a.record(event::Decide{"x", {earlier->lamport, b.id}, false, ""});
    pass(c, "VOTE", a, request);
    a.record(event::Decide{"x", {{}, c.id}, false, "the vote is free, and nobody earlier waits"});
    CHECK_THAT(
        text(Algorithm::maekawa),
        Catch::Contains("a takes back the vote that it gave itself, as the request of b comes first") &&
            Catch::Contains("has 1 of 1, but not its own vote.") &&
            Catch::Contains("a has a free vote for x, and nobody waits ahead of c"));
}

}  // namespace
}  // namespace raa::monitor
