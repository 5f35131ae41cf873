// The client's safety rules, message by message. The lease is 1000 ms throughout.
#include "node/client/session.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tests/unit/catch.hpp"

namespace raa {
namespace {

using namespace std::chrono_literals;

// Plays the node. Every step returns what the session then sent and reported.
class Scenario {
public:
    Scenario() { connect(); }

    std::string connect() {
        session.connected(now_);
        session.receive(now_, call::Welcome{.lease = 1s, .reclaims = true});
        return told();
    }
    std::string disconnect() {
        session.disconnected(now_);
        return told();
    }
    std::string ask(Session::Question question) {
        last = session.ask(now_, std::move(question));
        return told();
    }
    std::string acquire(std::optional<Duration> wait = {}) {
        return ask(call::Acquire{.lock = "x", .wait = wait});
    }
    std::string release(CallId id) {
        session.release(id);
        return told();
    }
    std::string receive(call::Reply reply) {
        session.receive(now_, std::move(reply));
        return told();
    }
    std::string grant(Duration span) { return receive(call::Granted{asked, Token{7}, span}); }
    std::string renewed(Duration span) { return receive(call::Renewed{renewal, span}); }
    CallId hold(Duration span = 1s) {
        acquire();
        REQUIRE(grant(span) == "held");
        return last;
    }

    // The client is paused until then.
    void skip_to(Duration time) { now_ = Instant{time}; }

    // Runs each step on time.
    std::string run_to(Duration time) {
        std::vector<std::string> all;
        while (session.next_step() <= Instant{time}) {
            now_ = std::max(now_, session.next_step());
            session.step(now_);
            REQUIRE(session.next_step() > now_);
            if (const std::string step = told(); !step.empty()) {
                all.push_back(fmt::format("{}: {}", now_.time_since_epoch() / 1ms, step));
            }
        }
        now_ = Instant{time};
        return fmt::format("{}", fmt::join(all, "; "));
    }

    [[nodiscard]] std::int64_t deadline(CallId id) const {
        return session.deadline(id).value_or(Instant{-1ms}).time_since_epoch() / 1ms;
    }

    Session session;
    CallId last{};
    std::uint64_t asked{};      // the id of the last Acquire or Count
    std::uint64_t renewal{};    // and of the last Renew
    std::uint64_t reclaimed{};  // and Reclaim

private:
    std::string told() {
        std::vector<std::string> all;
        for (const call::Request& request : session.output().requests) {
            all.push_back(std::visit([this](const auto& one) { return this->tell(one); }, request));
        }
        for (const Notice& notice : session.output().notices) {
            all.push_back(std::visit([this](const auto& one) { return this->tell(one); }, notice.what));
        }
        session.output() = {};
        return fmt::format("{}", fmt::join(all, ", "));
    }

    std::string tell(const call::Acquire& acquire) {
        REQUIRE(acquire.id > std::exchange(asked, acquire.id));
        return acquire.wait ? fmt::format("acquire within {}", *acquire.wait / 1ms) : "acquire";
    }
    std::string tell(const call::Count& count) {
        asked = count.id;
        return fmt::format("advance {}/{}", count.advance->caller, count.advance->number);
    }
    std::string tell(const call::Renew& renew) {
        renewal = renew.id;
        return "renew";
    }
    std::string tell(const call::Reclaim& reclaim) {
        reclaimed = reclaim.id;
        return "reclaim";
    }
    static std::string tell(const call::Release& release) {
        return release.unused ? "release unused" : "release";
    }
    static std::string tell(const call::Failed& failed) { return std::string{name_of(failed.error)}; }
    static std::string tell(const notice::Held& /*unused*/) { return "held"; }
    static std::string tell(const notice::Ending& ending) { return ending.revoked ? "recalled" : "ending"; }
    static std::string tell(const notice::Lost& /*unused*/) { return "lost"; }
    template <class Message>
    static std::string tell(const Message& /*unused*/) {
        return std::string{Message::tag};
    }

    Instant now_{};
};

TEST_CASE_METHOD(Scenario, "a deadline counts from when the client asked, not from when the grant came") {
    acquire();
    skip_to(300ms);
    CHECK(grant(1000ms) == "held");
    CHECK(deadline(last) == 1000);
}

TEST_CASE_METHOD(Scenario, "a renewal counts from when the client asked too") {
    const CallId id = hold();
    CHECK(run_to(400ms) == "100: renew");
    renewed(1000ms);
    CHECK(deadline(id) == 1100);
}

TEST_CASE_METHOD(Scenario, "it renews every tenth of the lease while it holds, and then falls silent") {
    const CallId id = hold();
    for (int beat = 1; beat <= 30; ++beat) {
        CHECK(run_to(beat * 100ms) == fmt::format("{}: renew", beat * 100));
        CHECK(renewed(950ms).empty());
    }
    CHECK(release(id) == "release");
    CHECK(run_to(1h).empty());
    CHECK(session.next_step() == never);
}

TEST_CASE_METHOD(Scenario, "with no renewal comes a warning at a quarter of the lease, then the loss") {
    hold();
    SECTION("never renewed") {
        CHECK(run_to(5s) == "100: renew; 750: ending; 1000: release, lost");
    }
    SECTION("renewed once") {
        run_to(100ms);
        renewed(1000ms);
        CHECK(run_to(5s) == "200: renew; 850: ending; 1100: release, lost");
    }
    CHECK_FALSE(session.has_holds());
}

TEST_CASE_METHOD(Scenario, "a late renewal revives no hold") {
    const CallId id = hold();
    run_to(100ms);
    SECTION("past the deadline") {
        skip_to(1001ms);
        CHECK(renewed(1h) == "release, ending, lost");
        CHECK(deadline(id) == -1);
    }
    SECTION("past the warning") {
        skip_to(800ms);
        CHECK(renewed(1h) == "ending");
        CHECK(deadline(id) == 1000);
    }
}

TEST_CASE_METHOD(
    Scenario, "a renewal that promises less shortens nothing, and one that we did not ask for is ignored") {
    const CallId id = hold();
    run_to(100ms);
    receive(call::Renewed{renewal + 1, 1h});
    renewed(0ms);
    CHECK(deadline(id) == 1000);
}

TEST_CASE_METHOD(Scenario, "a grant that is stale, or nearly so, is given back and asked for again") {
    acquire(10s);
    SECTION("stale") {
        skip_to(3s);
        CHECK(grant(1s) == "release unused, acquire within 7000");
    }
    SECTION("too short, and prompt: not at once, which would spin") {
        CHECK(grant(300ms) == "release unused");
        CHECK(run_to(100ms) == "100: acquire within 9900");
    }
    CHECK_FALSE(session.has_holds());
    CHECK(grant(1s) == "held");
}

TEST_CASE_METHOD(Scenario, "a try does not go on for ever with grants that are all too short") {
    acquire(0s);
    std::string said;
    for (int beat = 1; beat < 20 && (said = grant(300ms)) == "release unused"; ++beat) run_to(beat * 100ms);
    CHECK(said == "release unused, unavailable");
}

TEST_CASE_METHOD(Scenario,
                 "a hold of a broken connection lasts to its deadline, and no new connection extends it") {
    const CallId old = hold();
    run_to(100ms);
    renewed(1000ms);
    CHECK(disconnect().empty());
    CHECK_FALSE(session.wants_connection());
    CHECK(connect() == "hello");
    const CallId next = hold();
    run_to(200ms);
    renewed(5s);
    CHECK(deadline(old) == 1100);
    CHECK(deadline(next) == 5200);
    CHECK(run_to(2s) == "300: renew; 850: ending; 1100: lost");
}

TEST_CASE_METHOD(Scenario, "releasing a hold of a broken connection tells the new node nothing") {
    const CallId old = hold();
    disconnect();
    connect();
    CHECK(release(old).empty());
}

TEST_CASE_METHOD(Scenario, "a waiter asks again on a new connection, with what is left of its wait") {
    acquire(5s);
    run_to(1s);
    disconnect();
    CHECK(session.wants_connection());
    SECTION("the node comes back") {
        run_to(2s);
        CHECK(connect() == "hello, acquire within 3000");
    }
    SECTION("it does not") {
        CHECK(run_to(1h) == "5000: unavailable");
    }
}

TEST_CASE_METHOD(Scenario, "a waiter outlasts a node that says it is unavailable, but not its own wait") {
    acquire(1s);
    skip_to(500ms);
    CHECK(receive(call::Failed{asked, call::Error::unavailable}) == "acquire within 500");
    skip_to(1s);
    CHECK(receive(call::Failed{asked, call::Error::unavailable}) == "unavailable");
}

TEST_CASE_METHOD(Scenario, "an advance is asked again under the same id") {
    CHECK(ask(call::Count{.name = "n", .advance = AdvanceId{42, 3}}) == "advance 42/3");
    disconnect();
    CHECK(connect() == "hello, advance 42/3");
    CHECK(receive(call::Value{asked, 1}) == "value");
}

TEST_CASE_METHOD(Scenario,
                 "a wait ends though the node is frozen, but waits for the verdict of one that lives") {
    acquire(1s);
    CHECK(run_to(1300ms) == "1250: renew");
    SECTION("frozen") {
        CHECK(run_to(1h) == "2750: release unused, unavailable");
    }
    SECTION("alive") {
        renewed(1s);
        CHECK(run_to(3s) == "2750: renew");
        CHECK(receive(call::Failed{asked, call::Error::busy}) == "busy");
    }
}

TEST_CASE_METHOD(Scenario, "a revoked hold is not renewed by its neighbour's renewals") {
    const CallId recalled = hold();
    CHECK(receive(call::Revoked{asked}) == "recalled");
    hold();
    run_to(100ms);
    renewed(5s);
    CHECK(deadline(recalled) == 1000);
}

TEST_CASE_METHOD(Scenario, "the node's word that a hold is lost ends it at once") {
    hold();
    CHECK(receive(call::Lost{asked}) == "lost");
    CHECK_FALSE(session.has_holds());
}

TEST_CASE_METHOD(Scenario, "a grant that crosses the giving up is not handed over") {
    acquire();
    CHECK(release(last) == "release unused");
    CHECK(grant(1s).empty());
}

TEST_CASE_METHOD(Scenario, "releasing an old hold again leaves a newer one of the same lock alone") {
    const CallId old = hold();
    release(old);
    const CallId next = hold();
    CHECK(release(old).empty());
    CHECK(deadline(next) == 1000);
}

TEST_CASE_METHOD(Scenario, "several locks count as held only once one node has them all") {
    ask(Compound{{.lock = "a"}, {"b"}});
    receive(call::Granted{asked, Token{7}, 1s, Ticket{}});
    CHECK(run_to(1ms) == "0: acquire");
    disconnect();
    connect();
    CHECK(run_to(2ms) == "1: reclaim");

    // Otherwise the next holder of `a` would hear only from the old node, which knows nothing of token 9.
    const bool reclaimed_first = GENERATE(true, false);
    if (reclaimed_first) receive(call::Granted{reclaimed, Token{7}, 1s, Ticket{}});
    receive(call::Granted{asked, Token{9}, 1s, Ticket{}});
    CHECK(run_to(3ms) == (reclaimed_first ? "2: renew, held" : "2: release unused, release unused, acquire"));
}

TEST_CASE_METHOD(Scenario, "a refused connection fails its waiters, and its holds run out") {
    hold();
    acquire();
    CHECK(receive(call::Failed{0, call::Error::limit}) == "limit");
    CHECK_FALSE(session.is_connected());
    CHECK(run_to(1h) == "750: ending; 1000: lost");
}

}  // namespace
}  // namespace raa
